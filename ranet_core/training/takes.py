"""Labelled footage, as the default head's training takes it apart and puts it together."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ranet_core.records import Snippets, Span
from ranet_core.windows import snippet_edges

Vectors = NDArray[np.float32]

SHORTEST_SPAN_SECONDS = 0.3


@dataclass(frozen=True, slots=True, eq=False)
class EncodedQuery:
    """A query's vector, with every span of one video that shows it."""

    video: Snippets
    vector: Vectors
    windows: Sequence[Span]
    is_action: bool = False
    """It happens and is over, unlike a scene or a thing, which may stay for any time."""


@dataclass(frozen=True, slots=True, eq=False)
class Take:
    """Some seconds of footage, real or made, and the spans of it that show a query."""

    frames: Vectors
    edges: NDArray[np.float64]
    """(second + 1,), from 0."""
    spans: NDArray[np.float64]
    """(span, 2)"""

    @staticmethod
    def of(video: Snippets, windows: Sequence[Span] = ()) -> "Take":
        spans = np.reshape(np.array(windows, np.float64), (-1, 2))
        return Take(np.asarray(video.vectors, np.float32), snippet_edges(video), spans)

    @staticmethod
    def even(frames: Vectors, spans: Sequence[Span], random: np.random.Generator) -> "Take":
        """Give frames a second each, give or take what real edges move by."""
        edges = np.arange(len(frames) + 1.0)
        edges[1:-1] += random.normal(0, random.uniform(0.05, 0.35), len(frames) - 1).clip(
            -0.45, 0.45
        )
        return Take(frames, edges, np.reshape(np.array(spans, np.float64), (-1, 2)))

    @staticmethod
    def join(takes: Sequence["Take"]) -> "Take":
        starts = np.cumsum([0, *(take.edges[-1] for take in takes)])
        placed = list(zip(takes, starts, strict=False))
        return Take(
            np.concatenate([take.frames for take in takes]),
            np.hstack([0, *(take.edges[1:] + start for take, start in placed)]),
            np.concatenate([take.spans + start for take, start in placed]),
        )

    def __len__(self) -> int:
        return len(self.frames)

    def part(self, first: int, count: int) -> "Take":
        edges = self.edges[first : first + count + 1]
        spans = self.spans.clip(edges[0], edges[-1]) - edges[0]
        kept = spans[spans[:, 1] - spans[:, 0] > SHORTEST_SPAN_SECONDS]
        return Take(self.frames[first : first + count], edges - edges[0], kept)

    def around(self, count: int, random: np.random.Generator) -> "Take":
        """Return so many seconds, among them an instant of a true span if there is one."""
        at = random.uniform(
            *(random.choice(self.spans) if len(self.spans) else self.edges[[0, -1]])
        )
        held = int(np.searchsorted(self.edges[1:-1], at, "right"))
        last = len(self) - count
        return self.part(int(random.integers(max(0, held - count + 1), min(held, last) + 1)), count)


Sample = tuple[Take, Vectors]
"""A window and its query."""


def unit(vectors: NDArray[np.floating]) -> Vectors:
    return (vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)).astype(np.float32)
