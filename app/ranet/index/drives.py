"""Which drive is where. A drive is known by what it is, and not by where it is mounted.

That is its file system's serial number, where that can be trusted. Memory cards leave the factory
with the same one, and network shares have none, so those are known by the files that they hold.
"""

import os
import sys
import uuid
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property, lru_cache
from pathlib import Path

import psutil

from ranet.identity import KnownFile, Stamp
from ranet.store.catalogue import Catalogue, Drive, Entry
from ranet_core import RanetError

SYSTEM = "system"
"""The name of the drives of the system and of the user's home, which are never swapped."""
WITH_SERIALS = {"ext2", "ext3", "ext4", "btrfs", "zfs", "ntfs3", "tmpfs", "NTFS", "ReFS"}
FILES_TO_KNOW_BY = 16


class Drives:
    """One look at the drives that are plugged in. It remembers its answers, so keep it briefly."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._mount_of, self._at = cache(self._find_mount), cache(self._recognise)
        self._serial, self._some_files = cache(self._read_serial), cache(self._pick_files)

    def of(self, path: Path) -> Drive:
        """Return the drive that holds a file."""
        real = Path(os.path.realpath(path)) if os.path.islink(path) else path
        mount = self._mount_of(real.parent)
        return self._at(mount) or Drive("?", mount)

    def is_plugged_in(self, drive: Drive) -> bool:
        return self._at(drive.mount) == drive

    def follow(self) -> None:
        """Carry the files and folders of each drive that has moved over to its new mount point."""
        for drive in self._catalogue.drives():
            self._at(drive.mount)  # This may rename it.
        for drive, others in self._catalogue.drives().items():
            if self.is_plugged_in(drive):
                self.note_other_mounts(drive)
            # A second mount point that it has had all along is not the place that the user chose.
            elif new := next((m for m in self._mounts_of(drive) if m not in others), None):
                self._move(drive, self._at(Path(new)) or drive)
            else:
                self._catalogue.drop_drive_if_empty(drive)

    def note_other_mounts(self, drive: Drive) -> None:
        others = self._mounts_of(drive)
        if self._catalogue.drives().get(drive, others) != others:
            self._catalogue.set_other_mounts(drive, others)

    def _recognise(self, mount: Path) -> Drive | None:
        # On Windows, a drive letter is a mount point even with no drive behind it.
        if not (os.path.ismount(mount) and os.path.exists(mount)):
            return None
        serial = self._serial(mount)
        unsure = (
            drive
            for drive in reversed(self._catalogue.drives())
            if drive.mount == mount and (is_unnamed(drive) or not serial)
        )
        known = next((d for d in unsure if serial == SYSTEM or self._holds(d, mount)), None)
        if not serial:
            return known or Drive(f"?{uuid.uuid4().hex[:12]}", mount)
        if known:  # Format 1 stored no serial numbers.
            self._move(known, Drive(serial, mount))
        return Drive(serial, mount)

    def _mounts_of(self, drive: Drive) -> list[str]:
        """Return the mount points, other than its own, at which a drive is, the likeliest first."""
        if drive.name == SYSTEM:
            return []
        others = [m for m in self._types if m != drive.mount and self._serial(m) != SYSTEM]
        if is_unnamed(drive):
            return [str(mount) for mount in others if self._holds(drive, mount)]
        own = [mount for mount in others if self._serial(mount) == drive.name]
        return [str(mount) for mount in sorted(own, key=lambda m: not self._holds(drive, m))]

    def _holds(self, drive: Drive, mount: Path) -> bool:
        """Tell whether half of a drive's files, or more, are at a mount point."""
        files = [(e, _carried(e.path, drive.mount, mount)) for e in self._some_files(drive)]
        return 0 < len(files) <= 2 * sum(_is_at(entry, path) for entry, path in files)

    def _pick_files(self, drive: Drive) -> list[Entry]:
        entries = self._catalogue.on_drive(drive, FILES_TO_KNOW_BY)
        return [entry for entry in entries if entry.presence != "deleted"]

    def _move(self, old: Drive, new: Drive) -> None:
        """The folders come first and the files in one step, so a kill here loses nothing."""
        catalogue, is_elsewhere, followed = self._catalogue, old.mount != new.mount, []
        moves = {
            entry: replace(entry, file=replace(entry.file, path=path), drive=new)
            for entry in catalogue.on_drive(old)
            if (path := _carried(entry.path, old.mount, new.mount))
            # What looks like an unnamed drive may be a copy of a part of it.
            and not (is_elsewhere and is_unnamed(old) and not _is_at(entry, path))
        }
        for folder in catalogue.folders() if is_elsewhere else ():
            there, under = _carried(folder, old.mount, new.mount), catalogue.entries([folder])
            if there and os.path.isdir(there) and (not under or any(e in moves for e in under)):
                catalogue.add_folder(there)
                followed.append(folder)
        for folder, is_removed in catalogue.folder_marks().items() if is_elsewhere else ():
            owners = catalogue.removed_from(folder)
            if (there := _carried(folder, old.mount, new.mount)) and (old in owners or not owners):
                catalogue.mark_folder(there, is_removed)
        catalogue.amend(moves)
        for folder in followed:
            if not catalogue.entries([folder]):
                catalogue.drop_folder(folder)
        catalogue.drop_drive_if_empty(old)
        self._some_files.cache_clear()
        self.note_other_mounts(new)

    def _read_serial(self, mount: Path) -> str:
        if mount in {Path("/"), self._mount_of(Path.home())}:
            return SYSTEM
        with suppress(OSError):
            if self._types.get(mount) in WITH_SERIALS:
                if sys.platform == "win32":  # Python 3.12 made it wider.
                    number = mount.stat().st_dev % 2**32
                else:
                    number = os.statvfs(mount).f_fsid
                # A folder of a drive can be mounted too, and is not the whole drive.
                return f"{number:x} {mount.stat().st_ino:x}" if number else ""
        return ""

    @cached_property
    def _types(self) -> dict[Path, str]:
        """The file system at each mount point. Looking into an `autofs` would mount it."""
        mounts = {Path(each.mountpoint): each.fstype for each in psutil.disk_partitions(all=True)}
        return {mount: kind for mount, kind in mounts.items() if kind not in {"", "autofs"}}

    @staticmethod
    def _find_mount(folder: Path) -> Path:
        real = Path(os.path.realpath(folder))
        return next((each for each in (real, *real.parents) if os.path.ismount(each)), real)


def is_unnamed(drive: Drive) -> bool:
    """Tell whether a drive is known only by its files."""
    return drive.name.startswith("?")


def _is_at(entry: Entry, path: Path | None) -> bool:
    """Two cameras of one make may give their first clips the same name, size and time."""
    was, now = entry.file.stamp, Stamp.at(path) if path else None
    if not (path and now and was.has_size_and_time_of(now)):
        return False
    if was.vouches_for(now) or not entry.file.sample:
        return True
    return _sample(path, now) == entry.file.sample


@lru_cache(1024)
def _sample(path: Path, stamp: Stamp) -> str:
    with suppress(RanetError):
        return KnownFile.read(path).sample
    return ""


def _carried(path: Path, old_mount: Path, new_mount: Path) -> Path | None:
    """Return where a path is once its drive has moved. One that is reached by a link stays."""
    if old_mount == new_mount:
        return path
    return new_mount / path.relative_to(old_mount) if path.is_relative_to(old_mount) else None
