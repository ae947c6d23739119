"""Answering a query with SigLIP 2's text tower and an evidence head."""

from collections.abc import Sequence
from pathlib import Path

from torch import Tensor

from feature_extractors.siglip.text import SiglipTextEncoder
from feature_extractors.weights import Weights
from ranet.models.model import Answer
from ranet.results import Explanation, VideoScores
from ranet_core import Snippets
from ranet_core.head.evidence import SIMILARITY_UNIT
from ranet_core.head.network import EvidenceHead
from ranet_core.head.scoring import PreparedVideo
from ranet_core.network.attention import watching

EXPLAINED_WORDS = 20


class EvidenceRanker:
    def __init__(self, siglip: Weights, head_file: Path) -> None:
        self._text = SiglipTextEncoder(siglip)
        self._head = EvidenceHead.load(head_file)
        self._prepared: dict[Snippets, PreparedVideo] = {}

    def answer(self, query: str, videos: Sequence[Snippets]) -> Answer:
        self._prepared = {v: self._prepared.get(v) or PreparedVideo(self._head, v) for v in videos}
        vector = self._text.encode([query])[0]
        similarities = [self._prepared[video].similarity(vector) for video in videos]
        best = max(float(similarity.max()) for similarity in similarities)
        threshold = float(self._head.found_threshold)
        scores = [
            VideoScores(
                tuple(self._prepared[video].score_maps(vector, best)),
                video.times_seconds,
                # One half is where `found` turns true.
                ((similarity - threshold) / (SIMILARITY_UNIT / 2)).sigmoid().numpy(),
            )
            for video, similarity in zip(videos, similarities, strict=True)
        ]
        notes = ["The model reads about 50 words; the rest of this query was left out."]
        return Answer(scores, best >= threshold, tuple(notes * self._text.is_too_long(query)))

    def explain(
        self, query: str, video: Snippets, window: int, cell: tuple[int, int]
    ) -> Explanation:
        prepared = self._prepared.get(video) or PreparedVideo(self._head, video)
        words = query.split()
        left_out = range(min(len(words), EXPLAINED_WORDS) if len(words) > 1 else 0)
        shorter = (" ".join(words[:index] + words[index + 1 :]) for index in left_out)
        whole, *others = self._text.encode([query, *shorter])

        def score(vector: Tensor) -> float:
            best = float(prepared.similarity(vector).max())
            return float(prepared.score_maps(vector, best, [window])[0].scores[cell])

        with watching(self._head) as seen:
            full = score(whole)
        losses = tuple((word, full - score(v)) for word, v in zip(words, others, strict=False))
        return Explanation(seen.of_cell(*cell), losses, "score lost without it")
