"""The sparse grid of candidates, and 3x3 convolutions that work only where it has some.

A map of candidates is held as rows, (batch, candidate + 1, channel). The extra last row is the one
value that all the cells which are not candidates share. It is not always zero, and it feeds the
convolutions and the attention, so leaving it out would give other scores than the published ones.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

TAPS = 9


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


def _around(table: Tensor, outside: int) -> Tensor:
    """Return (cell, tap): the entries of a square table in each cell's 3x3 neighbourhood."""
    return (
        F.pad(table, (1, 1, 1, 1), value=outside).unfold(0, 3, 1).unfold(1, 3, 1).reshape(-1, TAPS)
    )


def _with_zero_row(rows: Tensor) -> Tensor:
    return F.pad(rows, (0, 0, 0, 1))


class CandidateGrid(nn.Module):
    """Index tables for one mask of candidates. It has no weights."""

    valid: Tensor
    """(start_clip, end_clip), bool"""
    starts: Tensor
    """(candidate,)"""
    ends: Tensor
    """(candidate,): the last clip, which is included."""
    row_of_cell: Tensor
    rows_around_cell: Tensor
    cells_around_near: Tensor
    near_around_candidate: Tensor
    inside: Tensor
    pairs: Tensor

    def __init__(self, valid: Tensor) -> None:
        super().__init__()
        self.clips, count, is_candidate = len(valid), int(valid.sum()), valid.flatten()
        row_of_cell = torch.full(valid.shape, count).masked_scatter(valid, torch.arange(count))
        rows_around = _around(row_of_cell, outside=count + 1)
        # "Near" cells are the candidates and those that touch them.
        is_near = (rows_around < count).any(dim=1)
        cells = torch.arange(valid.numel()).view_as(valid)
        near_of_cell = (is_near.cumsum(0) - 1).view_as(valid)
        neighbours = rows_around[is_candidate]
        taps, targets = (count > neighbours.T).nonzero().T
        self._pairs_per_tap = taps.bincount(minlength=TAPS).tolist()
        tables = {
            "valid": valid,
            "starts": valid.nonzero()[:, 0],
            "ends": valid.nonzero()[:, 1],
            "row_of_cell": row_of_cell.flatten(),
            "rows_around_cell": rows_around,
            "cells_around_near": _around(cells, outside=valid.numel())[is_near],
            "near_around_candidate": _around(near_of_cell, int(is_near.sum()))[is_candidate],
            "inside": neighbours <= count,
            "pairs": torch.stack([neighbours[targets, taps], targets]),
        }
        for name, table in tables.items():
            self.register_buffer(name, table.contiguous(), persistent=False)

    def rows(self, candidates: Tensor) -> Tensor:
        """Add the row of the other cells, as zeros, to (batch, candidate, channel)."""
        return _with_zero_row(candidates)

    def dense(self, rows: Tensor) -> Tensor:
        """Spread rows over (batch, start_clip, end_clip, channel)."""
        return rows.index_select(1, self.row_of_cell).unflatten(1, self.valid.shape)

    def candidates(self, dense: Tensor) -> Tensor:
        """Pick (batch, candidate, ...) out of (batch, start_clip, end_clip, ...)."""
        return dense.flatten(1, 2).index_select(1, self.starts * self.clips + self.ends)

    # Every `weight` below is (output, tap, input), and every convolution is padded with zeros.

    def convolve_rows_to_dense(self, rows: Tensor, weight: Tensor) -> Tensor:
        """Multiply each row once, and add the products into the nine cells that they reach."""
        products = F.linear(_with_zero_row(rows), weight.transpose(0, 1).flatten(0, 1))
        batch, count = products.shape[:2]
        firsts = torch.arange(batch, device=rows.device)[:, None, None] * count
        bags = (firsts + self.rows_around_cell) * TAPS + torch.arange(TAPS, device=rows.device)
        sums = F.embedding_bag(bags.view(-1, TAPS), products.view(-1, len(weight)), mode="sum")
        return sums.view(batch, self.clips, self.clips, -1)

    def convolve_dense_to_near(self, dense: Tensor, weight: Tensor) -> Tensor:
        return self._gathered(dense.flatten(1, 2), self.cells_around_near, weight)

    def convolve_near_to_candidates(self, near: Tensor, weight: Tensor) -> Tensor:
        return self._gathered(near, self.near_around_candidate, weight)

    def convolve_rows_to_candidates(self, rows: Tensor, weight: Tensor) -> Tensor:
        """Convolve the shared value as if it were everywhere, then add each difference from it."""
        shared = rows[:, -1:]
        per_tap = torch.cat([F.linear(shared, weight[:, tap]) for tap in range(TAPS)], dim=1)
        sums, differences = self.inside.to(per_tap.dtype) @ per_tap, rows - shared
        for tap, (sources, targets) in enumerate(self.pairs.split(self._pairs_per_tap, dim=1)):
            sums.index_add_(
                1, targets, F.linear(differences.index_select(1, sources), weight[:, tap])
            )
        return sums

    @staticmethod
    def _gathered(inputs: Tensor, around: Tensor, weight: Tensor) -> Tensor:
        patches = _with_zero_row(inputs).index_select(1, around.flatten())
        return F.linear(patches.view(len(inputs), len(around), -1), weight.flatten(1))
