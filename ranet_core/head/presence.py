"""Deciding whether a query is in the footage at all, from its best similarity.

More footage holds more chance resemblances, so the bar rises with the number of shots searched.
"""

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

from ranet_core.head.splices import SHOT_COSINE, CaptionedClips

SHOT_COUNTS = (2, 8, 32, 128, 512, 2048)
MISSED_SHARES = (0.15, 0.15, 0.12, 0.08, 0.05, 0.04)
"""Of the training captions, at each count. They fit their own clips more loosely than searches
do, and find a match among other clips more often."""
PICTURE_THRESHOLDS = (0.72, 0.76, 0.80, 0.84, 0.87, 0.90)
"""Cosines between pictures, from `calibrate_pictures`."""
PICTURE_RIVAL_SHARE = 0.1
PICTURE_MARGIN = 0.02
"""With tokens merged, unrelated pictures are this much more alike than in the training clips."""
PICTURE_UNIT = 0.06
"""A clear difference in cosine between pictures."""


def count_shots(vectors: NDArray[np.floating]) -> int:
    pieces = (piece.float() for piece in torch.from_numpy(vectors).split(1024))
    return 1 + sum(int((torch.linalg.vecdot(p[1:], p[:-1]) < SHOT_COSINE).sum()) for p in pieces)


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


def calibrate_pictures(clips: CaptionedClips, seed: int) -> list[float]:
    """Return a threshold for each of `SHOT_COUNTS`: the cosine that other clips' frames reach for
    only a set share of pictures."""
    pictures = clips.frames[[(first + after) // 2 for first, after in clips.rows]]
    best = np.stack([(clips.frames[a:b] @ pictures.T).max(axis=0) for a, b in clips.rows])
    np.fill_diagonal(best, -1)
    others = np.random.default_rng(seed).permuted(best, axis=0)
    shots_per_clip = count_shots(clips.frames) / len(clips.rows)
    rivals = (others[: max(1, round(n / shots_per_clip))].max(axis=0) for n in SHOT_COUNTS)
    return [float(np.quantile(rival, 1 - PICTURE_RIVAL_SHARE)) for rival in rivals]


def threshold_for(shots: int, thresholds: ArrayLike) -> float:
    return float(np.interp(np.log(shots), np.log(SHOT_COUNTS), np.asarray(thresholds)))
