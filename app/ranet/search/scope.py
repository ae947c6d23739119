"""The videos that a search covers, with features that load on demand."""

from collections.abc import Set
from dataclasses import dataclass, field
from pathlib import Path

from feature_extractors.encoders import FeatureSource
from ranet.store.catalogue import Catalogue, Coverage
from ranet.store.entry import Entry
from ranet.store.features import FeatureStore
from ranet_core import Footage, Snippets

SEARCHED = ("present", "offline")


class FeaturesLostError(Exception):
    """A video's features are damaged or gone. The catalogue now says so: search again."""


@dataclass(frozen=True, slots=True)
class Scope:
    """Copies of one video count once, and one that can be played stands for them."""

    entries: dict[Footage, Entry] = field(default_factory=dict)
    """An entry has no video id if its features were supplied."""
    unfinished: dict[Entry, Coverage] = field(default_factory=dict)
    waiting: int = 0
    """How many files have nothing to search yet."""


class FootageSource:
    """Gives the same objects for as long as the index is unchanged, so that models reuse work."""

    def __init__(self, catalogue: Catalogue, folder: Path, source: FeatureSource | None) -> None:
        self._catalogue, self._folder, self._source = catalogue, folder, source
        self._footage: dict[str, tuple[Coverage, Footage]] = {}
        self._supplied: dict[Path, Footage] = {}
        self._latest: tuple[object, Scope] = (None, Scope())

    def supply(self, video: Path, snippets: Snippets) -> None:
        """Use these features for a video, in place of any that are stored."""
        footage: Footage = Footage(
            snippets.end_seconds, lambda: snippets, lambda: self._supplied[video] is not footage
        )
        self._supplied = {**self._supplied, video: footage}

    def within(self, scopes: Set[Path] | None) -> Scope:
        key = (self._catalogue.revision(), scopes, self._supplied)
        if key != self._latest[0]:
            self._latest = key, self._gather(scopes)
        return self._latest[1]

    def _gather(self, scopes: Set[Path] | None) -> Scope:
        source = self._source if self._source and self._source.weights.installed else None
        coverage = self._catalogue.coverage(source.identity) if source else {}
        self._footage = {k: v for k, v in self._footage.items() if v[0] == coverage.get(k)}
        chosen: dict[str, Entry] = {}
        waiting = 0
        for entry in self._catalogue.entries(scopes):
            if entry.path in self._supplied:
                continue
            if entry.presence in SEARCHED and entry.video_id in coverage:
                if entry.video_id not in chosen or chosen[entry.video_id].presence == "offline":
                    chosen[entry.video_id] = entry
            elif entry.presence == "unread" or (entry.presence == "present" and not entry.error):
                waiting += 1
        for key in chosen.keys() - self._footage.keys():
            assert source is not None
            self._footage[key] = coverage[key], self._stored(source, key, coverage[key])
        entries = {self._footage[key][1]: entry for key, entry in chosen.items()}
        for path, footage in self._supplied.items():
            if scopes is None or not scopes.isdisjoint([path, *path.parents]):
                entries[footage] = Entry(path, "")
        unfinished = {e: coverage[key] for key, e in chosen.items() if not coverage[key].is_whole}
        return Scope(entries, unfinished, waiting)

    def _stored(self, source: FeatureSource, video_id: str, coverage: Coverage) -> Footage:
        store, is_verified, unfinished = FeatureStore(self._folder, source), False, None

        def load() -> Snippets:
            nonlocal is_verified, unfinished
            if coverage.is_whole:
                snippets = store.whole(video_id, verify=not is_verified)
            else:  # It goes on changing, so one reading has to serve.
                snippets = unfinished = unfinished or store.searchable(video_id)
            if snippets is None:
                self._catalogue.cover(video_id, source.identity, None)
                raise FeaturesLostError
            is_verified = True
            return snippets

        def is_outdated() -> bool:
            return video_id not in self._footage or self._footage[video_id][1] is not footage

        footage = Footage(coverage.duration_seconds, load, is_outdated)
        return footage
