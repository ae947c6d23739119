"""The field's measures of ranked moments: R@n, mIoU and mAP, in percent; and those of scores."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ranet_core.ranking import temporal_iou

Spans = Sequence[tuple[float, float]]

RANKS, THRESHOLDS = (1, 5), (0.3, 0.5, 0.7)
MAP_RANKS = 10
MAP_THRESHOLDS = [percent / 100 for percent in range(50, 100, 5)]


def query_scores(ranked: Spans, truth: Spans, ties_hit: bool = False) -> dict[str, float]:
    """Score one query's moments, best first. Each counts against the true span it overlaps best.

    R@n needs an IoU above the threshold, or with `ties_hit` at least equal to it, as in
    QVHighlights. mAP is that benchmark's, and so always counts ties.
    """
    ious = temporal_iou(np.reshape(ranked[:MAP_RANKS], (-1, 1, 2)), truth)
    best = ious.max(axis=1)
    reaches = np.greater_equal if ties_hit else np.greater
    scores = {f"R{n}@{m}": reaches(best[:n], m).any() for n in RANKS for m in THRESHOLDS}
    precisions = [_average_precision(ious, threshold) for threshold in MAP_THRESHOLDS]
    shares = {**scores, "mIoU": best[:1].sum(), "mAP": np.mean(precisions)}
    return {name: 100 * float(share) for name, share in shares.items()}


def true_seconds(spans: ArrayLike, truth: ArrayLike) -> NDArray[np.float64]:
    """Return how much of each span is true."""
    spans, truth = np.reshape(spans, (-1, 1, 2)), np.reshape(truth, (-1, 2))
    return np.diff(spans.clip(truth[:, :1], truth[:, 1:]))[..., 0].sum(axis=1)


def shows(spans: ArrayLike, truth: ArrayLike) -> NDArray[np.bool_]:
    """Tell which spans show what was asked: for a second or more, or for half of their length."""
    lengths = np.diff(np.reshape(spans, (-1, 2)))[:, 0]
    return true_seconds(spans, truth) >= np.minimum(1, lengths / 2)


def covered_f1(answers: Sequence[tuple[Spans, Spans]]) -> float:
    """Return the F1 of the seconds that are covered, given each query's matches and its truth."""
    right = sum(true_seconds(spans, truth).sum() for spans, truth in answers)
    return float(2 * right / sum(b - a for answer in answers for own in answer for a, b in own))


def auroc(present: ArrayLike, absent: ArrayLike) -> float:
    """Return how often a present query's score is above an absent one's. Ties count half."""
    return float(np.sign(np.subtract.outer(present, absent)).mean() + 1) / 2


def calibration_error(scores: ArrayLike, are_true: ArrayLike, bins: int = 10) -> float:
    """Return the mean gap between the scores and the share that are true, in bins of score."""
    scores = np.asarray(scores, np.float64)
    places = np.minimum(scores * bins, bins - 1).astype(int)
    return float(np.abs(np.bincount(places, scores - np.asarray(are_true))).sum() / len(scores))


def mean_scores(queries: Sequence[dict[str, float]]) -> dict[str, float]:
    return {name: float(np.mean([query[name] for query in queries])) for name in queries[0]}


def _average_precision(ious: NDArray[np.float64], threshold: float) -> float:
    """ious: (rank, true span). A true span can be claimed once."""
    free, hits = np.ones(ious.shape[1], bool), np.zeros(len(ious), bool)
    for rank, row in enumerate(ious):
        claim = np.where(free, row, -1).argmax()
        if free[claim] and row[claim] >= threshold:
            free[claim], hits[rank] = False, True
    precision = hits.cumsum() / np.arange(1, len(hits) + 1)
    return float(np.maximum.accumulate(precision[::-1])[::-1][hits].sum() / len(free))
