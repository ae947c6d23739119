"""What the indexer and the searcher need from a model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from feature_extractors.extractor import Extractor
from feature_extractors.weights import Weights
from ranet.results import VideoScores
from ranet_core import Snippets


@dataclass(frozen=True, slots=True)
class Answer:
    """A model's scores for one query, with an entry for each video that it was given."""

    videos: Sequence[VideoScores]
    found: bool
    notes: tuple[str, ...] = ()


class Model(Protocol):
    name: str
    nms_threshold: float
    features_identity: str
    """The identity of the extractor whose vectors the network was trained on."""
    weights: tuple[Weights, ...]
    """All that must be downloaded before the model can run."""

    @property
    def extractor(self) -> Extractor: ...

    def load(self) -> None:
        """Load what a search needs now, rather than during the first one."""

    def answer(self, query: str, videos: Sequence[Snippets]) -> Answer:
        """Score videos together. Passing the same objects again lets the model reuse work."""
