"""The ranker of the paper's models: GloVe, and the full network."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
from safetensors.torch import load_file

from feature_extractors.glove import PUBLISHED_WORDS, Glove, Words, without_punctuation
from feature_extractors.weights import Weights
from ranet.models.model import Answer, Place, Query
from ranet.results import Explanation, VideoScores
from ranet.store.features import Footage
from ranet_core import RanetError, ScoreMap
from ranet_core.checkpoints import load_strictly
from ranet_core.config import Preset
from ranet_core.devices import choose_device
from ranet_core.inference import WindowedVideo
from ranet_core.network import RaNet
from ranet_core.network.attention import watching
from ranet_core.ranking import best_spans
from ranet_core.records import MATCH_SCORE

PREPARED_VIDEOS = 4
GUESS_FACTOR = 0.1
"""Scores keep this much where the model knows none of the query's words."""


class PaperRanker:
    """Scores every window of every video, since it has no cheap way to shortlist them."""

    def __init__(
        self, model_file: Path, preset: Preset, words_identity: str | None, glove: Weights
    ) -> None:
        self.glove = Glove(glove)
        identity, words = self.glove.about
        if words_identity != identity if words_identity else words != PUBLISHED_WORDS:
            raise RanetError(
                f"The model {model_file.parent.name} was trained with other word vectors than the "
                f"{words:,} installed. Install its own: ranet models download glove --from FILE"
            )
        self.network = RaNet(preset.network).eval().requires_grad_(False)
        load_strictly(self.network, load_file(model_file), f"Cannot use {model_file}")
        self.network.to(choose_device())
        self._prepare = lru_cache(PREPARED_VIDEOS)(
            lambda video: WindowedVideo(self.network, video.load(), preset.window_seconds)
        )
        self._nms_threshold = preset.nms_threshold

    def answer(
        self, query: Query, videos: Sequence[Footage], top: int | None, around: Place | None = None
    ) -> Answer:
        if not isinstance(query, str):
            raise RanetError("The paper's models take only sentences. Use the default model.")
        words = self._words(query)
        scores = {index: self._score(query, video) for index, video in enumerate(videos)}
        if len(words.unknown) == len(words.tokens):
            scores = {index: own.scaled(GUESS_FACTOR) for index, own in scores.items()}
        unknown = ", ".join(f"“{word}”" for word in dict.fromkeys(words.unknown))
        notes = (f"This model does not know: {unknown}",) if unknown else ()
        maps, least = {v: own.maps for v, own in scores.items()}, 0 if top else MATCH_SCORE
        return Answer(best_spans(maps, self._nms_threshold, top, least), scores, notes)

    def fit(self, query: str, videos: Sequence[Footage], places: Sequence[Place]) -> list[float]:
        scores, fits = lru_cache(1)(self._score), []
        for video, span in places:
            own = scores(query, videos[video])
            fits.append(np.interp(np.linspace(*span, 9), own.times_seconds, own.relevance).max())
        return list(map(float, fits))

    def explain(
        self, query: str, video: Footage, shown: ScoreMap, cell: tuple[int, int]
    ) -> Explanation:
        words, grid = self._words(query), self.network.grid
        prepared = self._prepare(video)
        with watching(self.network) as seen:
            prepared.score_window(shown.bounds, words.vectors)
        weights = grid.dense(seen.words[0])[0, cell[0], cell[1]].tolist() if seen.words else []
        return Explanation(
            seen.of_cell(*cell), tuple(zip(words.tokens, weights, strict=False)), "attention"
        )

    def _words(self, query: str) -> Words:
        return self.glove.encode(without_punctuation(query))

    def _score(self, query: str, video: Footage) -> VideoScores:
        prepared, words = self._prepare(video), self._words(query).vectors
        return _with_relevance([prepared.score_window(each, words) for each in prepared.windows])


def _with_relevance(maps: list[ScoreMap]) -> VideoScores:
    """A time is as relevant as the best candidate that covers it."""
    clip_seconds = float(np.diff(maps[0].edges_seconds)[0])
    times = np.arange(clip_seconds / 2, maps[-1].edges_seconds[-1], clip_seconds, dtype=np.float64)
    relevance = np.zeros(len(times), np.float32)
    for window in maps:
        ending_later = np.maximum.accumulate(np.nan_to_num(window.scores)[:, ::-1], axis=1)[:, ::-1]
        covering = np.triu(ending_later).max(axis=0)
        clips = np.searchsorted(window.edges_seconds, times) - 1
        inside = (clips >= 0) & (clips < len(covering))
        relevance[inside] = np.maximum(relevance[inside], covering[clips[inside]])
    return VideoScores(tuple(maps), np.array([m.bounds for m in maps]), times, relevance)
