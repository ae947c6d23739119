"""Running a tower's matrix products in 8-bit integers, through PyTorch's oneDNN.

Plain quantisation ruins SigLIP 2, because a few channels are far larger than the rest. So each
input channel is first centred and scaled, with the inverse folded into the weights (SmoothQuant,
Xiao et al., 2023), and each token gets its own range, which also keeps a picture's vector
independent of its batch.
"""

from collections.abc import Iterator

import torch
from torch import Tensor, nn

from feature_extractors.siglip.towers import Linear, Projections, TextTower, VisionTower

SMOOTHING = 0.3
# Without VNNI, the processor adds pairs of products in 16 bits, which 8-bit weights would overflow.
WEIGHT_LIMIT = 63
ZERO_POINT = 128


class Int8Linear(nn.Module):
    """A linear layer for inputs whose channels have about this (2, channel) mean and spread."""

    def __init__(self, weight: Tensor, bias: Tensor, statistics: Tensor) -> None:
        super().__init__()
        mean, spread = statistics
        smoothing = spread**SMOOTHING / weight.square().mean(0).sqrt() ** (1 - SMOOTHING)
        self._gain, self._shift = 1 / smoothing, -mean / smoothing
        self._bias = bias + weight @ mean
        smoothed = weight * smoothing
        self._steps = smoothed.abs().amax(dim=1).clamp(min=1e-12) / WEIGHT_LIMIT
        self._zero_points = torch.zeros(len(weight), dtype=torch.long)
        integers = smoothed.div_(self._steps[:, None]).round_().to(torch.int8)
        self._packed = torch.ops.onednn.qlinear_prepack(integers, None)

    def forward(self, inputs: Tensor) -> Tensor:
        rows = torch.addcmul(self._shift, inputs, self._gain).flatten(0, -2)
        step = torch.maximum(rows.amax(1, True), -rows.amin(1, True)).clamp_(min=1e-12) / 127
        integers = rows.div_(step).add_(ZERO_POINT + 0.5).to(torch.uint8)
        products = torch.ops.onednn.qlinear_pointwise(
            *(integers, 1.0, ZERO_POINT, self._packed, self._steps, self._zero_points),
            *(None, 1.0, 0, torch.float32, "none", [], ""),  # No bias or activation; float output.
        )
        return products.mul_(step).add_(self._bias).unflatten(0, inputs.shape[:-1])


def calibrate(tower: VisionTower | TextTower, inputs: Tensor) -> dict[str, Tensor]:
    """Measure the mean and spread of every layer's input channels on some samples."""
    statistics: dict[str, Tensor] = {}

    def record(layer: nn.Module, given: tuple[Tensor]) -> None:
        spread, mean = torch.std_mean(given[0].flatten(0, -2), dim=0)
        # A channel that these samples leave quiet may be loud in others.
        statistics[names[layer]] = torch.stack([mean, spread.clamp(min=spread.median() / 2)])

    names = {layer: name for name, layer in _layers(tower)}
    hooks = [layer.register_forward_pre_hook(record) for layer in names]
    tower(inputs)
    for hook in hooks:
        hook.remove()
    return statistics


def quantise(tower: VisionTower | TextTower, statistics: dict[str, Tensor]) -> None:
    """Replace the tower's large layers, in place."""
    for name, layer in _layers(tower):
        parts = [part for part in layer.modules() if isinstance(part, Linear)]
        weight, bias = torch.cat([p.weight for p in parts]), torch.cat([p.bias for p in parts])
        tower.set_submodule(name, Int8Linear(weight, bias, statistics[name]))
    for block in tower.blocks:
        block.gelu = nn.GELU()  # Within 0.001 of the tanh form, and several times faster.


def _layers(tower: VisionTower | TextTower) -> Iterator[tuple[str, nn.Module]]:
    if isinstance(tower, VisionTower):
        yield "keys_values", tower.keys_values
    for index, block in enumerate(tower.blocks):
        for name, layer in list(block.named_children()):
            if isinstance(layer, Linear | Projections):
                yield f"blocks.{index}.{name}", layer
