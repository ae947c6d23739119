"""What the clip networks share."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor, nn

from feature_extractors.clips.streaming import same_padding


class ClipNetwork(nn.Module):
    """A network under the keys of its published weight file."""

    def prepare(self) -> None:
        """Rearrange the loaded weights for fast inference. The state dict is no longer valid."""

    def stream(self, pieces: Iterator[Tensor], layer: str) -> Iterator[Tensor]:
        """Map pieces (frame, height, width, 3), uint8 RGB, to pieces (step, feature)."""
        raise NotImplementedError


def channels_first(frames: Tensor) -> Tensor:
    """View (..., time, height, width, 3) as PyTorch wants it, leaving channels last in memory."""
    return frames.movedim(-1, -4)


def max_pool(inputs: Tensor, kernel: Sequence[int], stride: Sequence[int]) -> Tensor:
    """Pool the last three axes with "same" padding, for inputs that are never negative.

    One axis at a time and with no padded copy, which on a CPU is far faster than `max_pool3d`.
    """
    for axis, size, step in zip((2, 3, 4), kernel, stride, strict=True):
        if size == 1:
            continue
        source = inputs.movedim(axis, 0)
        before, _ = same_padding(len(source), size, step)
        pooled = source[::step].clone(memory_format=torch.preserve_format)
        for offset in range(-before, size - before):
            if offset:
                shifted = source[offset % step if offset < 0 else offset :: step]
                target = pooled[int(offset < 0) :][: len(shifted)]
                torch.maximum(target, shifted[: len(target)], out=target)
        inputs = pooled.movedim(0, axis)
    return inputs
