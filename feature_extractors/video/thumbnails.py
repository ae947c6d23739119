"""Tiny grey pictures, which tell apart frames whose features are all but the same."""

from itertools import product

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from feature_extractors.video.frame import Picture

WIDTH, HEIGHT = 32, 24
SMALLEST_SHARE = 0.7
"""A crop is recognised if it keeps this much of each side."""


def thumbnail(picture: Picture) -> Picture:
    return _grey(picture, WIDTH, HEIGHT).astype(np.uint8)


def correlation_with(picture: Picture, thumbnails: Picture) -> NDArray[np.float32]:
    """Return, for each of (thumbnail, height, width), how well a crop of it fits the picture."""
    stack, best = thumbnails.astype(np.float32), np.zeros(len(thumbnails), np.float32)
    stack -= stack.mean(axis=(1, 2), keepdims=True)
    small = cv2.resize(picture, (4 * WIDTH, 4 * HEIGHT), interpolation=cv2.INTER_AREA)
    for width, height in product(
        *(range(round(SMALLEST_SHARE * n), n + 1) for n in (WIDTH, HEIGHT))
    ):
        pattern = _grey(small, width, height).astype(np.float32).ravel()
        pattern -= pattern.mean()
        crops = sliding_window_view(stack, (height, width), axis=(1, 2))
        crops = crops.reshape(len(stack), -1, len(pattern))
        spreads = np.einsum("ijk,ijk->ij", crops, crops) - crops.sum(axis=2) ** 2 / len(pattern)
        fits = np.einsum("ijk,k->ij", crops, pattern) / np.sqrt(
            np.maximum(spreads * (pattern @ pattern), 1)
        )
        best = np.maximum(best, fits.max(axis=1))
    return best


def _grey(picture: np.ndarray, width: int, height: int) -> np.ndarray:
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    return cv2.resize(grey, (width, height), interpolation=cv2.INTER_AREA)
