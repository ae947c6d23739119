"""A file that the catalogue knows, and what has become of it since."""

import os
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Literal

Presence = Literal["present", "unread", "offline", "deleted", "removed"]
"""An unread file is new or changed. A removed one is remembered so that no scan adds it again."""


@dataclass(frozen=True, slots=True)
class Entry:
    """A file as it was when it was last read."""

    path: Path
    video_id: str
    """Empty until it has been read."""
    size_bytes: int = 0
    modified_ns: int = 0
    volume: Path = Path()
    presence: Presence = "present"
    error: str = ""

    def is_current(self) -> bool:
        """Tell whether the file is still there, and unchanged."""
        return self.look(()) == "present"

    def look(self, folders: tuple[Path, ...]) -> Presence:
        """A missing file is deleted if the added folder, or else its own, is still there."""
        try:
            status = self.path.stat()
        except (FileNotFoundError, NotADirectoryError):
            anchor = next((f for f in folders if self.path.is_relative_to(f)), self.path.parent)
            is_deleted = self.is_plugged_in() and os.path.isdir(anchor)
            return "deleted" if is_deleted or self.presence == "deleted" else "offline"
        except OSError:
            return "deleted" if self.presence == "deleted" else "offline"
        is_same = (status.st_size, status.st_mtime_ns) == (self.size_bytes, self.modified_ns)
        return "present" if is_same else "unread"

    def is_plugged_in(self) -> bool:
        # On Windows, a drive letter is a mount point even with no drive behind it.
        return os.path.ismount(self.volume) and os.path.exists(self.volume)


def volume_of(path: Path) -> Path:
    """Return the mount point of the drive that holds a file."""
    folder = Path(os.path.realpath(path)).parent
    return _volume_of_folder(folder, folder.stat().st_dev)


@lru_cache(256)
def _volume_of_folder(folder: Path, device: int) -> Path:
    return next(each for each in (folder, *folder.parents) if os.path.ismount(each))
