"""One query over any number of videos: similarity shortlists windows, and the head scores them."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import groupby, islice, repeat, takewhile
from typing import Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ranet_core.head.blanks import FADE_SECONDS, find_blanks
from ranet_core.head.chance import SIMILAR, chance, count_pictures
from ranet_core.head.joining import Piece
from ranet_core.head.network import EvidenceHead
from ranet_core.head.scoring import score_windows
from ranet_core.head.video import ScoredVideo
from ranet_core.records import ScoredSpan, Snippets, Span
from ranet_core.windows import WINDOW_SNIPPETS, window_ranges

FIRST_BATCH, LARGEST_BATCH, TOGETHER = 8, 256, 32
"""Windows. Each batch is as large as all those before it, and the network takes part of one."""
EXTRA_WINDOWS = 123
"""The most that are scored beyond one for each moment, unless every match is wanted."""
NEAR_MATCH_LOGIT = -1.5
"""The search for every match goes on as long as a batch holds a moment this good."""

_ranges = lru_cache(1024)(window_ranges)


class WindowTable:
    """Every window of some videos, given the number of snippets in each. Both go by their index."""

    def __init__(self, lengths: Sequence[int]) -> None:
        ranges = [_ranges(length) for length in lengths]
        self.firsts = np.cumsum([0, *lengths])
        """(video + 1,): where each video's snippets begin among them all."""
        self.first_windows = np.cumsum([0, *map(len, ranges)])
        self.videos = np.repeat(np.arange(len(lengths)), np.diff(self.first_windows))
        self.ranges = np.concatenate(ranges)
        """(window, 2): snippets of the window's own video."""

    def overlapping(self, video: int, first: int, after: int) -> range:
        own = self.ranges[slice(*self.first_windows[video : video + 2])]
        ends = np.searchsorted(own[:, 1], first, "right"), np.searchsorted(own[:, 0], after)
        return range(*(self.first_windows[video] + ends))

    def maxima(self, values: NDArray[np.float32]) -> NDArray[np.float32]:
        """Map (snippet,) to (window,)."""
        bounds = self.ranges + self.firsts[self.videos, None]
        return np.maximum.reduceat(np.append(values, np.float32(0)), bounds.ravel())[::2]


class Videos(Protocol):
    """What is searched."""

    table: WindowTable
    pictures: float
    """See `chance.count_pictures`."""

    def snippets(self, video: int) -> Snippets: ...

    def products(self, vector: Tensor) -> NDArray[np.float32]:
        """Return (snippet,), for all the videos in turn."""


class OneVideo:
    """The simplest `Videos`."""

    def __init__(self, snippets: Snippets) -> None:
        self.table, self._snippets = WindowTable([len(snippets.vectors)]), snippets
        self.pictures = count_pictures(snippets.vectors)

    def snippets(self, video: int) -> Snippets:
        return self._snippets

    def products(self, vector: Tensor) -> NDArray[np.float32]:
        return np.asarray(self._snippets.vectors, np.float32) @ vector.numpy()


class Search:
    """The moments of one query, as far as they have been worked out.

    vectors: a sentence or a picture, and then any phrases.
    pictures: how much is searched, if not all of the videos.
    """

    def __init__(
        self, head: EvidenceHead, videos: Videos, vectors: Tensor, pictures: float | None = None
    ) -> None:
        self._head, self._videos, self._table = head, videos, videos.table
        self._queries = head.lens(vectors)
        self._wants_blanks = head.lens.asks_for_blanks(vectors[0])
        self._pictures = pictures or videos.pictures
        self._similarity = videos.products(self._queries[0])
        self.scored: dict[int, ScoredVideo] = {}
        self._done: set[int] = set()

    def best(self, top: int | None) -> list[ScoredSpan]:
        """Return the best moments, each of them whole; or with None, every match.

        Windows are scored in order of their best similarity, until a batch adds nothing.
        """
        order = np.argsort(-self._table.maxima(self._similarity), kind="stable").tolist()
        waiting = (window for window in order if window not in self._done)
        budget, count = top + EXTRA_WINDOWS if top else len(order), 0
        while batch := [
            *islice(waiting, min(max(count, FIRST_BATCH), LARGEST_BATCH, budget - count))
        ]:
            reached, count = self.score(batch), count + len(batch)
            if top is None:
                bar = NEAR_MATCH_LOGIT if count > 4 * FIRST_BATCH else -np.inf
            else:
                # One long match must not use up the windows in which others would be found.
                while self._complete(ranked := self._ranked(top), WINDOW_SNIPPETS):
                    pass
                bar = ranked[-1][1].logit if len(ranked) == top else -np.inf
            if reached < bar:
                break
        while self._complete(ranked := self._ranked(top)):
            pass
        return [self.scored[video].span(moment, video) for video, moment in ranked]

    def look_at(self, places: Iterable[tuple[int, Span]]) -> None:
        """Score the windows over some spans of the videos, and complete the moments in them."""
        rows = [(video, self.video(video).rows_over(span)) for video, span in places]
        self.score(w for video, own in rows for w in self._table.overlapping(video, *own))
        while self._complete([(v, m) for v, own in rows for m in self.scored[v].moments_in(*own)]):
            pass

    def score(self, windows: Iterable[int]) -> float:
        """Score those that are new, and return the logit of the best piece in them."""
        new = sorted(set(windows) - self._done, key=lambda window: (self._length(window), window))
        self._done.update(new)
        reached = -np.inf
        for _, alike in groupby(new, self._length):
            own = list(alike)
            for at in range(0, len(own), TOGETHER):
                reached = max(reached, self._score_together(own[at : at + TOGETHER]))
        return reached

    def video(self, video: int, snippets: Snippets | None = None) -> ScoredVideo:
        if video not in self.scored:
            self.scored[video] = ScoredVideo(snippets or self._videos.snippets(video))
        return self.scored[video]

    def rough_scores(self, video: int) -> NDArray[np.float32]:
        """Return (second,): an estimate from similarity alone."""
        own = torch.from_numpy(self._similarity[slice(*self._table.firsts[video : video + 2])])
        return chance(
            self._head.calibration.roughly(self._pictures, own / self._head.banks.cosine_unit)
        )

    def _length(self, window: int) -> int:
        first, after = self._table.ranges[window].tolist()
        return after - first

    def _ranked(self, top: int | None) -> list[tuple[int, Piece]]:
        each_video = (zip(repeat(v), own.moments) for v, own in sorted(self.scored.items()))
        ranked = heapq.merge(*each_video, key=lambda each: -each[1].logit)
        return list(islice(ranked, top) if top else takewhile(lambda m: m[1].logit >= 0, ranked))

    def _complete(self, moments: Sequence[tuple[int, Piece]], shortest: int = 1) -> bool:
        """Score the windows into which some moments may go on. Tell whether there were any."""
        wanted: set[int] = set()
        for video, (_, first, after, *_) in moments:
            if after - first < shortest:
                continue
            if not self._done.issuperset(self._table.overlapping(video, first - 1, after + 1)):
                reach = after - first if after - first > WINDOW_SNIPPETS else 1
                wanted.update(self._table.overlapping(video, first - reach, after + reach))
        self.score(wanted)
        return bool(wanted)

    def _score_together(self, windows: Sequence[int]) -> float:
        ranges: dict[int, list[list[int]]] = defaultdict(list)
        for window in windows:
            ranges[int(self._table.videos[window])].append(self._table.ranges[window].tolist())
        clips, lengths, blanks, places = [], [], [], []
        for number, own in ranges.items():
            video = self.video(number, snippets := self._videos.snippets(number))
            for first, after in own:
                clips.append(torch.from_numpy(snippets.vectors[first:after]))
                lengths.append(np.diff(video.edges[first : after + 1]).astype(np.float32))
                blanks.append(self._blanks(snippets, first, after))
                places.append((video, first))
        scored = score_windows(
            self._head,
            torch.stack([rows.float() for rows in clips]),
            torch.from_numpy(np.stack(lengths)),
            torch.from_numpy(np.stack(blanks)),
            self._queries,
        )
        facts = torch.from_numpy(np.concatenate([each.facts for each in scored]))
        alone = facts @ self._head.calibration.weights
        logits = self._head.calibration.among(self._pictures, alone, facts[:, SIMILAR]).tolist()
        verdicts = zip(logits, (alone >= 0).tolist(), strict=True)
        for (video, first), each in zip(places, scored, strict=True):
            spans, similarities = (each.pieces + first).tolist(), each.similarities.tolist()
            rows = zip(spans, similarities, verdicts, strict=False)
            video.add(first, each, [Piece(x, a, b, joins, s) for (a, b), s, (x, joins) in rows])
        return max(logits, default=-np.inf)

    def _blanks(self, snippets: Snippets, first: int, after: int) -> NDArray[np.bool_]:
        if self._wants_blanks or snippets.thumbnails is None:
            return np.zeros(after - first, bool)
        before = min(first, FADE_SECONDS)
        around = snippets.thumbnails[first - before : after + FADE_SECONDS]
        return find_blanks(around)[before:][: after - first]
