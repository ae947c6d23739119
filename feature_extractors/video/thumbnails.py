"""Tiny grey pictures, which tell apart frames whose features are all but the same."""

from itertools import product

import cv2
import numpy as np
from numpy.typing import NDArray

from feature_extractors.video.frame import Picture

WIDTH, HEIGHT = 32, 24
SMALLEST_SHARE = 0.7
"""A crop is recognised if it keeps this much of each side."""


def thumbnail(picture: Picture) -> Picture:
    return _grey(picture, WIDTH, HEIGHT).astype(np.uint8)


def correlation_with(picture: Picture, thumbnails: Picture) -> NDArray[np.float32]:
    """Return, for each of (thumbnail, height, width), how well a crop of it fits the picture."""
    small = cv2.resize(picture, (4 * WIDTH, 4 * HEIGHT), interpolation=cv2.INTER_AREA)
    column, best = thumbnails.reshape(-1, WIDTH), np.zeros(len(thumbnails), np.float32)
    for width, height in product(
        *(range(round(SMALLEST_SHARE * n), n + 1) for n in (WIDTH, HEIGHT))
    ):
        if np.ptp(pattern := _grey(small, width, height)):  # A flat one would fit everything.
            fits = cv2.matchTemplate(column, pattern, cv2.TM_CCOEFF_NORMED).max(axis=1)
            # Leave out the places that lie across two thumbnails.
            tops = np.pad(fits, (0, height - 1)).reshape(-1, HEIGHT)[:, : HEIGHT - height + 1]
            best = np.maximum(best, tops.max(axis=1))
    return best


def _grey(picture: np.ndarray, width: int, height: int) -> np.ndarray:
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    return cv2.resize(grey, (width, height), interpolation=cv2.INTER_AREA)
