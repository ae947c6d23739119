"""The multi-choice relation constructor: candidates compare themselves with one another.

Each relation module maps rows to rows (see `grid`).
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ranet_core.network.grid import CandidateGrid

ATTENTION_LOOPS = 2


class Pointwise(nn.Conv2d):
    """A 1x1 convolution over a tensor whose last axis is the channel."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs, 1)

    def forward(self, cells: Tensor) -> Tensor:
        return F.linear(cells, self.weight.flatten(1), self.bias)


class Kernel(nn.ModuleList):
    """The weights of a 3x3 convolution with no bias, under the published key `0.weight`."""

    def __init__(self, inputs: int, outputs: int) -> None:
        conv = nn.Conv2d(inputs, outputs, 3, bias=False)
        conv.weight.data = conv.weight.data.contiguous(memory_format=torch.channels_last)
        super().__init__([conv])

    @property
    def taps(self) -> Tensor:
        """(output, tap, input), without a copy."""
        return self.get_parameter("0.weight").permute(0, 2, 3, 1).flatten(1, 2)


class CrissCrossAttention(nn.Module):
    """The paper's GAT layer: a cell attends to those that share its start or its end."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.query_conv = Pointwise(channels, channels // 8)
        self.key_conv = Pointwise(channels, channels // 8)
        self.value_conv = Pointwise(channels, channels)
        self.gamma = nn.Parameter(torch.zeros(1))
        self.cell_attention = nn.Softmax(dim=-1)

    def forward(self, cells: Tensor) -> Tensor:
        """Keep the shape (batch, start_clip, end_clip, channel)."""
        query, key, value = self.query_conv(cells), self.key_conv(cells), self.value_conv(cells)
        same_start = query @ key.mT
        same_end = query.transpose(1, 2) @ key.transpose(1, 2).mT
        same_end.diagonal(dim1=2, dim2=3).fill_(-torch.inf)  # A cell meets itself only once.
        weights = self.cell_attention(torch.cat([same_start, same_end.transpose(1, 2)], dim=-1))
        by_start, by_end = weights.chunk(2, dim=-1)
        mixed = by_start @ value + (by_end.transpose(1, 2) @ value.transpose(1, 2)).transpose(1, 2)
        return torch.addcmul(cells, mixed, self.gamma.to(mixed.dtype))


class CrissCrossBlock(nn.Module):
    """Two loops of attention, which link any two candidates, joined to the block's input."""

    def __init__(self, channels: int, reduction: int) -> None:
        super().__init__()
        inner = channels // reduction
        self.conva = Kernel(channels, inner)
        self.gat = CrissCrossAttention(inner)
        self.convb = Kernel(inner, inner)
        self.convc = Kernel(channels + inner, channels)

    def forward(self, rows: Tensor, grid: CandidateGrid) -> Tensor:
        hidden = grid.convolve_rows_to_dense(rows, self.conva.taps).relu()
        for _ in range(ATTENTION_LOOPS):
            hidden = self.gat(hidden)
        near = grid.convolve_dense_to_near(hidden, self.convb.taps).relu()
        for_rows, for_near = self.convc.taps.split([rows.shape[-1], near.shape[-1]], dim=-1)
        own = grid.convolve_rows_to_candidates(rows, for_rows)
        return grid.rows((own + grid.convolve_near_to_candidates(near, for_near)).relu())


class AttentionRelation(nn.Module):
    """The paper's relation constructor ("gat" in the published configurations)."""

    def __init__(self, channels: int, blocks: int, reduction: int) -> None:
        super().__init__()
        self.gat_block = nn.ModuleList(CrissCrossBlock(channels, reduction) for _ in range(blocks))

    def forward(self, rows: Tensor, grid: CandidateGrid) -> Tensor:
        for block in self.gat_block:
            rows = block(rows, grid)
        return rows


class ConvRelation(nn.Module):
    """The stack of masked convolutions that the paper compares against ("conv")."""

    def __init__(self, channels: int, layers: int, kernel: int) -> None:
        super().__init__()
        self.kernel = kernel
        self.paddings = [layers * (kernel - 1) // 2] + [0] * (layers - 1)
        self.convs = nn.ModuleList(
            nn.Conv2d(channels, channels, kernel, padding=padding) for padding in self.paddings
        )

    def forward(self, rows: Tensor, grid: CandidateGrid) -> Tensor:
        cells, reached = grid.dense(rows).permute(0, 3, 1, 2), grid.valid[None, None]
        for conv, padding in zip(self.convs, self.paddings, strict=True):
            padded = F.pad(reached.float(), (padding,) * 4)
            count = F.avg_pool2d(padded, self.kernel, stride=1, divisor_override=1)
            reached = count > 0
            cells = conv(cells).relu() * (reached / count.clamp(min=1))
        return grid.rows(grid.candidates(cells.permute(0, 2, 3, 1)))
