"""Keeping a removed video out when it moves, and letting in another that takes its name."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ranet.identity import DOUBTED, UNKNOWN, KnownFile, Stamp
from ranet.index.drives import Drives
from ranet.store.catalogue import Catalogue, Entry
from ranet_core import RanetError


def replaced(catalogue: Catalogue, removed: Sequence[Entry]) -> dict[Path, Entry]:
    """Return the removed files whose name another has taken. One that only grew stays out."""
    taken, gone = {}, {}
    for entry in removed:
        was, now = entry.file.stamp, Stamp.at(entry.path)
        if now is None:
            if was.changed_ns != DOUBTED:
                gone[entry] = replace(entry, file=entry.file.doubted())
        elif not was.has_size_and_time_of(now) and (
            was.changed_ns == DOUBTED or was.inode not in {UNKNOWN, now.inode}
        ):
            taken[entry.path] = entry
    catalogue.amend(gone)
    return taken


def follow_onto_known_names(catalogue: Catalogue, known: Sequence[Entry]) -> bool:
    """Move the mark of a file that was renamed to another's name. Return whether any was."""
    renamed = {
        (entry.drive, _file_key(entry.file.stamp)): entry
        for entry in known
        if entry.presence == "removed" and not entry.file.has_its_size_and_time()
    }
    moves = {}
    for entry in known if renamed else ():
        now = Stamp.at(entry.path)
        is_another = now and _file_key(now) != _file_key(entry.file.stamp)
        if now and is_another and (old := renamed.get((entry.drive, _file_key(now)))):
            moves[old] = _marked(replace(entry, file=KnownFile(entry.path, now)), old)
    catalogue.amend(moves)
    return bool(moves)


def without_removed(catalogue: Catalogue, drives: Drives, new: list[Entry]) -> list[Entry]:
    """Leave out removed files that have a new name, or a second one. Their mark follows."""
    removed, left = defaultdict(list), []
    for each in catalogue.with_presence("removed"):
        removed[each.file.stamp.size_bytes].append(each)
    for entry in new:
        alike = removed[entry.file.stamp.size_bytes]
        if old := next((each for each in alike if _is_link_to(entry, each)), None):
            catalogue.record([_marked(entry, old)], restore=True)
        elif old := next((e for e in alike if _has_moved(catalogue, drives, e, entry)), None):
            alike.remove(old)
            catalogue.amend({old: _marked(entry, old)})
        else:
            left.append(entry)
    return left


def _has_moved(catalogue: Catalogue, drives: Drives, old: Entry, new: Entry) -> bool:
    """Tell whether a new file is a removed one, and not a copy of it or of its twin."""
    if not _holds(new.path, old):
        return False
    if old.path == new.path:
        return True
    is_in_sight = old.drive.mount == new.drive.mount or drives.is_plugged_in(old.drive)
    if not is_in_sight or _holds(old.path, old):
        return False
    twins = catalogue.with_sample(old.file.sample) if old.video_id else []
    lost = [e for e in twins if e.presence != "removed" and not e.file.has_its_size_and_time()]
    key = _file_key(new.file.stamp)
    is_renamed = key == _file_key(old.file.stamp)
    return not any(key == _file_key(e.file.stamp) or not is_renamed for e in lost)


def _holds(path: Path, old: Entry) -> bool:
    with suppress(RanetError):
        if old.video_id:
            return KnownFile.read(path).sample == old.file.sample
    return old.file.stamp.has_size_and_time_of(Stamp.at(path))


def _is_link_to(new: Entry, old: Entry) -> bool:
    return new.path != old.path and new.file.stamp == Stamp.at(old.path)


def _file_key(stamp: Stamp) -> Stamp:
    """Return what a rename leaves as it was."""
    return stamp._replace(changed_ns=UNKNOWN)


def _marked(entry: Entry, old: Entry) -> Entry:
    return replace(entry, video_id=old.video_id, presence="removed", error="")
