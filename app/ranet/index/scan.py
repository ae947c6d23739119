"""Finding the videos under a path."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from ranet_core.suffixes import VIDEO_SUFFIXES


def videos_under(path: Path, on_error: Callable[[OSError], None] | None = None) -> Iterator[Path]:
    """Yield a folder's videos in name order, without hidden ones; or else the path itself.

    Links to folders are followed, unless they lead back into the folder or to one already seen.
    """
    if not os.path.isdir(path):
        yield path
        return
    roots = [Path(os.path.realpath(path))]

    def is_new(folder: Path) -> bool:
        if not os.path.islink(folder):
            return True
        target = Path(os.path.realpath(folder))
        if any(target.is_relative_to(root) or root.is_relative_to(target) for root in roots):
            return False
        roots.append(target)
        return True

    for folder, subfolders, names in os.walk(path, onerror=on_error, followlinks=True):
        subfolders[:] = [n for n in sorted(subfolders) if n[0] != "." and is_new(Path(folder, n))]
        for name in sorted(names):
            if name[0] != "." and name[name.rfind(".") :].lower() in VIDEO_SUFFIXES:
                yield Path(folder, name)
