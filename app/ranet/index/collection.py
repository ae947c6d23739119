"""Which files the library holds: adding and removing them, and keeping up with the disk."""

import os
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from ranet.identity import KnownFile, Stamp
from ranet.index import removals
from ranet.index.checksums import Checksums
from ranet.index.drives import Drives, is_unnamed
from ranet.index.scan import Scan, covers, unreadable_note
from ranet.index.steps import Step, warned
from ranet.results import IndexResult
from ranet.store.catalogue import Catalogue, Entry, Presence
from ranet.store.kept import KeptMoments
from ranet_core import RanetError
from ranet_core.progress import OnProgress
from ranet_core.suffixes import VIDEO_SUFFIXES

GRACE_SECONDS = 30 * 24 * 3600
"""The index of a video that has gone is kept this long, since it may only have been moved."""


@dataclass(frozen=True, slots=True)
class Found:
    """What some paths hold. Iterating it gives the videos, and any folder's failure."""

    items: list[Path | IndexResult] = field(default_factory=list)
    notes: dict[Path, str] = field(default_factory=dict)
    """What is to be said of a folder, by its last video."""

    def __iter__(self) -> Iterator[Path | IndexResult]:
        return iter(self.items)

    def noted(self, result: IndexResult) -> IndexResult:
        """Return a video's result, with any note on its folder among its warnings."""
        return (
            result if result.video not in self.notes else warned(result, self.notes[result.video])
        )


class Collection:
    """The owner of the catalogue's files: it alone decides what each has become.

    `steps` are all that store something about a video, so that they can forget it.
    """

    def __init__(
        self, catalogue: Catalogue, steps: Sequence[Step], kept: KeptMoments | None = None
    ) -> None:
        self.catalogue, self.checksums = catalogue, Checksums(catalogue)
        self._steps, self._kept = [*steps, self.checksums], kept

    def include(self, paths: Iterable[Path], restore: bool = True) -> Found:
        """List videos and folders' videos as waiting.

        A video or folder that was removed comes back if it is named, and if `restore` is set also
        when it lies in a named folder.
        """
        catalogue, drives, found = self.catalogue, self._drives(), Found()
        for path in paths:
            videos, is_folder = list(scan := Scan(path)), os.path.isdir(path)
            is_whole = restore or not is_folder or catalogue.is_removed(path)
            if is_folder:
                if is_whole:
                    catalogue.mark_folder(path, is_removed=False)
                self._watch(path)
                catalogue.set_unreadable(scan.unreadable, path)
                self._drop_clutter(catalogue.entries([path]), [path], videos)
            known = catalogue.entries([path])
            back = [
                e
                for e in known
                if e.presence == "removed" and is_whole and drives.is_plugged_in(e.drive)
            ]
            catalogue.amend(dict.fromkeys(back))
            catalogue.amend({e: replace(e, error="") for e in known if e.error})
            self._add_new(videos, set(known) - set(back), drives, is_whole)
            for error in scan.errors:
                message = f"Cannot open {error.filename}: {error.strerror}."
                found.items.append(IndexResult(Path(error.filename), "failed", error=message))
            if not videos and not scan.errors:
                found.items.append(IndexResult(path, "failed", error=scan.explain_emptiness()))
            found.items.extend(videos)
            if videos and scan.unreadable:
                found.notes[videos[-1]] = unreadable_note(scan.unreadable)
        return found

    def refresh(self) -> None:
        """Notice what is new, changed, moved or gone.

        Only a file that may have moved or been touched is sampled, and none is read in whole.
        """
        catalogue, drives = self.catalogue, self._drives()
        if removals.follow_onto_known_names(catalogue, known := catalogue.entries()):
            known = catalogue.entries()
        self.look_at(known, drives)
        # A drive may have been replaced by a copy of itself.
        strays = (e.path for e in known if not drives.is_plugged_in(e.drive) and _seems_there(e))
        self._add_new([*self._rescan(known), *strays], known, drives, restore=False)
        unread = catalogue.with_presence("unread")
        gone = (
            (e for p in ("offline", "deleted") for e in catalogue.with_presence(p))
            if unread
            else ()
        )
        lost_sizes = {e.file.stamp.size_bytes for e in (*gone, *unread) if e.video_id}
        for entry in unread if lost_sizes else ():
            stamp = Stamp.at(entry.path)
            if stamp and stamp.size_bytes in lost_sizes and (now := self._sampled(entry)):
                catalogue.amend({entry: now})
                self._follow(now, drives)
        if self._kept:
            self._kept.follow()
        unused = catalogue.unused().items()
        self.forget([key for key, since in unused if since < time.time() - GRACE_SECONDS])

    def look_at(self, entries: Iterable[Entry], drives: Drives | None = None) -> bool:
        """Note what has become of some files, and return whether anything has."""
        drives, folders = drives or Drives(self.catalogue), self.catalogue.folders()
        seen = ((e, self._look(e, drives, folders)) for e in entries if e.presence != "removed")
        self.catalogue.amend(changes := {old: now for old, now in seen if now != old})
        return bool(changes)

    def admit(self, path: Path, on_progress: OnProgress, is_named: bool = False) -> Entry | None:
        """Work out for sure which video a file holds, and record it. None if it was removed.

        An untouched file is read only if the user named it: not every system shows an overwrite.
        """
        drives = Drives(self.catalogue)
        known = self.catalogue.entry(path, drive := drives.of(path))
        if self.catalogue.is_removed(path, drive):
            return None
        if known and known.video_id and not is_named and known.footage.is_untouched():
            entry = replace(known, drive=drive, presence="present", error="")
        else:
            entry = self.checksums.identify(KnownFile.read(path), drive, on_progress)
        if entry != known:
            self.catalogue.record([entry])
            if self.is_removed(entry):
                return None
            self.look_at((e for e in self.catalogue.entries([path]) if e.drive != drive), drives)
            self._follow(entry, drives)
            if is_unnamed(drive) and self.catalogue.drives().get(drive):
                Drives(self.catalogue).note_other_mounts(drive)  # Its samples now tell more.
        return entry

    def video_id(self, path: Path, sure: bool = False) -> str:
        """Return the id of what a file holds, or nothing if its sample cannot tell. Record nothing.

        Unless `sure`, a large file that is likely to be a known one is taken to be.
        """
        known = self.catalogue.entry(path, drive := Drives(self.catalogue).of(path))
        if not (known and known.video_id and known.file.is_untouched()):
            known = self.checksums.guess(KnownFile.read(path), drive)
        return known.video_id if known and (known.is_sure or not sure) else ""

    def finish(self, entry: Entry) -> None:
        """Call this when work on a file has ended, in whatever way."""
        if self.is_removed(entry):  # The work may have stored more since the removal.
            self.forget({entry.video_id} - self.catalogue.in_use())
        elif self._kept:
            self._kept.follow(entry.file.sample)

    def note_failure(self, path: Path, entry: Entry | None, error: str) -> None:
        """Remember why a file failed, so that it is listed and not tried again until it changes."""
        stamp = Stamp.at(path)
        if entry and not entry.file.stamp.has_size_and_time_of(stamp):
            self.look_at([entry])  # It changed or went away, and deserves another try.
        elif stamp:
            entry = entry or self.catalogue.entry(path, drive := Drives(self.catalogue).of(path))
            if not (entry and entry.file.stamp.has_size_and_time_of(stamp)):
                entry = Entry(KnownFile(path, stamp), drive)
            self.catalogue.record([replace(entry, presence="present", error=error)])

    def is_removed(self, entry: Entry) -> bool:
        return self.catalogue.is_removed(entry.path, entry.drive)

    def remove(self, path: Path, offline: bool = False) -> int:
        """Forget a video or a folder, and delete its index. Return the number of files.

        Where two drives have a video at this path, it is the one that is plugged in, or with
        `offline` the other.
        """
        catalogue, drives = self.catalogue, Drives(self.catalogue)
        catalogue.check_writable()
        entries = [entry for entry in catalogue.entries([path]) if entry.presence != "removed"]
        is_folder = any(e.path != path for e in entries) or any(
            folder.is_relative_to(path) for folder in catalogue.folders()
        )
        is_folder = is_folder or bool(catalogue.unreadable([path]))
        if not (entries or is_folder):
            raise RanetError(f"Cannot remove {path}: it is not in the library.")
        if not is_folder and len(entries) > 1:
            entries = [e for e in entries if drives.is_plugged_in(e.drive) != offline] or entries
        if self._kept:
            self._kept.follow()
        catalogue.remove(entries, path if is_folder else None)
        self.forget({entry.video_id for entry in entries} - catalogue.in_use() - {""})
        return sum(entry.presence != "deleted" for entry in entries)

    def forget(self, video_ids: Iterable[str]) -> None:
        """Delete all that is stored of some videos. A kill midway only delays the rest."""
        if (video_ids := list(video_ids)) and self.catalogue.is_writable:
            for step in self._steps:
                step.forget(video_ids)
            self.catalogue.forget(video_ids)

    def _drives(self) -> Drives:
        (drives := Drives(self.catalogue)).follow()
        return drives

    def _watch(self, folder: Path) -> None:
        """Watch a folder in place of any that it covers, unless one that covers it is watched."""
        watched = self.catalogue.folders()
        if not any(covers(top, folder) for top in watched):
            self.catalogue.add_folder(folder)
            for inner in watched:
                if covers(folder, inner):
                    self.catalogue.drop_folder(inner)

    def _rescan(self, known: Sequence[Entry]) -> list[Path]:
        folders, read = (
            self.catalogue.folders(),
            {e.path for e in known if e.video_id and not e.error},
        )
        scans = [Scan(folder, read) for folder in folders]
        videos = [video for scan in scans for video in scan]
        counts = {key: count for scan in scans for key, count in scan.unreadable.items()}
        self.catalogue.set_unreadable(counts, None)
        self._drop_clutter(known, folders, videos)
        return videos

    def _drop_clutter(
        self, known: Iterable[Entry], folders: Sequence[Path], videos: Iterable[Path]
    ) -> None:
        """Stop listing files that failed and that scans now leave out. What was indexed stays."""
        if failed := [entry for entry in known if entry.error and entry.presence == "present"]:
            scanned = set(videos)
            self.catalogue.amend(
                {
                    entry: None
                    for entry in failed
                    if entry.path not in scanned
                    and entry.path.suffix.lower() in VIDEO_SUFFIXES
                    and any(map(entry.path.is_relative_to, folders))
                }
            )

    def _add_new(
        self, videos: Iterable[Path], known: Iterable[Entry], drives: Drives, restore: bool
    ) -> None:
        plugged_in = [entry for entry in known if drives.is_plugged_in(entry.drive)]
        removed = [entry for entry in plugged_in if entry.presence == "removed"]
        replaced = removals.replaced(self.catalogue, removed)
        here = {entry.path for entry in plugged_in} - replaced.keys()
        new = [
            Entry(KnownFile(video, stamp), drives.of(video), presence="unread")
            for video in dict.fromkeys(videos)
            if video not in here and os.path.isfile(video) and (stamp := Stamp.at(video))
        ]
        if new and not restore:
            new = removals.without_removed(self.catalogue, drives, new)
        self.catalogue.amend({replaced[e.path]: None for e in new if e.path in replaced})
        self.catalogue.record(new, only_new=True, restore=restore)
        for drive in {entry.drive for entry in new}:
            drives.note_other_mounts(drive)

    def _look(self, entry: Entry, drives: Drives, folders: Sequence[Path]) -> Entry:
        """A file is deleted if its drive and the added folder, or else its own, are still there."""
        presence: Presence = "deleted" if entry.presence == "deleted" else "offline"
        stamp = None
        if (
            not drives.is_plugged_in(entry.drive)
            and (now := drives.of(entry.path)).name == entry.drive.name
        ):
            entry = replace(entry, drive=now)  # A link on its path has followed the drive.
        if drives.is_plugged_in(entry.drive):
            try:
                stamp = Stamp.of(entry.path.stat())
            except (FileNotFoundError, NotADirectoryError):
                anchor = next(filter(entry.path.is_relative_to, folders), entry.path.parent)
                presence = "deleted" if os.path.isdir(anchor) else presence
            except OSError:
                pass
        if stamp:
            was, presence = entry.file.stamp, "unread"
            if was.vouches_for(stamp) and (entry.video_id or entry.error):
                presence = "present"
                entry = (
                    entry if was == stamp else replace(entry, file=replace(entry.file, stamp=stamp))
                )
            elif not entry.video_id:
                return Entry(KnownFile(entry.path, stamp), entry.drive, presence=presence)
            elif was.has_size_and_time_of(stamp) and (sampled := self._sampled(entry)):
                return sampled
        return entry if entry.presence == presence else replace(entry, presence=presence)

    def _sampled(self, entry: Entry) -> Entry | None:
        with suppress(RanetError):
            return self.checksums.guess(KnownFile.read(entry.path), entry.drive)
        return None

    def _follow(self, entry: Entry, drives: Drives) -> None:
        """Where the same video has vanished from another path, take it to have moved here."""
        here, copies = entry.drive, self.catalogue.with_sample(entry.file.sample)

        def has_gone(other: Entry) -> bool:
            # An unnamed drive whose files have all been renamed looks like another.
            may_be_here = other.drive.name == here.name or (
                is_unnamed(other.drive)
                and is_unnamed(here)
                and other.drive.mount == here.mount
                and entry.file.stamp.has_size_and_time_of(other.file.stamp)
            )
            is_in_sight = may_be_here or drives.is_plugged_in(other.drive)
            return is_in_sight and other.presence != "removed" and not os.path.lexists(other.path)

        self.catalogue.amend(
            {e: None for e in copies if e.video_id == entry.video_id and has_gone(e)}
        )


def _seems_there(entry: Entry) -> bool:
    is_wanted = entry.presence not in {"deleted", "removed"}
    return is_wanted and entry.file.has_its_size_and_time()
