"""Finding the videos under a path."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from ranet.home import StrPath
from ranet_core.suffixes import VIDEO_SUFFIXES


def absolute(path: StrPath) -> Path:
    """Return the spelling under which the library knows a path. Links keep their own names."""
    full = Path(path).expanduser().absolute()
    return Path(os.path.realpath(full)) if ".." in full.parts else full


def videos_under(path: Path, on_error: Callable[[OSError], None] | None = None) -> Iterator[Path]:
    """Yield a folder's videos in name order, without hidden ones; or else the path itself."""
    if not path.is_dir():
        yield path
        return
    for folder, subfolders, names in os.walk(path, onerror=on_error):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        for name in sorted(names):
            if not name.startswith(".") and Path(name).suffix.lower() in VIDEO_SUFFIXES:
                yield Path(folder, name)
