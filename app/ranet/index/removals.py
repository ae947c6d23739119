"""Keeping a removed video out when it moves, and letting in another that takes its name."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ranet.identity import DOUBTED, UNKNOWN, KnownFile, Stamp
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


def without_removed(catalogue: Catalogue, new: list[Entry]) -> list[Entry]:
    """Leave out removed files that have a new name, or a second one. Their mark follows."""
    removed, left = defaultdict(list), []
    for each in catalogue.with_presence("removed"):
        removed[each.file.stamp.size_bytes].append(each)
    for entry in new:
        alike = removed[entry.file.stamp.size_bytes]
        if old := next((each for each in alike if _is_link_to(entry, each)), None):
            link = replace(entry, video_id=old.video_id, presence="removed")
            catalogue.record([link], restore=True)
        elif old := next((each for each in alike if _has_moved(each, entry)), None):
            alike.remove(old)
            moved = replace(entry, video_id=old.video_id, presence="removed")
            catalogue.amend({old: moved})
        else:
            left.append(entry)
    return left


def _is_link_to(new: Entry, old: Entry) -> bool:
    return new.path != old.path and new.file.stamp == Stamp.at(old.path)


def _has_moved(old: Entry, new: Entry) -> bool:
    if old.path != new.path and old.file.is_untouched():
        return False
    with suppress(RanetError):
        if old.video_id:
            return KnownFile.read(new.path).sample == old.file.sample
    return old.file.stamp.has_size_and_time_of(new.file.stamp)
