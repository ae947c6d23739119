"""Faster 3D convolutions for the CPU, equal to PyTorch's to within rounding.

PyTorch's own already run at the processor's peak, so the gain is in multiplying less: Winograd's
F(4x4, 3x3) (Lavin and Gray, 2016) needs a quarter of the multiplications.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

TILE, PATCH = 4, 6
MIN_CHANNELS = 64
"""Below this, the transforms cost more than they save."""
CHUNK_NUMBERS = 3_000_000
"""Frames go through a few at a time, so that the transformed copies stay in the cache."""


def _transforms() -> tuple[Tensor, Tensor, Tensor]:
    """Return the Toom-Cook matrices for inputs, kernels and outputs, each for both axes at once."""
    points = torch.tensor([0, 1, -1, 2, -0.5], dtype=torch.float64)

    def evaluation(terms: int) -> Tensor:  # A polynomial at each point, and at infinity.
        return torch.cat([torch.linalg.vander(points, N=terms), torch.eye(terms)[-1:]])

    parts = (evaluation(PATCH).inverse().T, evaluation(3), evaluation(TILE).T)
    inputs, kernels, outputs = (torch.kron(m.contiguous(), m.contiguous()).float() for m in parts)
    return inputs, kernels, outputs


INPUTS, KERNELS, OUTPUTS = _transforms()


class Winograd(nn.Module):
    """A 3x3x3 convolution with padding 1, over (1, channel, time, height, width)."""

    def __init__(self, conv: nn.Conv3d) -> None:
        super().__init__()
        self._bias = 0 if conv.bias is None else conv.bias
        # (time tap, point, input, output)
        self._kernels = torch.einsum("pk,oitk->tpio", KERNELS, conv.weight.flatten(3)).contiguous()

    def forward(self, inputs: Tensor) -> Tensor:
        frames = inputs[0].movedim(0, -1)
        count, height, width, channels = frames.shape
        down, across = -(-height // TILE), -(-width // TILE)
        padding = (0, 0, 1, across * TILE + 1 - width, 1, down * TILE + 1 - height, 1, 1)
        patches = F.pad(frames, padding).unfold(1, PATCH, TILE).unfold(2, PATCH, TILE)
        outputs = frames.new_empty(count, down, TILE, across, TILE, self._kernels.shape[-1])
        tiles = down * across
        step = max(4, CHUNK_NUMBERS // (PATCH**2 * tiles * max(channels, outputs.shape[-1])))
        for first in range(0, count, step):
            chunk = patches[first : first + step + 2].permute(4, 5, 0, 1, 2, 3)
            points = (INPUTS @ chunk.reshape(PATCH**2, -1)).view(PATCH**2, -1, channels)
            rows = points.shape[1] - 2 * tiles
            sums = points[:, :rows] @ self._kernels[0]
            for tap in (1, 2):
                sums.baddbmm_(points[:, tap * tiles : tap * tiles + rows], self._kernels[tap])
            done = (OUTPUTS @ sums.flatten(1)).view(TILE, TILE, -1, down, across, sums.shape[-1])
            torch.add(done.permute(2, 3, 0, 4, 1, 5), self._bias, out=outputs[first : first + step])
        whole = outputs.view(count, down * TILE, across * TILE, -1)
        return whole[:, :height, :width].movedim(-1, 0)[None]


class OneDnn(nn.Module):
    """Always takes oneDNN: for a batch of one, PyTorch often picks a slower path."""

    def __init__(self, conv: nn.Conv3d) -> None:
        super().__init__()
        self._conv = conv

    def forward(self, inputs: Tensor) -> Tensor:
        c = self._conv
        return torch.ops.aten.mkldnn_convolution(
            inputs, c.weight, c.bias, c.padding, c.stride, c.dilation, c.groups
        )


def speed_up(network: nn.Module) -> None:
    """Replace a network's 3D convolutions, in place."""
    for name, conv in list(network.named_modules()):
        if isinstance(conv, nn.Conv3d):
            if conv.kernel_size == (3, 3, 3) and conv.in_channels >= MIN_CHANNELS:
                network.set_submodule(name, Winograd(conv))
            elif torch.backends.mkldnn.is_available():
                network.set_submodule(name, OneDnn(conv))
