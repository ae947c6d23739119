"""One query over any number of videos: similarity shortlists windows, and the head scores them.

The caller holds the features, and hands over those of each batch of windows.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import groupby

import numpy as np
import torch
from numpy.typing import NDArray

from ranet_core.head.network import EvidenceHead
from ranet_core.head.scoring import SHORTFALL_UNITS, Probe, score_windows
from ranet_core.ranking import best_spans
from ranet_core.records import ScoreMap, Snippets, Span
from ranet_core.windows import (
    CLIP_SNIPPETS,
    Scale,
    nearest_window,
    scales,
    snippet_edges,
    window_bounds,
)

NMS_THRESHOLD = 0.0
"""No two moments overlap, so each result is new footage."""
BATCH_WINDOWS = 4
EXTRA_WINDOWS, EXTRA_SHARE = (11, 123), 1 / 32
"""Beyond one for each moment, up to this share of the windows is scored, within these limits."""
BORDER_CLIPS = 4
SIDE_DISCOUNT = 1 / 12
"""A match at the side of a window is seldom framed best by it, so it promises less, by this
many cosine units."""

WINDOW = np.dtype(
    [
        *((name, np.int64) for name in ("video", "scale", "start", "run")),
        *((name, np.int64, 2) for name in ("middle", "whole")),
    ]
)
"""A window's scale and first clip; the length of the runs of snippets that it is judged by; and
the ranges of their first snippets, for the part that it frames best and for all of it."""


@lru_cache(1024)
def _windows_of(snippets: int) -> NDArray[np.void]:
    """Return the windows of a video, as `WINDOW`s, finest first."""
    return np.concatenate([_windows_at(*pair) for pair in enumerate(scales(snippets))])


def _windows_at(index: int, scale: Scale) -> NDArray[np.void]:
    starts, size = scale.window_starts, scale.clip_snippets
    middles = starts + scale.window_clips // 2
    borders = np.hstack([0, (middles[:-1] + middles[1:]) // 2, scale.clips]) * size
    # A coarser window offers only long spans, so it needs a long run of high similarity. A moment
    # that peaks just beyond a window's part may still be framed best by that window.
    run, spare = min(scale.shortest_clips * size, scale.snippets), BORDER_CLIPS * size
    windows = np.zeros(len(starts), WINDOW)
    windows["scale"], windows["start"], windows["run"] = index, starts, run
    for name, first, after in (
        ("middle", borders[:-1] - spare - run // 2, borders[1:] + spare - run // 2),
        ("whole", starts * size, (starts + scale.window_clips) * size - run + 1),
    ):
        last = scale.snippets - run
        windows[name] = np.stack([first.clip(0, last), after.clip(1, last + 1)], axis=1)
    return windows


class WindowTable:
    """Every window of some videos, given the number of snippets in each. Both go by their index."""

    def __init__(self, lengths: Sequence[int]) -> None:
        self.firsts = np.cumsum([0, *lengths])
        """(video + 1,): where each video's snippets begin among them all."""
        tables = [_windows_of(length).view(np.int64) for length in lengths]
        self.windows = np.concatenate(tables).view(WINDOW)
        counts = [table.nbytes // WINDOW.itemsize for table in tables]
        self.windows["video"] = np.repeat(np.arange(len(lengths)), counts)

    def videos_of(self, windows: Sequence[int]) -> set[int]:
        return set(self.windows["video"][list(windows)].tolist())

    def nearest(self, video: int, snippets: Snippets, span: Span) -> int:
        """Return the window of one video that frames a span best."""
        first = int(np.searchsorted(self.windows["video"], video))
        return first + nearest_window(window_bounds(snippets), *span)

    def promise(self, similarity: NDArray[np.float32], cosine_unit: float) -> NDArray[np.float64]:
        """Return (window,): the best mean similarity of a run of snippets in each."""
        windows, found = self.windows, np.zeros(len(self.windows))
        sums = np.append(0, similarity.cumsum(dtype=np.float64))
        for index in range(len(CLIP_SNIPPETS)):
            is_own = windows["scale"] == index
            if len(own := windows[is_own]):
                run, firsts = own["run"][0], self.firsts[own["video"], None]
                means = np.append(sums[run:] - sums[:-run], 0)
                middle, whole = (
                    np.maximum.reduceat(means, (own[name] + firsts).ravel())[::2] / run
                    for name in ("middle", "whole")
                )
                found[is_own] = np.maximum(middle, whole - SIDE_DISCOUNT * cosine_unit)
        return found


class Search:
    """The score maps of one query, as far as they have been worked out.

    probes: a sentence, then its phrases if it has any. products: each probe's vector times every
    snippet of the table's videos.
    """

    def __init__(
        self,
        head: EvidenceHead,
        table: WindowTable,
        probes: Sequence[Probe],
        products: Sequence[NDArray[np.float32]],
    ) -> None:
        self._head, self._table, self._probes = head, table, probes
        similarities = [own + probe.offset for own, probe in zip(products, probes, strict=True)]
        self._similarity = similarities[0]
        self.bests = [float(similarity.max()) for similarity in similarities]
        self.maps: dict[int, list[ScoreMap]] = defaultdict(list)
        self._scored: set[int] = set()

    def similarity(self, video: int) -> NDArray[np.float32]:
        return self._similarity[slice(*self._table.firsts[video : video + 2])]

    def shortlist(self, top: int) -> Iterator[list[int]]:
        """Yield batches of windows in order of promise, until no other is likely to hold a top
        moment. Pass each to `score` before taking the next."""
        unit = float(self._head.banks.cosine_unit)
        promise = self._table.promise(self._similarity, unit)
        extra = int(np.clip(EXTRA_SHARE * len(promise), *EXTRA_WINDOWS))
        order = np.argsort(-promise, kind="stable")[: top + extra]
        ceilings = np.exp((promise[order] - self.bests[0]) / (SHORTFALL_UNITS * unit))
        tops: dict[int, list[float]] = {}
        for at in range(0, len(order), BATCH_WINDOWS):
            scores = sorted((score for own in tops.values() for score in own), reverse=True)
            if len(scores) >= top and ceilings[at] < scores[top - 1]:
                return
            yield (batch := order[at : at + BATCH_WINDOWS].tolist())
            for video in self._table.videos_of(batch):
                spans = best_spans({video: self.maps[video]}, NMS_THRESHOLD, top)
                tops[video] = [span.score for span in spans]

    def score(self, windows: Sequence[int], videos: Mapping[int, Snippets]) -> None:
        """Add the maps of some windows, given the features of the videos that they lie in."""
        new = [window for window in windows if window not in self._scored]
        self._scored.update(new)
        places = sorted(map(self._place, new), key=lambda place: place[1].window_clips)
        for _, alike in groupby(places, lambda place: place[1].window_clips):
            self._score_together(list(alike), videos)

    def _place(self, window: int) -> tuple[int, Scale, int]:
        video, scale, start, *_ = self._table.windows[window].tolist()
        return video, scales(len(self.similarity(video)))[scale], start

    def _score_together(
        self, places: Sequence[tuple[int, Scale, int]], videos: Mapping[int, Snippets]
    ) -> None:
        clips = [scale.pooled(videos[video].vectors, at) for video, scale, at in places]
        is_finest = torch.tensor([scale.clip_snippets == 1 for _, scale, _ in places])
        maps = score_windows(
            self._head, torch.from_numpy(np.stack(clips)), is_finest, self._probes, self.bests
        )
        for (video, scale, start), scores in zip(places, maps, strict=True):
            scores[~scale.answerable(start)] = np.nan
            edges = snippet_edges(videos[video])[scale.edges(start)]
            self.maps[video].append(ScoreMap(scores, edges))
