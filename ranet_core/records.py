"""Plain records that pass between the extractors, the network and the product."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Span = tuple[float, float]
"""A start and an end in seconds. The end is not included."""
MATCH_SCORE = 0.5
"""A moment with this score or more is a match: it more likely shows what was asked than not."""


@dataclass(frozen=True, slots=True)
class ScoredSpan:
    """A half-open span of one video, with a score from 0 to 1."""

    start_seconds: float
    end_seconds: float
    score: float
    video: int = 0
    """Which of the videos that were ranked together it lies in."""

    @property
    def span(self) -> Span:
        return self.start_seconds, self.end_seconds


@dataclass(frozen=True, slots=True, eq=False)
class Snippets:
    """The features of one unbroken stretch of a video."""

    start_seconds: float
    end_seconds: float
    times_seconds: NDArray[np.float64]
    """(snippet,), rising: the instant that each row describes."""
    vectors: NDArray[np.floating]
    """(snippet, feature)"""
    cuts_seconds: NDArray[np.float64]
    """(cut,), rising: the first frames of new shots, and the middles of gradual changes."""
    thumbnails: NDArray[np.uint8] | None = None
    """(snippet, height, width), in grey, from an extractor that can be searched by example."""

    def __post_init__(self) -> None:
        if self.vectors.ndim != 2 or self.times_seconds.shape != self.vectors.shape[:1]:
            raise ValueError(f"{self.times_seconds.shape} times for {self.vectors.shape} vectors")

    def rows_over(self, start_seconds: float, end_seconds: float) -> slice:
        """Return the rows within a span, or else the one nearest to it."""
        first, after = np.searchsorted(self.times_seconds, (start_seconds, end_seconds)).tolist()
        if first < after:
            return slice(first, after)
        nearest = int(np.abs(self.times_seconds - (start_seconds + end_seconds) / 2).argmin())
        return slice(nearest, nearest + 1)

    def copy(self) -> "Snippets":
        """Take the rows out of a mapped file, which stays open as long as they are in use."""
        return Snippets.join([self])

    def mean_over(self, start_seconds: float, end_seconds: float) -> NDArray[np.float32]:
        return self.vectors[self.rows_over(start_seconds, end_seconds)].mean(0, np.float32)

    @staticmethod
    def spread(vectors: NDArray[np.floating], duration_seconds: float) -> "Snippets":
        """Space rows that came without times evenly over a video."""
        times = (np.arange(len(vectors), dtype=np.float64) + 0.5) * duration_seconds / len(vectors)
        return Snippets(0, duration_seconds, times, vectors, np.zeros(0))

    @staticmethod
    def join(parts: Sequence["Snippets"]) -> "Snippets":
        """Join stretches that follow one another."""
        thumbnails = [part.thumbnails for part in parts if part.thumbnails is not None]
        return Snippets(
            parts[0].start_seconds,
            parts[-1].end_seconds,
            np.concatenate([part.times_seconds for part in parts]),
            np.concatenate([part.vectors for part in parts]),
            np.concatenate([part.cuts_seconds for part in parts]),
            np.concatenate(thumbnails) if len(thumbnails) == len(parts) else None,
        )


@dataclass(frozen=True, slots=True, eq=False)
class ScoreMap:
    """RaNet's scores for every candidate in one window of a video."""

    scores: NDArray[np.float32]
    """(start_clip, end_clip), from 0 to 1, NaN where not scored. The end clip is included."""
    edges_seconds: NDArray[np.float64]
    """(clip + 1,), rising: clip i runs from edge i to edge i + 1."""
    early_ends_seconds: NDArray[np.float64] | None = None
    """(clip,): where each clip ends, if some end before the next begins, as at a dip to black."""

    def __post_init__(self) -> None:
        if self.scores.shape != (len(self.edges_seconds) - 1,) * 2:
            raise ValueError(f"{self.scores.shape} scores for {len(self.edges_seconds)} edges")

    @property
    def start_seconds(self) -> float:
        return float(self.edges_seconds[0])

    @property
    def end_seconds(self) -> float:
        return float(self.edges_seconds[-1])

    @property
    def bounds(self) -> tuple[float, float]:
        return self.start_seconds, self.end_seconds

    @property
    def _ends(self) -> NDArray[np.float64]:
        early = self.early_ends_seconds
        return self.edges_seconds[1:] if early is None else early

    def span(self, start_clip: int, end_clip: int) -> ScoredSpan:
        """Return the candidate in one cell."""
        return ScoredSpan(
            float(self.edges_seconds[start_clip]),
            float(self._ends[end_clip]),
            float(self.scores[start_clip, end_clip]),
        )

    def candidates(self) -> tuple[NDArray[np.float64], NDArray[np.float32]]:
        """Return the scored spans, (candidate, 2) in seconds, and their scores."""
        starts, ends = np.nonzero(~np.isnan(self.scores))
        spans = np.stack([self.edges_seconds[starts], self._ends[ends]], axis=1)
        return spans, self.scores[starts, ends]

    def cell(self, start_seconds: float, end_seconds: float) -> tuple[int, int] | None:
        """Return the cell that scores exactly this span, if this map has one."""
        first = np.flatnonzero(self.edges_seconds[:-1] == start_seconds)
        last = np.flatnonzero(self._ends == end_seconds)
        if len(first) and len(last) and not np.isnan(self.scores[first[0], last[0]]):
            return int(first[0]), int(last[0])
        return None
