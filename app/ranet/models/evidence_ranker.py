"""Answering a query with SigLIP 2's text tower and an evidence head."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
from torch import Tensor

from feature_extractors.siglip.text import SiglipTextEncoder
from feature_extractors.weights import Weights
from ranet.models.model import Answer
from ranet.results import Explanation, VideoScores
from ranet_core import Snippets
from ranet_core.data.records import Window
from ranet_core.head.evidence import SIMILARITY_UNIT
from ranet_core.head.network import EvidenceHead
from ranet_core.head.phrases import phrases_in_order
from ranet_core.head.presence import threshold_for
from ranet_core.head.scoring import PreparedVideo, Probe
from ranet_core.network.attention import watching
from ranet_core.windows import nearest_window

EXPLAINED_WORDS = 20
SPARE_WINDOWS = 3
"""RaNet runs on this many windows more than the moments asked for: the most similar ones."""
TOO_LONG = "The model reads about 50 words; the rest of this query was left out."


class EvidenceRanker:
    def __init__(self, siglip: Weights, head_file: Path) -> None:
        self._text = text = SiglipTextEncoder(siglip)
        self._encode = lru_cache(256)(lambda sentence: text.encode([sentence])[0])
        self._head = EvidenceHead.load(head_file)
        self._prepared: dict[Snippets, PreparedVideo] = {}

    def answer(
        self, query: str, videos: Sequence[Snippets], top: int, around: Window | None
    ) -> Answer:
        self._prepared = {video: self._prepare(video) for video in videos}
        prepared = [self._prepared[video] for video in videos]
        probes, similarities = self._probes(query, prepared)
        vector, best = probes[0]
        shots = sum(video.shots for video in prepared)
        threshold = threshold_for(shots, self._head.found_thresholds.numpy())

        def calibrated(similarity: Tensor) -> Tensor:  # One half is where `found` turns true.
            return ((similarity - threshold) / (SIMILARITY_UNIT / 2)).sigmoid()

        promises = list(map(PreparedVideo.promise, prepared, similarities))
        shortlist = np.argsort(-np.concatenate(promises), kind="stable")[: top + SPARE_WINDOWS]
        scores: list[VideoScores | None] = []
        for video, own, similarity in zip(videos, prepared, similarities, strict=True):
            chosen = {int(index) for index in shortlist if 0 <= index < len(own.windows)}
            chosen |= {nearest_window(own.bounds, *around)} if around else set()
            shortlist -= len(own.windows)
            maps, relevance = own.score_maps(probes, sorted(chosen)), calibrated(similarity).numpy()
            scores.append(
                VideoScores(tuple(maps), own.bounds, video.times_seconds, relevance)
                if maps
                else None
            )
        match = float(calibrated(vector.new_tensor(best)))
        return Answer(scores, match, (TOO_LONG,) if self._text.is_too_long(query) else ())

    def explain(
        self, query: str, video: Snippets, window: Window, cell: tuple[int, int]
    ) -> Explanation:
        prepared, words = self._prepare(video), query.split()
        chosen = [nearest_window(prepared.bounds, *window)]

        def score(sentence: str) -> float:
            probes, _ = self._probes(sentence, [prepared])
            return float(prepared.score_maps(probes, chosen)[0].scores[cell])

        with watching(self._head) as seen:
            full = score(query)
        losses = tuple(
            (word, full - score(" ".join(words[:index] + words[index + 1 :])))
            for index, word in enumerate(words[:EXPLAINED_WORDS] if len(words) > 1 else [])
        )
        return Explanation(seen.of_cell(*cell), losses, "score lost without it")

    def _prepare(self, video: Snippets) -> PreparedVideo:
        return self._prepared.get(video) or PreparedVideo(self._head, video)

    def _probes(
        self, query: str, videos: Sequence[PreparedVideo]
    ) -> tuple[list[Probe], list[Tensor]]:
        """Return probes for a sentence and its phrases, and each video's similarity to it."""
        vectors = [self._encode(text) for text in (query, *phrases_in_order(query))]
        similarities = [[video.similarity(vector) for video in videos] for vector in vectors]
        bests = (max(float(own.max()) for own in each) for each in similarities)
        return list(zip(vectors, bests, strict=True)), similarities[0]
