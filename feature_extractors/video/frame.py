"""A decoded frame, and turning it into an upright picture."""

import threading
from collections import defaultdict
from dataclasses import dataclass

import av
import numpy as np
from av.video.reformatter import Colorspace, Interpolation, VideoReformatter
from numpy.typing import NDArray

from feature_extractors.video import colour, hdr
from feature_extractors.video.filters import FrameFilter

Picture = NDArray[np.uint8]
"""(height, width, 3) in RGB, or (height, width) in grey."""

# Without the last two, colours are rounded coarsely enough to change a picture's features.
PRECISE = Interpolation.BILINEAR | Interpolation.FULL_CHR_H_INT | Interpolation.ACCURATE_RND
SMALL_PIXELS = 512


class _Scalers(threading.local):
    """Setting up a scaler costs more than using it, so each thread keeps one per pixel format."""

    def __init__(self) -> None:
        self.by_format: dict[str, VideoReformatter] = defaultdict(VideoReformatter)
        self.fields = FrameFilter()


_SCALERS = _Scalers()


@dataclass(frozen=True, slots=True)
class Frame:
    """A frame that has been decoded but not yet converted, which is the costly part."""

    time_seconds: float
    duration_seconds: float
    """As the file states it. In a variable-rate file the next frame may come later."""
    coded: av.VideoFrame
    pixel_aspect: float
    is_mirrored: bool = False
    has_alpha: bool = False

    @property
    def size(self) -> tuple[int, int]:
        """The width and height in pixels, as displayed."""
        return self._turned((round(self.coded.width * self.pixel_aspect), self.coded.height))

    @property
    def is_hdr(self) -> bool:
        return self.coded.color_trc in hdr.HDR_TRANSFERS

    @property
    def is_ordinary(self) -> bool:
        """Whether FFmpeg's scaler alone gives its colours."""
        return not (self.is_hdr or self.has_alpha or self.coded.colorspace in colour.OWN_MATRICES)

    @property
    def quarter_turns(self) -> int:
        """How often it is turned anticlockwise to be upright."""
        return round(self.coded.rotation / 90) % 4

    def rgb(self, size: tuple[int, int] | None = None, is_precise: bool = False) -> Picture:
        """Return the upright picture, stretched to (width, height) if that is given."""
        # The precise flags cost little when shrinking a lot, and several times more otherwise.
        is_small = size is not None and max(size) <= SMALL_PIXELS
        flags = PRECISE if is_small or is_precise else Interpolation.BILINEAR
        size = size or self.size
        if self.is_hdr:
            is_cones = self.coded.colorspace == colour.ICTCP
            primaries = hdr.FROM_PRIMARIES.get(self.coded.color_primaries, hdr.FROM_BT2020)
            to_bt709 = hdr.FROM_CONES if is_cones else primaries
            picture = hdr.to_standard_range(self.signal(size), self.coded.color_trc, to_bt709)
        elif self.coded.colorspace in colour.OWN_MATRICES:
            picture = (self.signal(size) >> 8).astype(np.uint8)
        else:
            picture = self._convert(size, "rgb24", flags)
        if self.has_alpha:
            return colour.over_background(picture, self._convert(size, "rgba", flags)[..., 3])
        return picture

    def signal(self, size: tuple[int, int]) -> NDArray[np.uint16]:
        """Return the upright picture in 16 bits, with no tone mapping."""
        # At 16 bits, FFmpeg gets full chroma wrong.
        flags = Interpolation.BILINEAR | Interpolation.ACCURATE_RND
        if self.coded.colorspace in colour.OWN_MATRICES:
            return colour.through_own_matrix(self._convert(size, "yuv444p16le", flags), self.coded)
        return self._convert(size, "rgb48le", flags)

    def rgb_within(self, width: int, height: int) -> Picture:
        """Return the upright picture, shrunk to fit a box if it is larger."""
        own_width, own_height = self.size
        scale = min(1, width / own_width, height / own_height)
        return self.rgb((max(1, round(own_width * scale)), max(1, round(own_height * scale))))

    def rough_grey(self, size: tuple[int, int]) -> Picture:
        """Return a grid of single pixels, which is cheap enough to take from every frame."""
        if self.has_alpha:
            return self.rgb(size).mean(axis=2).astype(np.uint8)
        return self._convert(size, "gray", Interpolation.POINT)

    def _turned(self, size: tuple[int, int]) -> tuple[int, int]:
        return (size[1], size[0]) if self.quarter_turns % 2 else size

    def _convert(self, size: tuple[int, int], pixel_format: str, interpolation: int) -> np.ndarray:
        # Naming any matrix that the scaler knows lets the planes of our own ones through it.
        matrix = Colorspace.ITU709 if self.coded.colorspace in colour.OWN_MATRICES else None
        coded = self.coded
        if coded.interlaced_frame and interpolation != Interpolation.POINT:
            coded = _SCALERS.fields.apply(coded, "setfield=prog")  # Or shrinking keeps the combing.
        scaled = _SCALERS.by_format[pixel_format].reformat(
            coded, *self._turned(size), pixel_format, matrix, matrix, interpolation, threads=1
        )
        # A mirror's matrix is a flip from top to bottom, and then the rotation that FFmpeg reports.
        picture = scaled.to_ndarray(channel_last=True)[:: -1 if self.is_mirrored else 1]
        return np.ascontiguousarray(np.rot90(picture, self.quarter_turns))


def has_mirror(coded: av.VideoFrame) -> bool:
    if (matrix := coded.side_data.get("DISPLAYMATRIX")) is None:
        return False
    a, b, _, c, d, *_ = np.frombuffer(bytes(matrix), np.int32).tolist()
    return bool(a * d < b * c)
