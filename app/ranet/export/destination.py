"""Writing exports without replacing anything that the user made.

An export may replace only a file that an earlier one wrote at that path, and that is unchanged.
The checksum of each is noted in the cache folder. Without that note, the file counts as the user's.
"""

import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ranet.home import Home
from ranet.store import disk_errors
from ranet_core import RanetError
from ranet_core.files import replacing


class InTheWayError(RanetError):
    """An export would replace the user's `files`."""

    def __init__(self, files: Sequence[Path]) -> None:
        others = f" and {len(files) - 1} more" if len(files) > 1 else ""
        super().__init__(
            f"Cannot export: that would replace {files[0]}{others}, which is not an unchanged "
            "export. Choose another name, or replace it with --force (in Python, overwrite=True)."
        )
        self.files = tuple(files)


def check_destinations(
    paths: Sequence[Path], overwrite: bool, sources: Sequence[Path] = ()
) -> None:
    """Refuse files that are in the way. `sources` are being read, so they are never replaced."""
    for path in paths:
        if not os.path.isdir(path.parent):
            raise RanetError(f"Cannot export {path}: its folder does not exist.")
        with disk_errors(path), suppress(FileNotFoundError):
            path.lstat()  # A name that is too long must stop the export before any file is placed.
        if os.path.exists(path) and not os.path.isfile(path):
            raise RanetError(f"Cannot export {path}: it is a folder or a device.")
        if os.path.exists(path) and any(os.path.exists(s) and path.samefile(s) for s in sources):
            raise RanetError(
                f"Cannot export {path}: that would replace a video that it is made from. "
                "Choose another name."
            )
    if not overwrite and (files := [p for p in paths if os.path.lexists(p) and not _is_ours(p)]):
        raise InTheWayError(files)


@contextmanager
def staged(
    paths: Sequence[Path], overwrite: bool, sources: Sequence[Path] = ()
) -> Iterator[list[Path]]:
    """Yield a temporary file for each path. They take their places only if the block succeeds."""
    check_destinations(paths, overwrite, sources)
    with disk_errors(paths[0]), ExitStack() as stack:
        temporaries = [stack.enter_context(replacing(path)) for path in paths]
        yield temporaries
        notes = [_describe(temporary) for temporary in temporaries]
        check_destinations(paths, overwrite, sources)  # Rendering takes time.
    for path, note in zip(paths, notes, strict=True):
        with suppress(OSError), replacing(_note_of(path), durable=False) as temporary:
            temporary.write_bytes(note)


def _is_ours(path: Path) -> bool:
    with suppress(OSError):
        note = _note_of(path).read_bytes()
        has_size = note.startswith(b"%d " % path.stat().st_size)
        return has_size and not path.is_symlink() and note == _describe(path)
    return False


def _describe(path: Path) -> bytes:
    with path.open("rb") as file:
        return b"%d %s" % (
            path.stat().st_size,
            hashlib.file_digest(file, "sha256").digest().hex().encode(),
        )


def _note_of(path: Path) -> Path:
    name = hashlib.sha256(os.fsencode(os.path.realpath(path))).hexdigest()[:32]
    return Home.locate().cache / "exports" / name
