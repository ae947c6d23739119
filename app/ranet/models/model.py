"""What the indexer and the searcher need from a model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from feature_extractors.encoders import FeatureSource
from feature_extractors.weights import Weights
from ranet.models.inventory import ModelInfo
from ranet.results import Explanation, VideoScores
from ranet.search.request import Example
from ranet_core import Footage, RanetError
from ranet_core.data.feature_files import FeatureFile
from ranet_core.errors import SetupError
from ranet_core.records import Span

Query = str | Example | np.ndarray
"""A sentence, a picture, or a unit vector like those of the videos."""
Place = tuple[int, Span]
"""A span of one of the videos, which goes by its index."""


@dataclass(frozen=True, slots=True)
class Answer:
    """A model's scores for one query, for the videos that were not passed over."""

    videos: Mapping[int, VideoScores]
    match: float
    notes: tuple[str, ...] = ()


class Model(Protocol):
    name: str
    nms_threshold: float
    feature_size: int
    source: FeatureSource | None
    """None if the features that it was trained on cannot be made from a video."""
    trained_on: str | None
    """The identity of those features, if it was trained on ours."""
    text_weights: Weights
    video_note: str | None
    """What to tell users whenever it answers from features that we extracted."""

    def info(self) -> ModelInfo: ...

    def load(self) -> None:
        """Load what a search needs now, rather than during the first one."""

    def answer(
        self, query: Query, videos: Sequence[Footage], top: int, around: Place | None = None
    ) -> Answer:
        """Score enough windows to give `top` moments, and also the one that best fits `around`.

        Passing the same objects again lets the model reuse work.
        """

    def fit(self, query: str, videos: Sequence[Footage], places: Sequence[Place]) -> list[float]:
        """Say how well the picture matches at each place, from 0 to 1."""

    def explain(
        self, query: str, video: Footage, window: Span, cell: tuple[int, int]
    ) -> Explanation:
        """Explain one cell of one of the maps that `answer` gives."""


def source_of(model: Model) -> FeatureSource:
    if model.source is None:
        raise SetupError(
            f"The model {model.name} cannot read video, because the features that it was trained "
            "on cannot be made again. Give it a feature file with --features."
        )
    return model.source


def _check_origin(model: Model, extractor: str, identity: str, where: object) -> None:
    """Refuse another network's vectors, on which a model would run and return nonsense."""
    expected = model.source.name if model.source else None
    if extractor != expected or model.trained_on not in {None, identity}:
        raise SetupError(
            f"Cannot use {where} with the model {model.name}: it was not trained on features "
            f"from {identity}."
        )


def check_extractor(model: Model) -> None:
    """Check the model's installed extractor weights against those that it was trained on."""
    source = source_of(model)
    _check_origin(model, source.name, source.identity, "the installed weights")


def check_features(model: Model, file: FeatureFile) -> None:
    if (width := file.width()) != model.feature_size:
        raise RanetError(
            f"Cannot use {file}: its features are {width} wide, and the model {model.name} "
            f"takes {model.feature_size}."
        )
    if file.provenance:
        _check_origin(model, file.provenance.extractor, file.provenance.identity, file)
