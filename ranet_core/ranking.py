"""From score maps to ranked moments: temporal IoU and non-maximum suppression."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ranet_core.records import ScoredSpan, ScoreMap


def temporal_iou(first: ArrayLike, second: ArrayLike) -> NDArray[np.float64]:
    """Return the intersection over union of spans shaped (..., 2), which broadcast."""
    a, b = np.asarray(first, dtype=np.float64), np.asarray(second, dtype=np.float64)
    overlap = np.minimum(a[..., 1], b[..., 1]) - np.maximum(a[..., 0], b[..., 0])
    hull = np.maximum(a[..., 1], b[..., 1]) - np.minimum(a[..., 0], b[..., 0])
    return np.maximum(overlap, 0) / np.maximum(hull, 1e-12)


def non_maximum_suppression(
    spans: NDArray[np.float64], scores: NDArray[np.float32], threshold: float, top: int | None
) -> list[int]:
    """Return the indices of up to `top` spans, best first.

    spans: (span, 2). A span is dropped when its IoU with a better, kept one exceeds `threshold`.
    """
    remaining = np.argsort(-scores, kind="stable")
    kept: list[int] = []
    while len(remaining) and len(kept) != top:
        best, rest = remaining[0], remaining[1:]
        kept.append(int(best))
        remaining = rest[temporal_iou(spans[rest], spans[best]) <= threshold]
    return kept


def best_spans(
    maps: Mapping[int, Sequence[ScoreMap]], nms_threshold: float, top: int | None, least: float = 0
) -> list[ScoredSpan]:
    """Rank the candidates of some videos' windows together. `maps` has each video's, by number.

    Those that score under `least` are left out.
    """
    found = []
    for video, own in maps.items():
        spans, scores = map(np.concatenate, zip(*(m.candidates() for m in own), strict=True))
        spans, scores = spans[scores >= least], scores[scores >= least]
        found += [
            ScoredSpan(float(spans[at, 0]), float(spans[at, 1]), float(scores[at]), video)
            for at in non_maximum_suppression(spans, scores, nms_threshold, top)
        ]
    return sorted(found, key=lambda span: -span.score)[:top]
