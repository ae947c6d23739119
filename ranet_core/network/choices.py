"""The choice generator: the features of each candidate span, from those of its clips.

The interactors only ever see choices through a 1x1 convolution. Where a generator is linear, that
convolution is applied to the clips instead, of which there are far fewer. So each generator maps
clips (batch, clip, channel) and a weight (output, input) to (batch, candidate, output).
"""

import torch
from torch import Tensor
from torch.nn import functional as F

from ranet_core.network.grid import CandidateGrid


def span_ends(first: Tensor, last: Tensor, grid: CandidateGrid) -> Tensor:
    """Add each candidate's first clip, from `first`, to its last, from `last`."""
    return first.index_select(1, grid.starts) + last.index_select(1, grid.ends)


def span_means(clips: Tensor, grid: CandidateGrid) -> Tensor:
    through = clips.cumsum(dim=1)
    return span_ends(clips - through, through, grid) / (grid.ends - grid.starts + 1)[:, None]


def span_maxima(clips: Tensor, grid: CandidateGrid) -> Tensor:
    """Cover each span with two runs whose length is a power of two."""
    runs = [clips]
    while (half := 2 ** (len(runs) - 1)) * 2 <= grid.clips:
        runs.append(torch.maximum(runs[-1], runs[-1].roll(-half, dims=1)))
    table = torch.cat(runs, dim=1)
    level = (grid.ends - grid.starts + 1.5).log2().long()
    head, tail = level * grid.clips + grid.starts, level * grid.clips + grid.ends + 1 - 2**level
    return torch.maximum(table.index_select(1, head), table.index_select(1, tail))


def concat_choices(clips: Tensor, weight: Tensor, grid: CandidateGrid) -> Tensor:
    """A span is its first clip followed by its last."""
    for_first, for_last = weight.chunk(2, dim=1)
    return span_ends(F.linear(clips, for_first), F.linear(clips, for_last), grid)


def add_choices(clips: Tensor, weight: Tensor, grid: CandidateGrid) -> Tensor:
    """A span is the sum of its first and last clips; a single clip counts once."""
    projected = F.linear(clips, weight)
    return span_ends(projected, projected, grid) / (1 + (grid.starts == grid.ends))[:, None]


def maxpool_choices(clips: Tensor, weight: Tensor, grid: CandidateGrid) -> Tensor:
    """A span is the maximum over its clips."""
    return F.linear(span_maxima(clips, grid), weight)


CHOICE_GENERATORS = {"concat": concat_choices, "add": add_choices, "maxpool": maxpool_choices}
