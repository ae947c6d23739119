"""Covering a video of any length with overlapping windows, and where its snippets meet."""

import numpy as np
from numpy.typing import NDArray

from ranet_core.records import Snippets

WINDOW_SNIPPETS, STRIDE_SNIPPETS = 64, 48


def window_ranges(snippets: int) -> NDArray[np.int64]:
    """Return (window, 2): half-open ranges. The last one is moved back to end with the video."""
    length = min(WINDOW_SNIPPETS, snippets)
    firsts = [*range(0, snippets - length, STRIDE_SNIPPETS), snippets - length]
    return np.add.outer(firsts, [0, length])


def nearest_window(bounds: NDArray[np.float64], start_seconds: float, end_seconds: float) -> int:
    """Return the row of (window, 2) whose start and end are nearest to these."""
    return int(np.square(bounds - (start_seconds, end_seconds)).sum(axis=1).argmin())


def snippet_edges(snippets: Snippets) -> NDArray[np.float64]:
    """Return (snippet + 1,): a snippet begins at the last cut before it, or else halfway."""
    return _edges(snippets, np.fmax)


def snippet_ends(snippets: Snippets) -> NDArray[np.float64]:
    """Return (snippet,): a snippet ends at the first cut after it, or else halfway.

    That is before the next begins if a brief shot, or a dip to black, lies between them.
    """
    return _edges(snippets, np.fmin)[1:]


def _edges(snippets: Snippets, choose: np.ufunc) -> NDArray[np.float64]:
    times, cuts = snippets.times_seconds, np.full(len(snippets.times_seconds) + 1, np.nan)
    choose.at(cuts, np.searchsorted(times, snippets.cuts_seconds - 1e-6), snippets.cuts_seconds)
    inner = np.where(np.isnan(cuts[1:-1]), (times[:-1] + times[1:]) / 2, cuts[1:-1])
    return np.hstack([snippets.start_seconds, inner, snippets.end_seconds])
