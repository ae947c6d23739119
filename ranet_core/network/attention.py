"""Looking at what a network attends to while it scores one window."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn


class Attention:
    """The weights of every attention layer in one forward pass, for its first sample."""

    def __init__(self) -> None:
        self.cells: list[Tensor] = []
        self.words: list[Tensor] = []

    def of_cell(self, start_clip: int, end_clip: int) -> NDArray[np.float32] | None:
        """Return (2, clip): the weights on cells with the same start, then with the same end.

        They are averaged over loops and blocks, and add up to 1. None with no such layer.
        """
        if not self.cells:
            return None
        weights = torch.stack([layer[0, start_clip, end_clip] for layer in self.cells])
        return weights.mean(dim=0).view(2, -1).cpu().numpy()


@contextmanager
def watching(network: nn.Module) -> Iterator[Attention]:
    seen = Attention()
    lists = {"cell_attention": seen.cells, "word_attention": seen.words}
    hooks = [
        layer.register_forward_hook(lambda _, __, out, kept=kept: kept.append(out))
        for name, layer in network.named_modules()
        if (kept := lists.get(name.rpartition(".")[2])) is not None
    ]
    try:
        yield seen
    finally:
        for hook in hooks:
            hook.remove()
