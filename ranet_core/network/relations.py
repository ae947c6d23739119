"""The multi-choice relation constructor: candidates compare themselves with one another.

Each module keeps the shape (batch, channel, start_clip, end_clip).
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

ATTENTION_LOOPS = 2


class CrissCrossAttention(nn.Module):
    """The paper's GAT layer: a candidate attends to those that share its start or its end."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.query_conv = nn.Conv2d(channels, channels // 8, 1)
        self.key_conv = nn.Conv2d(channels, channels // 8, 1)
        self.value_conv = nn.Conv2d(channels, channels, 1)
        self.gamma = nn.Parameter(torch.zeros(1))

    def forward(self, cells: Tensor) -> Tensor:
        query, key, value = (
            layer(cells).permute(0, 2, 3, 1)
            for layer in (self.query_conv, self.key_conv, self.value_conv)
        )
        clips = cells.shape[-1]
        same_start = query @ key.mT
        same_end = query.transpose(1, 2) @ key.transpose(1, 2).mT
        same_end.diagonal(dim1=2, dim2=3).fill_(-torch.inf)  # A cell meets itself only once.
        weights = torch.cat([same_start, same_end.transpose(1, 2)], dim=-1).softmax(dim=-1)
        by_start, by_end = weights.split(clips, dim=-1)
        mixed = by_start @ value + (by_end.transpose(1, 2) @ value.transpose(1, 2)).transpose(1, 2)
        return cells + self.gamma * mixed.permute(0, 3, 1, 2)


def _conv_relu(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, padding=1, bias=False), nn.ReLU())


class CrissCrossBlock(nn.Module):
    """Two loops of attention, which link any two candidates, joined to the block's input."""

    def __init__(self, channels: int, reduction: int) -> None:
        super().__init__()
        inner = channels // reduction
        self.conva = _conv_relu(channels, inner)
        self.gat = CrissCrossAttention(inner)
        self.convb = _conv_relu(inner, inner)
        self.convc = _conv_relu(channels + inner, channels)

    def forward(self, cells: Tensor, valid: Tensor) -> Tensor:
        hidden = self.conva(cells)
        for _ in range(ATTENTION_LOOPS):
            hidden = self.gat(hidden)
        return self.convc(torch.cat([cells, self.convb(hidden)], dim=1)) * valid


class AttentionRelation(nn.Module):
    """The paper's relation constructor ("gat" in the published configurations)."""

    def __init__(self, channels: int, blocks: int, reduction: int) -> None:
        super().__init__()
        self.gat_block = nn.ModuleList(CrissCrossBlock(channels, reduction) for _ in range(blocks))

    def forward(self, cells: Tensor, valid: Tensor) -> Tensor:
        for block in self.gat_block:
            cells = block(cells, valid)
        return cells


class ConvRelation(nn.Module):
    """The stack of masked convolutions that the paper compares against ("conv")."""

    def __init__(self, channels: int, layers: int, kernel: int) -> None:
        super().__init__()
        self.kernel = kernel
        self.paddings = [layers * (kernel - 1) // 2] + [0] * (layers - 1)
        self.convs = nn.ModuleList(
            nn.Conv2d(channels, channels, kernel, padding=padding) for padding in self.paddings
        )

    def forward(self, cells: Tensor, valid: Tensor) -> Tensor:
        reached = valid[None, None]
        for conv, padding in zip(self.convs, self.paddings, strict=True):
            padded = F.pad(reached.float(), (padding,) * 4)
            count = F.avg_pool2d(padded, self.kernel, stride=1, divisor_override=1)
            reached = count > 0
            cells = conv(cells).relu() * (reached / count.clamp(min=1))
        return cells
