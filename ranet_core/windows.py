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
    """A video's snippets as clips of one length, and the windows over them."""

    snippets: int
    clip_snippets: int
    shortest_clips: int
    """Shorter spans are left to the finer scale, which always holds them whole in some window."""

    @property
    def clips(self) -> int:
        return -(-self.snippets // self.clip_snippets)

    @property
    def window_clips(self) -> int:
        return min(WINDOW_CLIPS, self.clips)

    @property
    def window_starts(self) -> NDArray[np.int64]:
        """The first clip of each window. The last one is moved back to end with the video."""
        last = self.clips - self.window_clips
        return np.array([*range(0, last, STRIDE_CLIPS), last], dtype=np.int64)

    def edges(self, window_start: int) -> NDArray[np.int64]:
        """Return (clip + 1,): the snippets at which one window's clips begin and end."""
        clips = window_start + np.arange(self.window_clips + 1)
        return np.minimum(clips * self.clip_snippets, self.snippets)

    def pooled(self, vectors: NDArray[np.floating], window_start: int) -> NDArray[np.float32]:
        """Return (clip, feature): the mean of each clip's snippets, for one window."""
        edges = self.edges(window_start)
        rows = vectors[edges[0] : edges[-1]].astype(np.float32)
        if self.clip_snippets == 1:
            return rows
        sums = np.add.reduceat(rows, edges[:-1] - edges[0])
        return np.divide(sums, np.diff(edges)[:, None], dtype=np.float32)

    def answerable(self, window_start: int) -> NDArray[np.bool_]:
        """Return (start_clip, end_clip): the spans that one window may offer as moments."""
        index = np.arange(self.window_clips)
        allowed = index - index[:, None] + 1 >= self.shortest_clips
        # A span near a side may go on beyond it, so it is left to the window that frames it better.
        middles = (index[:, None] + index + 1) / 2
        if window_start > 0:
            allowed &= (index[:, None] >= MARGIN_CLIPS) | (middles >= STRIDE_CLIPS / 2)
            allowed[0, :] = False
        if window_start + self.window_clips < self.clips:
            is_clear = index < WINDOW_CLIPS - MARGIN_CLIPS
            allowed &= is_clear | (middles <= WINDOW_CLIPS - STRIDE_CLIPS / 2)
            allowed[:, -1] = False
        return allowed


def nearest_window(bounds: NDArray[np.float64], start_seconds: float, end_seconds: float) -> int:
    """Return the row of (window, 2) whose start and end are nearest to these."""
    return int(np.square(bounds - (start_seconds, end_seconds)).sum(axis=1).argmin())


def snippet_edges(snippets: Snippets) -> NDArray[np.float64]:
    """Return (snippet + 1,): two snippets meet at the cut between them, or else halfway."""
    times = snippets.times_seconds
    edges = np.hstack([snippets.start_seconds, (times[:-1] + times[1:]) / 2, snippets.end_seconds])
    after = np.searchsorted(times, snippets.cuts_seconds - 1e-6)
    inside = (after > 0) & (after < len(times))
    edges[after[inside]] = snippets.cuts_seconds[inside]
    return edges


def scales(snippets: int) -> list[Scale]:
    """Return the scales that a video needs: coarser ones until a single window holds it all."""
    found: list[Scale] = []
    for finer, size in zip((0, *CLIP_SNIPPETS), CLIP_SNIPPETS, strict=False):
        found.append(Scale(snippets, size, max(1, STRIDE_CLIPS * finer // size)))
        if found[-1].clips <= WINDOW_CLIPS:
            break
    return found


def window_bounds(snippets: Snippets) -> NDArray[np.float64]:
    """Return (window, 2): the start and end of each of a video's windows, in seconds."""
    edges = snippet_edges(snippets)
    firsts = (
        np.add.outer(scale.window_starts, [0, scale.window_clips]) * scale.clip_snippets
        for scale in scales(len(edges) - 1)
    )
    return edges[np.concatenate(list(firsts)).clip(max=len(edges) - 1)]
