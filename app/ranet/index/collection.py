"""Which files the library holds: keeping up with the disk, listing and removing."""

import os
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from feature_extractors.encoders import Encoder
from ranet.home import Home
from ranet.index.scan import videos_under
from ranet.index.steps import Step
from ranet.results import Listing, VideoState, VideoStatus
from ranet.store.catalogue import Catalogue, Coverage
from ranet.store.entry import Entry, volume_of
from ranet.store.features import FeatureStore
from ranet.store.kept import KeptMoments
from ranet_core import RanetError

GRACE_SECONDS = 30 * 24 * 3600
"""The index of a video that has gone is kept this long, since it may only have been moved."""


class Collection:
    def __init__(self, home: Home, catalogue: Catalogue, steps: Sequence[Step]) -> None:
        self._home, self._catalogue, self._steps = home, catalogue, steps

    def include(self, paths: Iterable[Path]) -> None:
        """List videos and folders' videos as waiting, also those that were removed or failed."""
        for path in paths:
            if os.path.isdir(path):
                self._catalogue.add_folder(path)
            known = self._catalogue.entries([path])
            self._catalogue.record(
                replace(entry, presence="unread", error="")
                for entry in known
                if entry.presence == "removed" or entry.error
            )
            self._add_new(videos_under(path), known)

    def refresh(self) -> None:
        """Notice what is new, changed, moved or gone. Only a file that may have moved is read."""
        known = self._catalogue.entries()
        self._add_new((v for f in self._catalogue.folders() for v in videos_under(f)), known)
        self.look_at(known)
        entries = self._catalogue.entries()
        lost_sizes = {e.size_bytes for e in entries if e.presence in {"offline", "deleted"}}
        for entry in entries if lost_sizes else ():
            with suppress(OSError, RanetError):
                if entry.presence == "unread" and entry.path.stat().st_size in lost_sizes:
                    self._catalogue.record([found := self._catalogue.identify(entry.path)])
                    self.follow(found)
        unused = self._catalogue.unused().items()
        self._delete([key for key, since in unused if since < time.time() - GRACE_SECONDS])

    def look_at(self, entries: Iterable[Entry]) -> bool:
        """Note what has become of some files, and return whether anything has."""
        folders = self._catalogue.folders()
        seen = {e: e.look(folders) for e in entries if e.presence != "removed"}
        changes = {entry: now for entry, now in seen.items() if now != entry.presence}
        self._catalogue.mark(changes)
        return bool(changes)

    def follow(self, entry: Entry) -> None:
        """Where the same video has vanished from another path, take it to have moved here."""
        for other in self._catalogue.copies(entry.video_id):
            if other.is_plugged_in() and not os.path.lexists(other.path):
                KeptMoments(self._home.user).relink(other.path, entry.path)
                self._catalogue.drop(other.path)

    def remove(self, path: Path) -> int:
        """Forget a video or a folder, and delete its index. Return the number of files."""
        entries = [e for e in self._catalogue.entries([path]) if e.presence != "removed"]
        if not entries and path not in self._catalogue.folders():
            raise RanetError(f"Cannot remove {path}: it is not in the library.")
        self._catalogue.remove(path)
        self._delete(self._catalogue.unused().keys() & {entry.video_id for entry in entries})
        return sum(entry.presence != "deleted" for entry in entries)

    def listing(self, encoder: Encoder | None) -> Listing:
        """Describe the library as the catalogue last saw it, for one extractor."""
        encoder = encoder if encoder and encoder.weights.installed else None
        coverage = self._catalogue.coverage(encoder.space) if encoder else {}
        store = FeatureStore(self._home.index, encoder) if encoder else None

        def status(entry: Entry) -> VideoStatus:
            own = coverage.get(entry.video_id) if entry.presence != "unread" else None
            state = _state(entry, own)
            if state == "waiting" and store and entry.video_id and store.is_locked(entry.video_id):
                state = "indexing"
            error = entry.error if state == "failed" else None
            return VideoStatus(entry.path, state, own.duration_seconds if own else None, error)

        entries = (e for e in self._catalogue.entries() if e.presence not in {"deleted", "removed"})
        videos = sorted(map(status, entries), key=lambda each: str(each.video))
        return Listing(tuple(videos), self._catalogue.folders())

    def size_bytes(self) -> int:
        total = 0
        for folder, _, names in os.walk(self._home.index):
            for name in names:
                with suppress(OSError):
                    total += os.stat(f"{folder}/{name}").st_size
        return total

    def _add_new(self, videos: Iterable[Path], known: Iterable[Entry]) -> None:
        paths, new = {entry.path for entry in known}, []
        for video in videos:
            with suppress(OSError):
                if video not in paths and video.is_file():
                    new.append(Entry(video, "", volume=volume_of(video), presence="unread"))
        self._catalogue.record(new, only_new=True)

    def _delete(self, video_ids: Iterable[str]) -> None:
        if video_ids := list(video_ids):
            for step in self._steps:
                step.forget(video_ids)
            self._catalogue.forget(video_ids)


def _state(entry: Entry, coverage: Coverage | None) -> VideoState:
    if entry.presence == "offline":
        return "offline"
    if entry.presence == "present" and entry.error:
        return "failed"
    return "ready" if coverage and coverage.is_whole else "waiting"
