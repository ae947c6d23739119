"""A model, and what the searcher needs from its ranker."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Protocol

import numpy as np

from feature_extractors.encoders import DEFAULT_ENCODER, Encoder, find_encoder
from feature_extractors.glove import glove_weights
from feature_extractors.video import Picture
from ranet.home import Home
from ranet.models.card import Card
from ranet.models.inventory import DEFAULT_MODEL, ModelInfo
from ranet.results import Explanation, VideoScores
from ranet.store import disk_errors
from ranet.store.features import Footage
from ranet_core import RanetError, ScoredSpan, ScoreMap
from ranet_core.data.feature_files import FeatureFile
from ranet_core.errors import SetupError
from ranet_core.progress import OnProgress, ignore_progress
from ranet_core.records import Span

REMADE = "This model's features are re-made from the video, and may differ from the authors'."

Query = str | Picture | np.ndarray
"""A sentence, a picture, or a unit vector like those of the videos."""
Place = tuple[int, Span]
"""A span of one of the videos, which goes by its index."""


@dataclass(frozen=True, slots=True)
class Answer:
    """A model's best spans for one query, and its scores in the videos that they lie in."""

    spans: Sequence[ScoredSpan]
    videos: Mapping[int, VideoScores]
    notes: tuple[str, ...] = ()


class Ranker(Protocol):
    """A model's text encoder and network, loaded. Use it from one thread at a time."""

    def answer(
        self, query: Query, videos: Sequence[Footage], top: int | None, around: Place | None = None
    ) -> Answer:
        """Return the `top` moments, or with None every match. Also map the window at `around`.

        Passing the same objects again lets the model reuse work.
        """

    def fit(self, query: str, videos: Sequence[Footage], places: Sequence[Place]) -> list[float]:
        """Return the chance that the picture shows the query, at each place."""

    def explain(
        self, query: str, video: Footage, shown: ScoreMap, cell: tuple[int, int]
    ) -> Explanation:
        """Explain one cell of one of the maps that `answer` gives."""


class Model:
    """A video encoder, a text encoder and a RaNet that were trained together.

    One with a preset is the paper's network. One without is the default head, or a tuned copy.
    Nothing is loaded, and torch is not imported, until `ranker` is used.
    """

    def __init__(self, name: str, file: Path, card: Card, home: Home) -> None:
        self.name, self.file, self.card, self._home = name, file, card, home
        self.preset = preset = card.preset
        extractor = preset.extractor if preset else DEFAULT_ENCODER
        self.encoder = find_encoder(extractor, home.weights) if extractor else None
        """None if the features that it was trained on cannot be made from a video."""
        self.width = preset.network.feature_size if preset else self.video_encoder().width
        self.text_weights = glove_weights(home.weights) if preset else self.video_encoder().weights
        self.video_note = REMADE if card.origin == "imported" else None
        """What to tell users whenever it answers from features that we extracted."""

    @cached_property
    def ranker(self) -> Ranker:
        if self.preset:
            from ranet.models.paper import PaperRanker

            return PaperRanker(self.file, self.preset, self.card.words_identity, self.text_weights)
        from ranet.models.default import DefaultRanker

        return DefaultRanker(self.file, self.video_encoder(), self._home.cache)

    def info(self) -> ModelInfo:
        card, encoder = self.card, self.encoder
        needed = [self.text_weights, *([encoder.weights] if encoder else [])]
        weights = tuple(dict.fromkeys(each.name for each in needed if each.files))
        if not self.preset:
            description = "Any sentence, in many languages, on any footage"
            if self.name != DEFAULT_MODEL:
                description = "The default model, tuned on your moments"
            size_bytes = self.file.stat().st_size
            return ModelInfo(self.name, description, size_bytes, "Apache-2.0", weights, True)
        made = "re-made " if card.origin == "imported" else ""
        features = f"{made}{encoder.name} features" if encoder else "feature files only"
        return ModelInfo(
            self.name,
            f"{card.origin.capitalize()} as {card.preset_name}; {features}",
            sum(path.stat().st_size for path in self.file.parent.rglob("*") if path.is_file()),
            "None stated" if made else "Yours",
            weights,
            encoder is not None,
        )

    def download_text_weights(self, on_progress: OnProgress = ignore_progress) -> None:
        with disk_errors(self.text_weights.folder):
            self.text_weights.download(on_progress)

    def video_encoder(self) -> Encoder:
        """Return the encoder, or say that this model takes only feature files."""
        if self.encoder is None:
            raise SetupError(
                f"The model {self.name} cannot read video, because the features that it was "
                "trained on cannot be made again. Give it a feature file with --features."
            )
        return self.encoder

    def check_encoder(self) -> None:
        """Check the encoder's weights, if installed, against those that it was trained on."""
        if (encoder := self.video_encoder()).weights.installed:
            self._check_origin(encoder.name, encoder.space, "the installed weights")

    def check_features(self, file: FeatureFile) -> None:
        if (width := file.width()) != self.width:
            raise RanetError(
                f"Cannot use {file}: its features are {width} wide, and the model {self.name} "
                f"takes {self.width}."
            )
        if file.provenance:
            self._check_origin(file.provenance.extractor, file.provenance.identity, file)

    def _check_origin(self, extractor: str, space: str, where: object) -> None:
        """Refuse another network's vectors, on which a model would run and return nonsense."""
        expected = self.encoder.name if self.encoder else None
        trained_on = self.card.features_identity if self.preset else self.video_encoder().space
        if extractor != expected or trained_on not in {None, space}:
            raise SetupError(
                f"Cannot use {where} with the model {self.name}: it was not trained on features "
                f"from {space}."
            )
