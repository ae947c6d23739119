"""Showing HDR pictures as ordinary ones.

FFmpeg's `tonemap` needs `zscale`, which PyAV's wheels lack. Its scaler's own conversion takes
seconds to set up, and pales and shifts strong colours.
"""

from functools import cache

import cv2
import numpy as np
from av.video.reformatter import ColorPrimaries, ColorTrc
from numpy.typing import NDArray

HDR_TRANSFERS = (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67)
LEVELS = np.linspace(0, 1, 65536)
KNEE = 0.5
"""Light is counted in multiples of ordinary white, which ITU-R BT.2408 puts at 203 nits."""
WHITE = 0.958
"""What six times ordinary white is squeezed to, which is shown as the brightest there is."""
FROM_BT2020 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]]
)
FROM_P3 = np.array([[1.2249, -0.2249, 0], [-0.0421, 1.0421, 0], [-0.0196, -0.0786, 1.0983]])
FROM_CONES = FROM_BT2020 @ np.linalg.inv(
    np.array([[1688, 2146, 262], [683, 2951, 462], [99, 309, 3688]]) / 4096
)
FROM_PRIMARIES: dict[int, np.ndarray] = {
    ColorPrimaries.BT709: np.eye(3),
    ColorPrimaries.SMPTE432: FROM_P3,
}
ROWS = 64
"""A strip this high stays in the processor's cache."""


def to_standard_range(
    signal: NDArray[np.uint16], transfer: int, to_bt709: np.ndarray
) -> NDArray[np.uint8]:
    """Map (height, width, 3), as PQ or HLG, to BT.709.

    All below the knee stays as it is. Above it, a pixel's three channels are dimmed alike, which
    keeps its hue.
    """
    shown = np.empty(signal.shape, np.uint8)
    for top in range(0, len(signal), ROWS):
        light = cv2.transform(cv2.LUT(signal[top : top + ROWS], _light_table(transfer)), to_bt709)
        peak = np.maximum(np.maximum(light[..., 0], light[..., 1]), np.maximum(light[..., 2], KNEE))
        squeezed = np.minimum(1 - (1 - KNEE) ** 2 / (peak + 1 - 2 * KNEE), WHITE)
        gain = cv2.cvtColor(squeezed / peak, cv2.COLOR_GRAY2RGB)
        levels = cv2.multiply(light, gain, scale=65535 / WHITE, dtype=cv2.CV_16U)
        shown[top : top + ROWS] = cv2.LUT(levels, _display_table())
    return shown


@cache
def _light_table(transfer: int) -> NDArray[np.float32]:
    if transfer == ColorTrc.SMPTE2084:
        root = LEVELS ** (1 / 78.84375)
        share = np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)
        light = share ** (1 / 0.1593017578125) * 10_000 / 203
    else:
        bright = (np.exp((LEVELS - 0.55991073) / 0.17883277) + 0.28466892) / 12
        light = np.where(LEVELS <= 0.5, LEVELS**2 / 3, bright) / 0.265
    return light.astype(np.float32)


@cache
def _display_table() -> NDArray[np.uint8]:
    return (255 * LEVELS ** (1 / 2.2)).round().astype(np.uint8)
