"""A decoded frame, and turning it into an upright picture."""

import threading
from dataclasses import dataclass

import av
import numpy as np
from av.video.reformatter import Interpolation, VideoReformatter
from numpy.typing import NDArray

from feature_extractors.video.hdr import HDR_TRANSFERS, to_standard_range

Picture = NDArray[np.uint8]
"""(height, width, 3) in RGB, or (height, width) in grey."""

# Without the last two, colours are rounded coarsely enough to change a picture's features.
PRECISE = Interpolation.BILINEAR | Interpolation.FULL_CHR_H_INT | Interpolation.ACCURATE_RND
SMALL_PIXELS = 512


class _Scalers(threading.local):
    """Setting up a scaler costs more than using it, so each thread keeps one per pixel format."""

    def __init__(self) -> None:
        self.by_format = {name: VideoReformatter() for name in ("rgb24", "rgb48le", "gray")}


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

    @property
    def size(self) -> tuple[int, int]:
        """The width and height in pixels, as displayed."""
        return self._turned((round(self.coded.width * self.pixel_aspect), self.coded.height))

    @property
    def is_hdr(self) -> bool:
        return self.coded.color_trc in HDR_TRANSFERS

    def rgb(self, size: tuple[int, int] | None = None) -> Picture:
        """Return the upright picture, stretched to (width, height) if that is given."""
        # The precise flags cost little when shrinking a lot, and several times more otherwise.
        is_small = size is not None and max(size) <= SMALL_PIXELS
        flags = PRECISE if is_small else Interpolation.BILINEAR
        if self.is_hdr:
            flags &= ~Interpolation.FULL_CHR_H_INT  # At 16 bits, FFmpeg gets it wrong.
            signal = self._convert(size or self.size, "rgb48le", flags)
            return to_standard_range(signal, self.coded.color_trc)
        return self._convert(size or self.size, "rgb24", flags)

    def rgb_within(self, width: int, height: int) -> Picture:
        """Return the upright picture, shrunk to fit a box if it is larger."""
        own_width, own_height = self.size
        scale = min(1, width / own_width, height / own_height)
        return self.rgb((max(1, round(own_width * scale)), max(1, round(own_height * scale))))

    def rough_grey(self, size: tuple[int, int]) -> Picture:
        """Return a grid of single pixels, which is cheap enough to take from every frame."""
        return self._convert(size, "gray", Interpolation.POINT)

    @property
    def _quarter_turns(self) -> int:
        return round(self.coded.rotation / 90)

    def _turned(self, size: tuple[int, int]) -> tuple[int, int]:
        return (size[1], size[0]) if self._quarter_turns % 2 else size

    def _convert(self, size: tuple[int, int], pixel_format: str, interpolation: int) -> np.ndarray:
        scaled = _SCALERS.by_format[pixel_format].reformat(
            self.coded, *self._turned(size), pixel_format, interpolation=interpolation, threads=1
        )
        # A mirror's matrix is a flip from top to bottom, and then the rotation that FFmpeg reports.
        picture = scaled.to_ndarray()[:: -1 if self.is_mirrored else 1]
        return np.ascontiguousarray(np.rot90(picture, self._quarter_turns))


def has_mirror(coded: av.VideoFrame) -> bool:
    if (matrix := coded.side_data.get("DISPLAYMATRIX")) is None:
        return False
    a, b, _, c, d, *_ = np.frombuffer(bytes(matrix), np.int32).tolist()
    return bool(a * d < b * c)
