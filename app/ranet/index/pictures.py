"""The step that stores a video's features, and keeps the catalogue's summary of them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from feature_extractors.encoders import Encoder
from ranet.index.extraction import Extraction, Reading
from ranet.index.steps import Need, Outcome
from ranet.store.catalogue import Catalogue, Coverage, Entry
from ranet.store.features import FeatureStore, remove_features
from ranet_core.progress import OnProgress
from ranet_core.records import Span


@dataclass
class Pictures:
    """The step that stores one encoder's features. A model that reads no video has no `reading`."""

    catalogue: Catalogue
    folder: Path
    reading: Reading | None
    dtype: type[np.floating] = np.float16
    wanted: dict[str, Sequence[Span]] = field(default_factory=dict)
    """By video id, the spans to refine first. Another thread may change it at any time."""

    @property
    def encoder(self) -> Encoder | None:
        """The encoder, once its weights are there to say which features are its own."""
        is_usable = self.reading and self.reading.encoder.weights.installed
        return self.reading.encoder if self.reading and is_usable else None

    @property
    def store(self) -> FeatureStore:
        assert self.reading
        return FeatureStore(self.folder, self.reading.encoder, self.dtype)

    def coverage(self, video_id: str | None = None) -> dict[str, Coverage]:
        encoder = self.encoder
        return self.catalogue.coverage(encoder.space, video_id) if encoder else {}

    def is_running(self, video_id: str) -> bool:
        return bool(self.encoder) and self.store.is_locked(video_id)

    def needs(self, entries: Sequence[Entry]) -> dict[str, Need]:
        coverage = self.coverage(entries[0].video_id if len(entries) == 1 else None)
        encoder, needs = self.encoder, dict[str, Need]()
        for key in (entry.video_id for entry in entries):
            if not (encoder and key in coverage and coverage[key].is_whole):
                needs[key] = "missing"
            elif not encoder.is_current(coverage[key].settings_id):
                needs[key] = "upkeep"
        return needs

    def run(self, entry: Entry, on_progress: OnProgress, upkeep: bool) -> Outcome:
        reading, store, video_id = self.reading, self.store, entry.video_id
        assert reading

        def cover(coverage: Coverage | None) -> None:
            self.catalogue.cover(video_id, reading.encoder.space, coverage)

        outcome = Extraction(
            entry, store, reading, on_progress, cover, lambda: self.wanted.get(video_id, ())
        ).run(upkeep)
        seconds = outcome.duration_seconds or 0
        cover(Coverage(seconds, seconds, True, store.maker(video_id).settings_id))
        self.note_damage(video_id, outcome)
        damage = self.catalogue.damage(video_id).values()
        return replace(outcome, warnings=[f"{entry.path} {text}" for text in damage])

    def note_damage(self, video_id: str, outcome: Outcome) -> None:
        if outcome.did_work:
            self.catalogue.set_damage(video_id, outcome.damage)

    def forget(self, video_ids: Collection[str]) -> None:
        for video_id in video_ids:
            remove_features(self.folder, video_id)
