"""How each extractor samples and prepares its frames, as its weights' authors did."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace

import cv2
import numpy as np

from feature_extractors.video import Frame, Picture


@dataclass(frozen=True, slots=True)
class Recipe:
    """The frames that a clip network is given, and the layer that gives its vectors."""

    frames_per_second: float | None
    """None is the video's own rate, divided down until it is at most 32."""
    prepare: Callable[[Frame], Picture]
    layer: str
    step_frames: int
    span_frames: int
    """A vector stands for this many frames."""
    context_steps: int
    """How many earlier steps can affect a vector."""
    piece_steps: int

    @property
    def settings(self) -> dict[str, object]:
        """Raise "code" for a change to the clip extractors that alters their vectors."""
        return {**asdict(self), "prepare": self.prepare.__name__, "code": 2}


def _resized(picture: Picture, width: int, height: int) -> Picture:
    return np.asarray(
        cv2.resize(picture, (width, height), interpolation=cv2.INTER_LINEAR), np.uint8
    )


def _scaled(size: tuple[int, int], short_side: int) -> tuple[int, int]:
    return round(size[0] * short_side / min(size)), round(size[1] * short_side / min(size))


def _centre(picture: Picture, side: int) -> Picture:
    top, left = ((length - side) // 2 for length in picture.shape[:2])
    return picture[top : top + side, left : left + side].copy()


def _for_kinetics(frame: Frame) -> Picture:
    return _centre(_resized(frame.rgb(), *_scaled(frame.size, 256)), 224)


def _for_charades(frame: Frame) -> Picture:
    """The dataset's frames were 320 on their long side, and then enlarged to at least 226."""
    size = _scaled(frame.size, max(1, round(320 * min(frame.size) / max(frame.size))))
    return _centre(_resized(frame.rgb(size), *_scaled(size, max(226, min(size)))), 224)


def _for_c3d(frame: Frame) -> Picture:
    return _centre(_resized(frame.rgb(), 171, 128), 112)


def _for_vgg(frame: Frame) -> Picture:
    """torchvision rounds the size down and the crop's corner to the nearest pixel."""
    width, height = (length * 256 // min(frame.size) for length in frame.size)
    top, left = round((height - 224) / 2), round((width - 224) / 2)
    return frame.rgb((width, height))[top : top + 224, left : left + 224].copy()


I3D_KINETICS = Recipe(
    25, _for_kinetics, "", step_frames=8, span_frames=16, context_steps=7, piece_steps=8
)
I3D_CHARADES = replace(I3D_KINETICS, frames_per_second=24, prepare=_for_charades)
C3D_FC6 = Recipe(
    None, _for_c3d, "fc6", step_frames=16, span_frames=16, context_steps=0, piece_steps=4
)
C3D_FC7 = replace(C3D_FC6, layer="fc7")
C3D_TACOS = replace(C3D_FC6, layer="fc6x4", span_frames=64)
VGG_FC7 = Recipe(6, _for_vgg, "", step_frames=1, span_frames=1, context_steps=0, piece_steps=8)
