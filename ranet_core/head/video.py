"""What one query's search has worked out about one video: its moments, its curve and its maps."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ranet_core.head.chance import chance
from ranet_core.head.joining import Piece, join_pieces
from ranet_core.head.scoring import ScoredWindow
from ranet_core.records import ScoredSpan, ScoreMap, Snippets, Span
from ranet_core.windows import snippet_edges, snippet_ends, window_ranges

OVERVIEW_CLIPS, OVERVIEW_MARGIN = 40, 10
"""A moment that no window holds gets a map with so many clips in it, and on each side of it."""


class ScoredVideo:
    """The one source of every score, so that the list, the timeline and the maps agree."""

    def __init__(self, snippets: Snippets) -> None:
        self.edges, self._ends = snippet_edges(snippets), snippet_ends(snippets)
        self.times_seconds = snippets.times_seconds
        self.windows: dict[int, ScoredWindow] = {}
        """By their first second."""
        self._pieces: list[Piece] = []

    def add(self, first: int, window: ScoredWindow, pieces: Iterable[Piece]) -> None:
        self.windows[first] = window
        self._pieces += pieces
        for name in ("moments", "_owners"):
            vars(self).pop(name, None)

    @cached_property
    def moments(self) -> list[Piece]:
        """Best first."""
        return join_pieces(self._pieces, len(self._ends))

    @cached_property
    def _owners(self) -> NDArray[np.int64]:
        """(second,): the index of the moment that holds each, or -1."""
        owners = np.full(len(self._ends), -1)
        for index, (_, first, after, *_) in enumerate(self.moments):
            owners[first:after] = index
        return owners

    def moments_in(self, first: int, after: int) -> list[Piece]:
        return [self.moments[at] for at in np.unique(self._owners[first:after]) if at >= 0]

    def rows_over(self, span: Span) -> tuple[int, int]:
        """Return the range of the seconds that a span touches, which is never empty."""
        first = np.searchsorted(self._ends[:-1], span[0], "right")
        return int(first), max(int(first) + 1, int(np.searchsorted(self.edges[:-1], span[1])))

    def span(self, moment: Piece, video: int = 0) -> ScoredSpan:
        start, end = self.edges[moment.first], self._ends[moment.after - 1]
        return ScoredSpan(float(start), float(end), float(chance(moment.logit)), video)

    def score_over(self, span: Span) -> float:
        """Return the score of the best moment that a span touches."""
        return max((self.span(m).score for m in self.moments_in(*self.rows_over(span))), default=0)

    def window_bounds(self) -> NDArray[np.float64]:
        """Return (window, 2): the start and end of every window, scored or not, in seconds."""
        return self.edges[window_ranges(len(self._ends))]

    def relevance(self, rough: NDArray[np.float32]) -> NDArray[np.float32]:
        """Return (second,). Within a moment, it rises to that moment's score.

        Where no window was scored, it is `rough`.
        """
        shown = np.full(len(self._ends), np.nan, np.float32)
        for first, window in self.windows.items():
            own = shown[first : first + len(window.shown)]
            np.fmax(own, window.shown, out=own)
        relevance = np.fmin(rough, shown)
        owners, peaks = self._owners[is_held := self._owners >= 0], np.zeros(len(self.moments))
        np.maximum.at(peaks, owners, shown[is_held])
        scores = chance([moment.logit for moment in self.moments])
        relevance[is_held] = scores[owners] * (shown[is_held] / peaks[owners])
        return relevance

    def maps(self, spans: Sequence[Span], windows: Sequence[int] = ()) -> Iterator[ScoreMap]:
        """Yield a map with a cell for each of some moments, and those of some scored windows."""
        ranges, wanted = window_ranges(len(self._ends)), set(windows)
        for first, after in dict.fromkeys(map(self.rows_over, spans)):
            if len(holding := ranges[(ranges[:, 0] <= first) & (after <= ranges[:, 1])]):
                wanted.add(int(holding[np.abs(holding.sum(axis=1) - first - after).argmin(), 0]))
            else:
                step = -(-(after - first) // OVERVIEW_CLIPS)
                margin = step * np.arange(OVERVIEW_MARGIN + 1)
                borders = np.r_[first - margin, first:after:step, after + margin]
                yield self._map(np.unique(borders.clip(0, len(self._ends))))
        for first in sorted(wanted):
            window = self.windows[first]
            yield self._map(first + np.arange(len(window.shown) + 1), window)

    def _map(self, borders: NDArray[np.int64], window: ScoredWindow | None = None) -> ScoreMap:
        """A moment's own cell has its score. Another cell has a share of the score of the moment
        at its middle, for how much of it the cell holds and how well RaNet thinks that it fits."""
        low, high = borders[0], borders[-1]
        starts, ends = np.triu_indices(len(borders) - 1)
        firsts, afters = borders[starts], borders[ends + 1]
        present, owners = np.unique(self._owners[low:high], return_inverse=True)
        known = np.array(
            [self.moments[at][:3] if at >= 0 else (-np.inf, low, high) for at in present]
        )
        owners = owners[(firsts + afters - 1) // 2 - low]
        own_firsts, own_afters = known[:, 1:].astype(int).clip(low, high)[owners].T
        overlaps = np.minimum(afters, own_afters) - np.maximum(firsts, own_firsts)
        shares = overlaps / (np.maximum(afters, own_afters) - np.minimum(firsts, own_firsts))
        if window:
            clips = np.repeat(np.arange(len(window.fits)), np.diff(window.borders))
            own_fits = window.fits[clips[own_firsts - low], clips[own_afters - 1 - low]]
            fits = (window.fits[clips[starts], clips[ends]] + 1e-9) / (own_fits + 1e-9)
            shares = np.sqrt(shares * fits.clip(max=1))
        scores = np.full((len(borders) - 1,) * 2, np.nan, np.float32)
        scores[starts, ends] = chance(known[:, 0])[owners] * shares
        return ScoreMap(scores, self.edges[borders], self._ends[borders[1:] - 1])
