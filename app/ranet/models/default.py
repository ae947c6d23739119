"""The default model: SigLIP 2 with the head that ships in `ranet_resources`."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from feature_extractors.extractor import Extractor
from feature_extractors.siglip import IDENTITY, siglip_weights
from feature_extractors.weights import Weights
from ranet.home import Home
from ranet.models.model import Answer
from ranet_core import Snippets
from ranet_resources import DEFAULT_HEAD

if TYPE_CHECKING:
    from ranet.models.evidence_ranker import EvidenceRanker


class DefaultModel:
    name = "default"
    nms_threshold = 0.0  # No two moments overlap, so each result is new footage.
    features_identity = IDENTITY

    def __init__(self, home: Home) -> None:
        self._home = home
        self.weights: tuple[Weights, ...] = (siglip_weights(),)

    @cached_property
    def extractor(self) -> Extractor:
        from feature_extractors.siglip.extractor import SiglipExtractor

        return SiglipExtractor(self.weights[0], self._home.cache)

    @cached_property
    def _ranker(self) -> "EvidenceRanker":
        from ranet.models.evidence_ranker import EvidenceRanker

        return EvidenceRanker(self.weights[0], DEFAULT_HEAD)

    def load(self) -> None:
        _ = self._ranker

    def answer(self, query: str, videos: Sequence[Snippets]) -> Answer:
        return self._ranker.answer(query, videos)
