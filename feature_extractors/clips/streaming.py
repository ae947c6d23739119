"""Running layers that look along time over a video that arrives in pieces."""

from collections.abc import Callable, Iterable, Iterator

import torch
from torch import Tensor

TIME = 2
"""The time axis of (batch, channel, time, height, width)."""


def same_padding(length: int, kernel: int, stride: int) -> tuple[int, int]:
    """Return TensorFlow's "same" padding before and after an axis, which is not symmetric."""
    total = max(kernel - (length % stride or stride), 0)
    return total // 2, total - total // 2


def streamed(
    layer: Callable[[Tensor], Tensor], kernel: int, stride: int, pieces: Iterable[Tensor]
) -> Iterator[Tensor]:
    """Yield what a same-padded layer would give for all the pieces joined.

    Each piece is run with the end of the one before, and outputs that saw false padding are
    dropped. The joined length must be a multiple of the stride.
    """
    before, after = (-(-pad // stride) for pad in same_padding(stride, kernel, stride))
    held, given = None, 0
    iterator = iter(pieces)
    piece = next(iterator, None)
    while piece is not None:
        held = piece if held is None else torch.cat([held, piece], TIME)
        piece = next(iterator, None)
        steps = held.shape[TIME] // stride
        sound = steps if piece is None else steps - after
        if sound > given:
            yield layer(held[:, :, : steps * stride])[:, :, given:sound]
            given = min(before, sound)
            held = held[:, :, (sound - given) * stride :].clone()


def moving_mean(vectors: Iterable[Tensor], count: int) -> Iterator[Tensor]:
    """Yield the mean of every run of `count` rows, from pieces shaped (row, feature)."""
    held = None
    for piece in vectors:
        held = piece if held is None else torch.cat([held, piece])
        if len(held) >= count:
            yield held.unfold(0, count, 1).mean(dim=-1)
            held = held[len(held) - count + 1 :]
