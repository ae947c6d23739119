"""Deciding whether a query is in the footage at all, from its best similarity.

More footage holds more chance resemblances, so the bar rises with the number of shots searched.
"""

import numpy as np
from numpy.typing import NDArray

from ranet_core.head.splices import SHOT_COSINE, CaptionedClips

SHOT_COUNTS = (2, 8, 32, 128, 512, 2048)
MISSED_SHARES = (0.15, 0.15, 0.12, 0.08, 0.05, 0.04)
"""Of the training captions, at each count. They fit their own clips more loosely than searches
do, and find a match among other clips more often."""


def count_shots(vectors: NDArray[np.float32]) -> int:
    return 1 + int((np.einsum("ij,ij->i", vectors[1:], vectors[:-1]) < SHOT_COSINE).sum())


def calibrate(clips: CaptionedClips, seed: int) -> list[float]:
    """Return a threshold for each of `SHOT_COUNTS`: hide every caption's clip among others, and
    take the similarity that all but a set share of them still reach."""
    captions = clips.captions.reshape(-1, clips.captions.shape[-1])
    best = np.stack(
        [(clips.frames[first:after] @ captions.T).max(axis=0) for first, after in clips.rows]
    )
    columns = np.arange(len(captions))
    own = best[columns // clips.captions.shape[1], columns]
    others = np.random.default_rng(seed).permuted(best, axis=0)
    shots_per_clip = count_shots(clips.frames) / len(clips.rows)
    rivals = (
        others[: round(count / shots_per_clip)].max(axis=0, initial=-1) for count in SHOT_COUNTS
    )
    pairs = zip(rivals, MISSED_SHARES, strict=True)
    return [float(np.quantile(np.maximum(own, rival), share)) for rival, share in pairs]


def threshold_for(shots: int, thresholds: NDArray[np.float32]) -> float:
    return float(np.interp(np.log(shots), np.log(SHOT_COUNTS), thresholds))
