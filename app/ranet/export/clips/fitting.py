"""Fitting any frame to a clip's size and colours, with no more conversion than it needs."""

from dataclasses import dataclass
from fractions import Fraction

import av

from feature_extractors.video import Frame, colour
from feature_extractors.video.filters import FrameFilter

TURNS = ((), ("transpose=cclock",), ("hflip", "vflip"), ("transpose=clock",))


@dataclass(frozen=True, slots=True)
class Canvas:
    """What every frame of a clip is like. Its colours are numbered as in ITU-T H.273."""

    width_pixels: int
    height_pixels: int
    pixel_format: str
    matrix: int = colour.BT709
    primaries: int = colour.BT709
    transfer: int = colour.BT709
    pixel_aspect: Fraction = Fraction(1)
    is_untouched: bool = False
    """HDR and alpha stay as they are, and are not made into an ordinary picture."""


class Fitter:
    """Turns frames upright and scales them to a canvas, with black bars if their shape differs."""

    def __init__(self, canvas: Canvas) -> None:
        self._canvas, self._filter = canvas, FrameFilter()

    def fit(self, frame: Frame) -> av.VideoFrame:
        coded, size = frame.coded, self._size_of(frame)
        steps = ["vflip"] * frame.is_mirrored + [*TURNS[frame.quarter_turns]]
        if not (frame.is_ordinary or self._canvas.is_untouched):
            coded, steps = av.VideoFrame.from_numpy_buffer(frame.rgb(size), "rgb24"), []
        elif coded.colorspace in colour.OWN_MATRICES:
            coded, steps = av.VideoFrame.from_numpy_buffer(frame.signal(size), "rgb48le"), []
        fitted = self._filter.apply(coded, *steps, *self._steps(size))
        fitted.pict_type = av.video.frame.PictureType.NONE  # The encoder chooses its own.
        fitted.color_primaries, fitted.color_trc = self._canvas.primaries, self._canvas.transfer
        return fitted

    def _size_of(self, frame: Frame) -> tuple[int, int]:
        width, height = self._canvas.width_pixels, self._canvas.height_pixels
        shown = (frame.size[0] / float(self._canvas.pixel_aspect), frame.size[1])
        scale = min(width / shown[0], height / shown[1])
        own_width, own_height = (max(2, 2 * round(n * scale / 2)) for n in shown)
        is_near = width - own_width <= 2 and height - own_height <= 2
        return (width, height) if is_near else (own_width, own_height)

    def _steps(self, size: tuple[int, int]) -> list[str]:
        canvas = self._canvas
        steps = [
            f"scale={size[0]}:{size[1]}:out_color_matrix={canvas.matrix}:out_range=mpeg:interl=-1",
            f"format={canvas.pixel_format}",
        ]
        if size != (canvas.width_pixels, canvas.height_pixels):
            steps.append(f"pad={canvas.width_pixels}:{canvas.height_pixels}:-1:-1")
        return [*steps, f"setsar={canvas.pixel_aspect}"]
