"""The default model: SigLIP 2 with the head that ships in `ranet_resources`."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from feature_extractors.encoders import FeatureSource
from feature_extractors.video import Picture
from ranet.home import Home
from ranet.models.inventory import DEFAULT_MODEL, ModelInfo
from ranet.models.model import Answer, Place, Query, source_of
from ranet.results import Explanation
from ranet.search.request import Example
from ranet_core import Footage
from ranet_core.records import Span
from ranet_resources import DEFAULT_HEAD

if TYPE_CHECKING:
    from ranet.models.evidence_ranker import EvidenceRanker


class DefaultModel:
    """Given a file, a copy that the user has tuned."""

    nms_threshold = 0.0  # No two moments overlap, so each result is new footage.
    feature_size = 768
    video_note: str | None = None

    def __init__(self, home: Home, name: str = DEFAULT_MODEL, file: Path = DEFAULT_HEAD) -> None:
        self.name, self._file, self._cache_folder = name, file, home.cache
        siglip = FeatureSource("siglip2", home.weights, home.cache)
        self.source: FeatureSource | None = siglip
        self.trained_on: str | None = siglip.identity
        self.text_weights = siglip.weights

    def info(self) -> ModelInfo:
        description = "Any sentence, in many languages, on any footage"
        if self.name != DEFAULT_MODEL:
            description = "The default model, tuned on your moments"
        size_bytes = self._file.stat().st_size
        return ModelInfo(self.name, description, size_bytes, "Apache-2.0", ("siglip2",), True)

    def load(self) -> None:
        _ = self.ranker.text

    def answer(
        self, query: Query, videos: Sequence[Footage], top: int, around: Place | None = None
    ) -> Answer:
        if isinstance(query, Example):
            query = self.ranker.recognised(query.picture, self._embed(query.picture), videos)
        return self.ranker.answer(query, videos, top, around)

    def fit(self, query: str, videos: Sequence[Footage], places: Sequence[Place]) -> list[float]:
        return self.ranker.fit(query, videos, places)

    def explain(
        self, query: str, video: Footage, window: Span, cell: tuple[int, int]
    ) -> Explanation:
        return self.ranker.explain(query, video, window, cell)

    @cached_property
    def ranker(self) -> "EvidenceRanker":
        from ranet.models.evidence_ranker import EvidenceRanker

        return EvidenceRanker(self.text_weights, self._file, self._cache_folder)

    def _embed(self, picture: Picture) -> np.ndarray:
        from feature_extractors.siglip.extractor import SiglipExtractor

        extractor = source_of(self).extractor
        assert isinstance(extractor, SiglipExtractor)
        return extractor.embed(picture)
