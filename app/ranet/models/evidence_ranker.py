"""Answering a query with SigLIP 2's text tower and an evidence head."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

from feature_extractors.siglip.text import SiglipTextEncoder
from feature_extractors.video import Picture
from feature_extractors.video.thumbnails import correlation_with
from feature_extractors.weights import Weights
from ranet.models.model import Answer, Place
from ranet.results import Explanation, VideoScores
from ranet_core import Footage
from ranet_core.head.corpus import BlockCache, Corpus
from ranet_core.head.evidence import SIMILARITY_UNIT
from ranet_core.head.network import EvidenceHead
from ranet_core.head.phrases import phrases_in_order
from ranet_core.head.presence import PICTURE_MARGIN, PICTURE_THRESHOLDS, PICTURE_UNIT, threshold_for
from ranet_core.head.scoring import PICTURE_GAIN, PICTURE_OFFSET, Probe
from ranet_core.head.search import Search
from ranet_core.network.attention import watching
from ranet_core.records import Span

EXPLAINED_WORDS = 20
RECOGNISED_AMONG, SAME_FRAME_CORRELATION = 128, 0.9
TOO_LONG = "The model reads about 50 words; the rest of this query was left out."


class EvidenceRanker:
    def __init__(self, siglip: Weights, head_file: Path, cache_folder: Path) -> None:
        self._siglip, self._cache_folder = siglip, cache_folder
        self._probe = lru_cache(256)(lambda sentence: Probe(self.text.encode([sentence])[0]))
        self.head = EvidenceHead.load(head_file)
        self._blocks = BlockCache()
        self._corpus: Corpus | None = None

    @cached_property
    def text(self) -> SiglipTextEncoder:
        return SiglipTextEncoder(self._siglip, self._cache_folder)

    def answer(
        self, query: str | np.ndarray, videos: Sequence[Footage], top: int, around: Place | None
    ) -> Answer:
        corpus, search = self.corpus(videos), self.search(query, videos)
        search.score_best(top)
        if around:
            search.score_around(around[0], *around[1])
        threshold = self._threshold(query, corpus.shots)
        unit = SIMILARITY_UNIT if isinstance(query, str) else PICTURE_GAIN * PICTURE_UNIT
        scores = {
            video: VideoScores(
                tuple(maps),
                search.bounds(video),
                corpus.snippets(video).times_seconds,
                _calibrated(search.similarity(video), threshold, unit),
            )
            for video, maps in search.maps.items()
        }
        notes = (TOO_LONG,) if isinstance(query, str) and self.text.is_too_long(query) else ()
        return Answer(scores, float(_calibrated(search.bests[0], threshold, unit)), notes)

    def recognised(
        self, picture: Picture, vector: np.ndarray, videos: Sequence[Footage]
    ) -> np.ndarray:
        """If a picture is a crop of an indexed frame, return that frame's vector instead."""
        corpus = self.corpus(videos)
        similarity = corpus.similarity(Probe(torch.from_numpy(vector)))
        count = min(RECOGNISED_AMONG, len(similarity))
        closest = np.argpartition(similarity, -count)[-count:]
        closest = closest[similarity[closest] >= min(PICTURE_THRESHOLDS)]
        owners = np.searchsorted(corpus.firsts, closest, "right") - 1
        thumbnails, vectors = [], []
        for video in np.unique(owners):
            stored, rows = videos[video].load(), closest[owners == video] - corpus.firsts[video]
            if stored.thumbnails is not None:
                thumbnails += list(stored.thumbnails[rows])
                vectors += list(stored.vectors[rows])
        if not thumbnails:
            return vector
        fits = correlation_with(picture, np.stack(thumbnails))
        return vectors[fits.argmax()] if fits.max() >= SAME_FRAME_CORRELATION else vector

    def fit(self, query: str, videos: Sequence[Footage], places: Sequence[Place]) -> list[float]:
        corpus, search = self.corpus(videos), self.search(query, videos)
        peaks = [
            search.similarity(v)[corpus.snippets(v).rows_over(*span)].max() for v, span in places
        ]
        return _calibrated(peaks, self._threshold(query, len(places))).tolist()

    def explain(
        self, query: str, video: Footage, window: Span, cell: tuple[int, int]
    ) -> Explanation:
        def score(sentence: str) -> float:
            search = self.search(sentence, [video])
            search.score_around(0, *window)
            return float(search.maps[0][0].scores[cell])

        with watching(self.head) as seen:
            full, words = score(query), query.split()
        losses = tuple(
            (word, full - score(" ".join(words[:index] + words[index + 1 :])))
            for index, word in enumerate(words[:EXPLAINED_WORDS] if len(words) > 1 else [])
        )
        return Explanation(seen.of_cell(*cell), losses, "score lost without it")

    def corpus(self, videos: Sequence[Footage]) -> Corpus:
        if self._corpus is None or self._corpus.videos != videos:
            self._corpus = None  # So that its blocks can make way.
            self._corpus = Corpus(videos, self._blocks)
        return self._corpus

    def search(self, query: str | np.ndarray, videos: Sequence[Footage]) -> Search:
        if isinstance(query, str):
            probes = [self._probe(text) for text in (query, *phrases_in_order(query))]
        else:
            probes = [Probe.of_picture(torch.from_numpy(query).float())]
        return Search(self.head, self.corpus(videos), probes)

    def _threshold(self, query: str | np.ndarray, shots: int) -> float:
        if isinstance(query, str):
            return threshold_for(shots, self.head.found_thresholds.numpy())
        cosine = threshold_for(shots, PICTURE_THRESHOLDS) + PICTURE_MARGIN
        return PICTURE_GAIN * cosine + PICTURE_OFFSET


def _calibrated(
    similarity: ArrayLike, threshold: float, unit: float = SIMILARITY_UNIT
) -> NDArray[np.float32]:
    """Map to 0 to 1. One half is where `found` turns true."""
    excess = np.asarray(similarity, np.float32) - threshold
    return (1 + np.tanh(excess / unit)) / 2
