"""The default model's ranker: a text encoder in the video's own space, and an evidence head."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

from feature_extractors.encoders import Encoder
from feature_extractors.extractor import PictureEncoder
from feature_extractors.video import Picture
from feature_extractors.video.thumbnails import correlation_with
from ranet.models.model import Answer, Place, Query
from ranet.results import Explanation, VideoScores
from ranet.store.corpus import BlockCache, Corpus
from ranet.store.features import Footage
from ranet_core.head.network import EvidenceHead
from ranet_core.head.phrases import phrases_in_order
from ranet_core.head.presence import PICTURE_MARGIN, PICTURE_THRESHOLDS, PICTURE_UNIT, threshold_for
from ranet_core.head.scoring import PICTURE_GAIN, PICTURE_OFFSET, Probe
from ranet_core.head.search import NMS_THRESHOLD, Search
from ranet_core.network.attention import watching
from ranet_core.ranking import best_spans
from ranet_core.records import Span
from ranet_core.windows import window_bounds

EXPLAINED_WORDS = 20
RECOGNISED_AMONG, SAME_FRAME_CORRELATION = 128, 0.9
TOO_LONG = "The model reads about 50 words; the rest of this query was left out."


class DefaultRanker:
    """Compares a query with every second, and runs the head on the windows that promise most."""

    def __init__(self, head_file: Path, encoder: Encoder, cache_folder: Path) -> None:
        assert encoder.load_text
        self._encoder, self._cache_folder = encoder, cache_folder
        self.text = encoder.load_text(encoder.weights, cache_folder)
        self._probe = lru_cache(256)(lambda sentence: Probe(self.text.encode([sentence])[0]))
        self.head = EvidenceHead.load(head_file)
        self._blocks = BlockCache()
        self._corpus: Corpus | None = None

    def answer(
        self, query: Query, videos: Sequence[Footage], top: int, around: Place | None = None
    ) -> Answer:
        if not isinstance(query, str) and query.ndim > 1:
            query = self._recognised(query, videos)
        corpus, search = self.corpus(videos), self.search(query, videos)
        for windows in search.shortlist(top):
            search.score(windows, {v: corpus.snippets(v) for v in corpus.table.videos_of(windows)})
        if around:
            _score_around(search, corpus, *around)
        threshold, unit = self._scale(query, corpus.shots)
        scores = {
            video: VideoScores(
                tuple(maps),
                window_bounds(snippets := corpus.snippets(video)),
                snippets.times_seconds,
                _calibrated(search.similarity(video), threshold, unit),
            )
            for video, maps in search.maps.items()
        }
        notes = (TOO_LONG,) if isinstance(query, str) and self.text.is_too_long(query) else ()
        match = float(_calibrated(search.bests[0], threshold, unit))
        return Answer(best_spans(search.maps, NMS_THRESHOLD, top), scores, match, notes)

    def fit(self, query: str, videos: Sequence[Footage], places: Sequence[Place]) -> list[float]:
        corpus, search = self.corpus(videos), self.search(query, videos)
        peaks = [
            search.similarity(v)[corpus.snippets(v).rows_over(*span)].max() for v, span in places
        ]
        return _calibrated(peaks, *self._scale(query, len(places))).tolist()

    def explain(
        self, query: str, video: Footage, window: Span, cell: tuple[int, int]
    ) -> Explanation:
        def score(sentence: str) -> float:
            search = self.search(sentence, [video])
            _score_around(search, self.corpus([video]), 0, window)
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
        corpus = self.corpus(videos)
        return Search(self.head, corpus.table, probes, [corpus.products(p.vector) for p in probes])

    @cached_property
    def _pictures(self) -> PictureEncoder:
        extractor = self._encoder.load_video(self._encoder.weights, self._cache_folder)
        assert isinstance(extractor, PictureEncoder)
        return extractor

    def _recognised(self, picture: Picture, videos: Sequence[Footage]) -> np.ndarray:
        """Return a picture's vector, or that of the indexed frame of which it is a crop."""
        corpus, vector = self.corpus(videos), self._pictures.embed(picture)
        similarity = corpus.products(torch.from_numpy(vector))
        count = min(RECOGNISED_AMONG, len(similarity))
        closest = np.argpartition(similarity, -count)[-count:]
        closest = closest[similarity[closest] >= min(PICTURE_THRESHOLDS)]
        owners = np.searchsorted(corpus.table.firsts, closest, "right") - 1
        thumbnails, vectors = [], []
        for video in np.unique(owners):
            stored, rows = (
                videos[video].load(),
                closest[owners == video] - corpus.table.firsts[video],
            )
            if stored.thumbnails is not None:
                thumbnails += list(stored.thumbnails[rows])
                vectors += list(stored.vectors[rows])
        if not thumbnails:
            return vector
        fits = correlation_with(picture, np.stack(thumbnails))
        return vectors[fits.argmax()] if fits.max() >= SAME_FRAME_CORRELATION else vector

    def _scale(self, query: str | np.ndarray, shots: int) -> tuple[float, float]:
        """Return the similarity from which a query counts as found, and a clear step in it."""
        if isinstance(query, str):
            threshold = threshold_for(shots, self.head.found_thresholds.numpy())
            return threshold, float(self.head.banks.cosine_unit)
        cosine = threshold_for(shots, PICTURE_THRESHOLDS) + PICTURE_MARGIN
        return PICTURE_GAIN * cosine + PICTURE_OFFSET, PICTURE_GAIN * PICTURE_UNIT


def _score_around(search: Search, corpus: Corpus, video: int, span: Span) -> None:
    snippets = corpus.snippets(video)
    search.score([corpus.table.nearest(video, snippets, span)], {video: snippets})


def _calibrated(similarity: ArrayLike, threshold: float, unit: float) -> NDArray[np.float32]:
    """Map to 0 to 1. One half is where `found` turns true."""
    excess = np.asarray(similarity, np.float32) - threshold
    return (1 + np.tanh(excess / unit)) / 2
