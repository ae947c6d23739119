"""The choice generator: which spans are candidates, and the features of each."""

from collections.abc import Sequence

import torch
from torch import Tensor


def candidate_mask(clips: int, scale_counts: Sequence[int]) -> Tensor:
    """Return (start_clip, end_clip), bool: every short span, and long ones ever more sparsely."""
    valid = torch.eye(clips, dtype=torch.bool)
    offset = 0
    for level, count in enumerate(scale_counts):
        step = 2**level
        for _ in range(count):
            offset += step
            valid.diagonal(offset)[::step] = True
    return valid


def concat_choices(clips: Tensor) -> Tensor:
    """A span is its first clip followed by its last."""
    return torch.cat(torch.broadcast_tensors(clips[..., :, None], clips[..., None, :]), dim=1)


def add_choices(clips: Tensor) -> Tensor:
    """A span is the sum of its first and last clips; a single clip counts once."""
    distinct = ~torch.eye(clips.shape[-1], dtype=torch.bool, device=clips.device)
    return clips[..., :, None] + clips[..., None, :] * distinct


def maxpool_choices(clips: Tensor) -> Tensor:
    """A span is the maximum over its clips."""
    index = torch.arange(clips.shape[-1], device=clips.device)
    return clips[..., torch.maximum(index[:, None], index)].cummax(dim=-1).values


def mean_choices(clips: Tensor) -> Tensor:
    """A span is the mean over its clips. Not in the paper: the default head uses it."""
    index = torch.arange(clips.shape[-1], device=clips.device)
    through = clips.cumsum(dim=-1)
    lengths = (index - index[:, None] + 1).clamp(min=1)
    return (through[..., None, :] - (through - clips)[..., :, None]) / lengths


# Each maps (batch, channel, clip) to (batch, choice_channel, start_clip, end_clip), unmasked.
CHOICE_GENERATORS = {"concat": concat_choices, "add": add_choices, "maxpool": maxpool_choices}
