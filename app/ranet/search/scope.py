"""The videos that a search covers."""

from collections.abc import Set
from dataclasses import dataclass, field
from pathlib import Path

from feature_extractors.encoders import Encoder
from ranet.store.catalogue import Catalogue, Coverage
from ranet.store.entry import Entry
from ranet.store.features import FeatureStore, Footage, StoredFootage
from ranet_core import Snippets

SEARCHED = ("present", "offline")


@dataclass(frozen=True, slots=True)
class Scope:
    """The videos of one search. Copies count once, and one that can be played stands for them."""

    videos: list[Footage] = field(default_factory=list)
    entries: list[Entry] = field(default_factory=list)
    """The file of each. It has no video id if its features were supplied."""
    unfinished: dict[Entry, Coverage] = field(default_factory=dict)
    waiting: int = 0
    """How many files have nothing to search yet."""

    @property
    def has_stored_features(self) -> bool:
        return any(entry.video_id for entry in self.entries)


class Scopes:
    """Makes scopes, of the same objects while the index is unchanged, so that models reuse work."""

    def __init__(self, catalogue: Catalogue, folder: Path, encoder: Encoder | None) -> None:
        self._catalogue, self._folder, self._encoder = catalogue, folder, encoder
        self._stored: dict[str, StoredFootage] = {}
        self._supplied: dict[Path, Footage] = {}
        self._latest: tuple[object, Scope] = (None, Scope())

    def supply(self, video: Path, snippets: Snippets) -> None:
        """Use these features for a video, in place of any that are stored."""
        if video in self._supplied:
            self._supplied[video].is_outdated = True
        self._supplied = {**self._supplied, video: Footage(snippets)}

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
        for entry in self._catalogue.entries(paths):
            if entry.path in self._supplied:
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
            if paths is None or not paths.isdisjoint([path, *path.parents]):
                entries[supplied] = Entry(path, "")
        unfinished = {e: coverage[key] for key, e in chosen.items() if not coverage[key].is_whole}
        return Scope([*entries], [*entries.values()], unfinished, waiting)
