"""Covering a video of any length with overlapping windows of clips, at several scales."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ranet_core.records import Snippets

WINDOW_CLIPS = 64
STRIDE_CLIPS = WINDOW_CLIPS // 2
MARGIN_CLIPS = 8
CLIP_SNIPPETS = (1, 4, 16)


@dataclass(frozen=True, slots=True, eq=False)
class Scale:
    """A whole video as clips of one length, and the windows over them."""

    vectors: NDArray[np.float32]
    """(clip, feature): the mean of each clip's snippets."""
    edges_seconds: NDArray[np.float64]
    """(clip + 1,)"""
    window_starts: NDArray[np.int64]
    window_clips: int
    clip_snippets: int
    shortest_clips: int
    """Shorter spans are left to the finer scale, which always holds them whole in some window."""

    def answerable(self, window_start: int) -> NDArray[np.bool_]:
        """Return (start_clip, end_clip): the spans that one window may offer as moments."""
        index = np.arange(self.window_clips)
        allowed = index - index[:, None] + 1 >= self.shortest_clips
        # A span near a side may go on beyond it, so it is left to the window that frames it better.
        middles = (index[:, None] + index + 1) / 2
        if window_start > 0:
            allowed &= (index[:, None] >= MARGIN_CLIPS) | (middles >= STRIDE_CLIPS / 2)
            allowed[0, :] = False
        if window_start + self.window_clips < len(self.vectors):
            is_clear = index < WINDOW_CLIPS - MARGIN_CLIPS
            allowed &= is_clear | (middles <= WINDOW_CLIPS - STRIDE_CLIPS / 2)
            allowed[:, -1] = False
        return allowed


def window_starts(clips: int) -> NDArray[np.int64]:
    """Return the first clip of each window. The last one is moved back to end with the video."""
    last = max(0, clips - WINDOW_CLIPS)
    return np.array([*range(0, last, STRIDE_CLIPS), last], dtype=np.int64)


def nearest_window(bounds: NDArray[np.float64], start_seconds: float, end_seconds: float) -> int:
    """Return the row of (window, 2) whose start and end are nearest to these."""
    return int(np.square(bounds - (start_seconds, end_seconds)).sum(axis=1).argmin())


def snippet_edges(snippets: Snippets) -> NDArray[np.float64]:
    """Return (snippet + 1,): two snippets meet at the cut between them, or else halfway."""
    times = snippets.times_seconds
    edges = np.array([snippets.start_seconds, *(times[:-1] + times[1:]) / 2, snippets.end_seconds])
    after = np.searchsorted(times, snippets.cuts_seconds - 1e-6)
    inside = (after > 0) & (after < len(times))
    edges[after[inside]] = snippets.cuts_seconds[inside]
    return edges


def scales(snippets: Snippets) -> list[Scale]:
    """Return the scales that a video needs: coarser ones until a single window holds it all."""
    edges = snippet_edges(snippets)
    found: list[Scale] = []
    for finer, size in zip((0, *CLIP_SNIPPETS), CLIP_SNIPPETS, strict=False):
        firsts = np.arange(0, len(snippets.vectors), size)
        counts = np.diff(firsts, append=len(snippets.vectors)).astype(np.float32)
        sums = np.add.reduceat(snippets.vectors.astype(np.float32), firsts)
        found.append(
            Scale(
                np.divide(sums, counts[:, None], dtype=np.float32),
                np.append(edges[firsts], edges[-1]),
                window_starts(len(firsts)),
                min(WINDOW_CLIPS, len(firsts)),
                size,
                max(1, STRIDE_CLIPS * finer // size),
            )
        )
        if len(firsts) <= WINDOW_CLIPS:
            break
    return found
