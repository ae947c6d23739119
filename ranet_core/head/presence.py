"""Deciding whether a query is in the footage at all, from its best similarity.

More footage holds more chance resemblances, so the bar rises with the number of shots searched.
"""

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

SHOT_COSINE = 0.8
"""Neighbouring frames less alike than this belong to different shots."""
SHOT_COUNTS = (2, 8, 32, 128, 512, 2048)
PICTURE_THRESHOLDS = (0.72, 0.76, 0.80, 0.84, 0.87, 0.90)
"""Cosines between pictures, from `calibrate_pictures`."""
PICTURE_MARGIN = 0.02
"""With tokens merged, unrelated pictures are this much more alike than in the training clips."""
PICTURE_UNIT = 0.06
"""A clear difference in cosine between pictures."""


def count_shots(vectors: NDArray[np.floating]) -> int:
    pieces = (piece.float() for piece in torch.from_numpy(vectors).split(1024))
    return 1 + sum(int((torch.linalg.vecdot(p[1:], p[:-1]) < SHOT_COSINE).sum()) for p in pieces)


def threshold_for(shots: int, thresholds: ArrayLike) -> float:
    return float(np.interp(np.log(shots), np.log(SHOT_COUNTS), np.asarray(thresholds)))
