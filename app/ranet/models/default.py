"""The default model's ranker: a text encoder in the video's own space, and an evidence head."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
import torch

from feature_extractors.encoders import Encoder
from feature_extractors.extractor import PictureEncoder
from feature_extractors.video import Picture
from feature_extractors.video.thumbnails import correlation_with
from ranet.models.model import Answer, Place, Query
from ranet.results import Explanation, VideoScores
from ranet.store.corpus import BlockCache, Corpus
from ranet.store.features import Footage
from ranet_core.head.chance import CLIP_PICTURES
from ranet_core.head.network import EvidenceHead
from ranet_core.head.phrases import phrases_in_order
from ranet_core.head.search import Search
from ranet_core.head.wording import as_caption
from ranet_core.network.attention import watching
from ranet_core.records import MATCH_SCORE, ScoreMap, Span
from ranet_core.windows import nearest_window, window_ranges
from ranet_resources import DEFAULT_HEAD, PICTURE_HEAD

EXPLAINED_WORDS = 20
MAPPED_MOMENTS = 1000
"""Only so many of the best get a score map unasked, since each takes 16 kB."""
RECOGNISED_AMONG, RECOGNISED_COSINE, SAME_FRAME_CORRELATION = 128, 0.72, 0.9
TOO_LONG = "The model reads about 50 words; the rest of this query was left out."


class DefaultRanker:
    """Compares a query with every second, and runs the head on the windows that promise most."""

    def __init__(self, head_file: Path, encoder: Encoder, cache_folder: Path) -> None:
        assert encoder.load_text
        self._encoder, self._cache_folder = encoder, cache_folder
        self.text = encoder.load_text(encoder.weights, cache_folder)
        self._vector = lru_cache(256)(self._encode)
        self.head = EvidenceHead.load(head_file, DEFAULT_HEAD)
        self._blocks = BlockCache()
        self._corpus: Corpus | None = None

    def answer(
        self, query: Query, videos: Sequence[Footage], top: int | None, around: Place | None = None
    ) -> Answer:
        if not isinstance(query, str) and query.ndim > 1:
            query = self._recognised(query, videos)
        search = self.search(query, videos)
        mapped: dict[int, list[Span]] = defaultdict(list)
        windows: dict[int, list[int]] = {}
        if around:
            windows[around[0]] = [_look_around(search, *around)]
        spans = search.best(top)
        for span in spans[:MAPPED_MOMENTS]:
            mapped[span.video].append(span.span)
        for video, (first,) in windows.items():
            own = search.scored[video]
            held = own.moments_in(first, first + len(own.windows[first].shown))
            mapped[video] += [own.span(m).span for m in held if own.span(m).score >= MATCH_SCORE]
        ceiling = spans[-1].score if top and spans else 0.99 * MATCH_SCORE
        scores = {}
        for video in sorted({*(span.video for span in spans), *windows}):
            own = search.scored[video]
            maps = tuple(own.maps(mapped[video], windows.get(video, ())))
            relevance = own.relevance(search.rough_scores(video).clip(max=ceiling))
            scores[video] = VideoScores(maps, own.window_bounds(), own.times_seconds, relevance)
        notes = (TOO_LONG,) if isinstance(query, str) and self.text.is_too_long(query) else ()
        return Answer(spans, scores, notes)

    def fit(self, query: str, videos: Sequence[Footage], places: Sequence[Place]) -> list[float]:
        search = self.search(query, videos, CLIP_PICTURES * len(places))
        search.look_at(places)
        return [search.scored[video].score_over(span) for video, span in places]

    def explain(
        self, query: str, video: Footage, shown: ScoreMap, cell: tuple[int, int]
    ) -> Explanation:
        def score(sentence: str) -> float:
            search = self.search(sentence, [video])
            search.look_at([(0, span := shown.span(*cell).span)])
            return search.scored[0].score_over(span)

        full, words = score(query), query.split()
        losses = tuple(
            (word, full - score(" ".join(words[:index] + words[index + 1 :])))
            for index, word in enumerate(words[:EXPLAINED_WORDS] if len(words) > 1 else [])
        )
        attention = self._attention(query, video, shown, cell)
        return Explanation(attention, losses, "score lost without it")

    def corpus(self, videos: Sequence[Footage]) -> Corpus:
        if self._corpus is None or self._corpus.videos != videos:
            self._corpus = None  # So that its blocks can make way.
            self._corpus = Corpus(videos, self._blocks)
        return self._corpus

    def search(
        self, query: str | np.ndarray, videos: Sequence[Footage], pictures: float | None = None
    ) -> Search:
        if isinstance(query, str):
            head = self.head
            vectors = torch.stack([*map(self._vector, (query, *phrases_in_order(query)))])
        else:
            head, vectors = self._picture_head, torch.from_numpy(query).float()[None]
        return Search(head, self.corpus(videos), vectors, pictures)

    def _encode(self, sentence: str) -> torch.Tensor:
        vector = self.text.encode([caption := as_caption(sentence)])[0]
        if caption != sentence and self.head.lens.asks_for_blanks(vector, bar=0.5):
            return self.text.encode([sentence])[0]  # The added words could hide such a request.
        return vector

    def _attention(
        self, query: str, video: Footage, shown: ScoreMap, cell: tuple[int, int]
    ) -> np.ndarray | None:
        """Spread the weights on a window's clips over their seconds. An overview has none."""
        search = self.search(query, [video])
        own = search.video(0)
        window = nearest_window(bounds := own.window_bounds(), *shown.bounds)
        with watching(self.head) as seen:
            search.score([window])
        (scored,) = own.windows.values()
        if tuple(bounds[window]) != shown.bounds or len(scored.shown) != len(shown.scores):
            return None
        lengths = np.diff(scored.borders)
        weights = seen.of_cell(*np.repeat(np.arange(len(lengths)), lengths)[list(cell)])
        return None if weights is None else np.repeat(weights / lengths, lengths, axis=1)

    @cached_property
    def _picture_head(self) -> EvidenceHead:
        return EvidenceHead.load(PICTURE_HEAD)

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
        closest = closest[similarity[closest] >= RECOGNISED_COSINE]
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


def _look_around(search: Search, video: int, span: Span) -> int:
    """Score the window that frames a span best, and return its first second."""
    own = search.video(video)
    window = nearest_window(bounds := own.window_bounds(), *span)
    search.look_at([(video, tuple(bounds[window]))])
    return int(window_ranges(len(own.times_seconds))[window, 0])
