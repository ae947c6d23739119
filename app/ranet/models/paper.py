"""The paper's models: snippet features and GloVe, into the full network."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from feature_extractors.encoders import EXTRACTORS, FeatureSource
from feature_extractors.glove import glove_weights
from ranet.home import Home
from ranet.models.card import MODEL_FILE, Card
from ranet.models.inventory import ModelInfo
from ranet.models.model import Answer, Place, Query
from ranet.results import Explanation
from ranet_core import Footage, RanetError
from ranet_core.config import Preset
from ranet_core.records import Span

if TYPE_CHECKING:
    from ranet.models.paper_ranker import PaperRanker

REMADE = "This model's features are re-made from the video, and may differ from the authors'."


def weights_needed(preset: Preset) -> tuple[str, ...]:
    return ("glove", EXTRACTORS[preset.extractor]) if preset.extractor else ("glove",)


class PaperModel:
    def __init__(self, folder: Path, card: Card, preset: Preset, home: Home) -> None:
        self.preset = preset
        self.name, self.card, self._file = folder.name, card, folder / MODEL_FILE
        extractor = preset.extractor
        self.nms_threshold = preset.nms_threshold
        self.feature_size = preset.network.feature_size
        self.source = FeatureSource(extractor, home.weights, home.cache) if extractor else None
        self.trained_on = card.features_identity
        self.text_weights = glove_weights(home.weights)
        self.video_note = REMADE if card.origin == "imported" else None

    def info(self) -> ModelInfo:
        card, is_imported = self.card, self.card.origin == "imported"
        made = "re-made " if is_imported else ""
        features = f"{made}{self.source.name} features" if self.source else "feature files only"
        return ModelInfo(
            self.name,
            f"{card.origin.capitalize()} as {card.preset_name}; {features}",
            sum(path.stat().st_size for path in self._file.parent.rglob("*") if path.is_file()),
            "None stated" if is_imported else "Yours",
            weights_needed(self.preset),
            self.source is not None,
        )

    def load(self) -> None:
        _ = self.ranker

    def answer(
        self, query: Query, videos: Sequence[Footage], top: int, around: Place | None = None
    ) -> Answer:
        if not isinstance(query, str):
            raise RanetError("The paper's models take only sentences. Use the default model.")
        return self.ranker.answer(query, videos)

    def fit(self, query: str, videos: Sequence[Footage], places: Sequence[Place]) -> list[float]:
        return [self.ranker.fit(query, videos[video], span) for video, span in places]

    def explain(
        self, query: str, video: Footage, window: Span, cell: tuple[int, int]
    ) -> Explanation:
        return self.ranker.explain(query, video, window, cell)

    @cached_property
    def ranker(self) -> "PaperRanker":
        from ranet.models.paper_ranker import PaperRanker

        return PaperRanker(self._file, self.preset, self.card.words_identity, self.text_weights)
