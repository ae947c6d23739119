"""What a frame's numbers mean as colours, where its tags are missing or FFmpeg cannot say."""

import av
import cv2
import numpy as np
from av.video.reformatter import ColorPrimaries, ColorRange
from numpy.typing import NDArray

from feature_extractors.video.hdr import HDR_TRANSFERS

# Matrices, as ITU-T H.273 numbers them.
RGB, BT709, UNSPECIFIED, BT601, YCGCO, BT2020, ICTCP = 0, 1, 2, 6, 8, 9, 14
FFMPEG_MATRICES = {BT709, 4, 5, BT601, 7, BT2020}
"""Those that FFmpeg's scaler converts. It refuses a frame with any other."""
OWN_MATRICES = {
    YCGCO: np.array([[1, -1, 1], [1, 1, 0], [1, -1, -1]]),
    ICTCP: np.array([[1, 0.008609, 0.11103], [1, -0.008609, -0.11103], [1, 0.560031, -0.320627]]),
}
"""ICtCp's gives the signals of the eye's three cones, and not red, green and blue."""
BT2020_CONSTANT_LUMINANCE = 10
BACKGROUND = 128
"""What is clear is laid over grey, on which both white and black titles show."""


def settle_tags(coded: av.VideoFrame) -> None:
    """Give a frame the matrix that a player would use: its own, the nearest, or its size's."""
    is_wide = coded.color_primaries == ColorPrimaries.BT2020
    is_hdr = coded.color_trc in HDR_TRANSFERS
    if coded.format.is_rgb or coded.format.has_palette:
        coded.colorspace = RGB
    elif coded.colorspace in {*FFMPEG_MATRICES, YCGCO} or (coded.colorspace == ICTCP and is_hdr):
        return
    elif is_wide or is_hdr or coded.colorspace in {BT2020_CONSTANT_LUMINANCE, ICTCP}:
        coded.colorspace = BT2020
    else:
        coded.colorspace = BT709 if is_hd(coded.width, coded.height) else BT601


def is_hd(width: int, height: int) -> bool:
    return width >= 1280 or height > 576


def through_own_matrix(planes: NDArray[np.uint16], coded: av.VideoFrame) -> NDArray[np.uint16]:
    """Convert (height, width, 3) in 16 bits, as a frame with one of `OWN_MATRICES` holds it."""
    is_full = coded.color_range == ColorRange.JPEG
    black, scale = (0, [1, 1, 1]) if is_full else (16, [255 / 219, 255 / 224, 255 / 224])
    matrix = OWN_MATRICES[coded.colorspace] * scale
    offset = -matrix @ (256 * np.array([black, 128, 128]))
    return cv2.transform(planes, np.column_stack([matrix, offset])).astype(np.uint16, copy=False)


def over_background(picture: NDArray[np.uint8], alpha: NDArray[np.uint8]) -> NDArray[np.uint8]:
    weight = alpha.astype(np.float32) / 255
    laid = cv2.blendLinear(picture, np.full_like(picture, BACKGROUND), weight, 1 - weight)
    return laid.astype(np.uint8, copy=False)
