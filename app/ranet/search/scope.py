"""The videos that a search covers."""

from collections.abc import Set
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from feature_extractors.encoders import Encoder
from ranet.identity import KnownFile
from ranet.store.catalogue import Catalogue, Coverage, Entry
from ranet.store.features import FeatureStore, Footage, StoredFootage
from ranet_core import Snippets

SEARCHED = ("present", "offline")
HERE = ("present", "unread")


@dataclass(frozen=True)
class Scope:
    """The videos of one search. Copies count once, and one that can be played stands for them."""

    videos: list[Footage] = field(default_factory=list)
    entries: list[Entry] = field(default_factory=list)
    """The file of each. It has no video id if its features were supplied."""
    unfinished: dict[Entry, Coverage] = field(default_factory=dict)
    waiting: int = 0
    """How many files have nothing to search yet."""

    @cached_property
    def numbers(self) -> dict[Path, int]:
        """Each path's video. Where two drives have one path, the video that is plugged in."""
        order = sorted(enumerate(self.entries), key=lambda each: each[1].presence != "offline")
        return {entry.path: number for number, entry in order}

    @property
    def has_stored_features(self) -> bool:
        return any(entry.video_id for entry in self.entries)


class Scopes:
    """Makes scopes, of the same objects while the index is unchanged, so that models reuse work."""

    def __init__(self, catalogue: Catalogue, folder: Path, encoder: Encoder | None) -> None:
        self._catalogue, self._folder, self._encoder = catalogue, folder, encoder
        self._stored: dict[str, StoredFootage] = {}
        self._supplied: dict[Path, Footage] = {}
        self._supplied_for: dict[Path, KnownFile] = {}
        self._supplied_though_removed: set[Path] = set()
        self._latest: tuple[object, Scope] = (None, Scope())

    def supply(self, video: Path, snippets: Snippets) -> None:
        """Use these features for a video, in place of any that are stored."""
        self.withdraw(video)
        known = self._catalogue.entries([video])
        if any(entry.presence == "removed" for entry in known):
            self._supplied_though_removed.add(video)
        file = KnownFile.read(video) if video.is_file() else KnownFile(video)
        same = (e.footage for e in known if e.video_id and e.footage.likeness(file) == "same")
        self._supplied_for[video] = next(same, file)
        self._supplied = {**self._supplied, video: Footage(snippets)}

    def withdraw(self, path: Path) -> int:
        """Drop the features that were supplied for a video or a folder. Return how many."""
        dropped = {video for video in self._supplied if video.is_relative_to(path)}
        for video in dropped:
            self._supplied[video].is_outdated = True
        self._supplied_though_removed -= dropped
        self._supplied = {v: own for v, own in self._supplied.items() if v not in dropped}
        return len(dropped)

    def lose(self, video_id: str) -> None:
        """Note that a video's features cannot be read, so that it is indexed again."""
        assert self._encoder
        self._catalogue.cover(video_id, self._encoder.space, None)

    def within(self, paths: Set[Path] | None) -> Scope:
        key = (self._catalogue.revision(), paths, self._supplied)
        if key != self._latest[0]:
            self._latest = key, self._gather(paths)
        return self._latest[1]

    def _gather(self, paths: Set[Path] | None) -> Scope:
        encoder = self._encoder if self._encoder and self._encoder.weights.installed else None
        coverage = self._catalogue.coverage(encoder.space) if encoder else {}
        for key, footage in self._stored.items():
            footage.is_outdated = footage.coverage != coverage.get(key)
        self._stored = {key: own for key, own in self._stored.items() if not own.is_outdated}
        chosen: dict[str, Entry] = {}
        waiting = 0
        known = self._catalogue.entries(paths)
        named = {e.path for e in known if paths and e.presence in HERE and e.path in paths}
        removed = {e.path for e in known if e.presence == "removed"} - self._supplied_though_removed
        for entry in known:
            # A file that is named is the one at that path now, and not another drive's.
            if entry.path in self._supplied or (
                entry.presence == "offline" and entry.path in named
            ):
                continue
            if entry.presence in SEARCHED and entry.video_id in coverage:
                if entry.video_id not in chosen or chosen[entry.video_id].presence == "offline":
                    chosen[entry.video_id] = entry
            elif entry.presence == "unread" or (entry.presence == "present" and not entry.error):
                waiting += 1
        for key in chosen.keys() - self._stored.keys():
            assert encoder is not None
            self._stored[key] = StoredFootage(
                FeatureStore(self._folder, encoder), key, coverage[key]
            )
        entries: dict[Footage, Entry] = {self._stored[key]: e for key, e in chosen.items()}
        for path, supplied in self._supplied.items():
            is_within = paths is None or not paths.isdisjoint([path, *path.parents])
            if is_within and path not in removed:
                entries[supplied] = Entry(self._supplied_for[path])
        unfinished = {e: coverage[key] for key, e in chosen.items() if not coverage[key].is_whole}
        return Scope([*entries], [*entries.values()], unfinished, waiting)
