"""Showing HDR pictures as ordinary ones.

FFmpeg's own conversion takes seconds to set up, and it pales and shifts strong colours.
"""

from functools import cache

import cv2
import numpy as np
from av.video.reformatter import ColorTrc
from numpy.typing import NDArray

HDR_TRANSFERS = (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67)
LEVELS = np.linspace(0, 1, 65536)
BRIGHTEST = 6
"""Light is counted in multiples of ordinary white, which ITU-R BT.2408 puts at 203 nits."""
KNEE = 0.5
BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]]
)


def to_standard_range(signal: NDArray[np.uint16], transfer: int) -> NDArray[np.uint8]:
    """Map (height, width, 3) in BT.2020, as PQ or HLG, to BT.709."""
    light = cv2.transform(_light_table(transfer).take(signal), BT2020_TO_BT709)
    return _display_table().take(light.astype(np.uint16, copy=False))


@cache
def _light_table(transfer: int) -> NDArray[np.uint16]:
    if transfer == ColorTrc.SMPTE2084:
        root = LEVELS ** (1 / 78.84375)
        share = np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)
        light = share ** (1 / 0.1593017578125) * 10_000 / 203
    else:
        bright = (np.exp((LEVELS - 0.55991073) / 0.17883277) + 0.28466892) / 12
        light = np.where(LEVELS <= 0.5, LEVELS**2 / 3, bright) / 0.265
    return (65535 * np.minimum(light / BRIGHTEST, 1)).round().astype(np.uint16)


@cache
def _display_table() -> NDArray[np.uint8]:
    """Leave all below the knee as it is, and squeeze the highlights into what remains."""
    light = BRIGHTEST * LEVELS
    excess = np.maximum(light - KNEE, 0) / (1 - KNEE)
    shown = np.minimum(light, KNEE) + (1 - KNEE) * excess / (1 + excess)
    return (255 * (shown / shown[-1]) ** (1 / 2.2)).round().astype(np.uint8)
