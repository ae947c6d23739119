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
from ranet_core.head.scoring import PreparedVideo
from ranet_core.network.attention import watching
from ranet_core.windows import nearest_window

EXPLAINED_WORDS = 20
SPARE_WINDOWS = 5
"""RaNet runs on this many windows more than the moments asked for: the most similar ones."""


class EvidenceRanker:
    def __init__(self, siglip: Weights, head_file: Path) -> None:
        self._text = SiglipTextEncoder(siglip)
        self._encode = lru_cache(64)(lambda query, text=self._text: text.encode([query])[0])
        self._head = EvidenceHead.load(head_file)
        self._prepared: dict[Snippets, PreparedVideo] = {}

    def answer(
        self, query: str, videos: Sequence[Snippets], top: int, around: Window | None = None
    ) -> Answer:
        self._prepared = {v: self._prepared.get(v) or PreparedVideo(self._head, v) for v in videos}
        vector = self._encode(query)
        similarities = [self._prepared[video].similarity(vector) for video in videos]
        best = max(float(similarity.max()) for similarity in similarities)
        threshold = float(self._head.found_threshold)
        prepared = [self._prepared[video] for video in videos]
        promises = [video.promise(own) for video, own in zip(prepared, similarities, strict=True)]
        least = np.sort(np.concatenate(promises))[-(top + SPARE_WINDOWS) :][0]
        scores: list[VideoScores | None] = []
        for video, own, similarity, promise in zip(
            videos, prepared, similarities, promises, strict=True
        ):
            # A still video's windows all tie, so each video's share is limited too.
            chosen = {
                int(i) for i in np.argsort(-promise)[: top + SPARE_WINDOWS] if promise[i] >= least
            }
            chosen |= {nearest_window(own.bounds, *around)} if around else set()
            maps = tuple(own.score_maps(vector, best, sorted(chosen)))
            # One half is where `found` turns true.
            relevance = ((similarity - threshold) / (SIMILARITY_UNIT / 2)).sigmoid().numpy()
            scores.append(
                VideoScores(maps, own.bounds, video.times_seconds, relevance) if maps else None
            )
        notes = ["The model reads about 50 words; the rest of this query was left out."]
        return Answer(scores, best >= threshold, tuple(notes * self._text.is_too_long(query)))

    def explain(
        self, query: str, video: Snippets, window: Window, cell: tuple[int, int]
    ) -> Explanation:
        prepared = self._prepared.get(video) or PreparedVideo(self._head, video)
        words = query.split()
        left_out = range(min(len(words), EXPLAINED_WORDS) if len(words) > 1 else 0)
        shorter = (" ".join(words[:index] + words[index + 1 :]) for index in left_out)
        whole, *others = self._text.encode([query, *shorter])

        def score(vector: Tensor) -> float:
            best = float(prepared.similarity(vector).max())
            return float(
                prepared.score_maps(vector, best, [nearest_window(prepared.bounds, *window)])[
                    0
                ].scores[cell]
            )

        with watching(self._head) as seen:
            full = score(whole)
        losses = tuple((word, full - score(v)) for word, v in zip(words, others, strict=False))
        return Explanation(seen.of_cell(*cell), losses, "score lost without it")
