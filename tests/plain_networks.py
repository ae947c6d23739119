"""I3D, C3D and VGG-16 as published, in plain PyTorch, and seeded weight files with their keys.

Written from the published tables, and sharing nothing with the product, so as to check it.
"""

import math

import torch
from torch.nn import functional as F

# Input channels, then the outputs of b0, b1a, b1b, b2a, b2b and b3b.
BLOCKS = {
    "3b": (192, 64, 96, 128, 16, 32, 32),
    "3c": (256, 128, 128, 192, 32, 96, 64),
    "4b": (480, 192, 96, 208, 16, 48, 64),
    "4c": (512, 160, 112, 224, 24, 64, 64),
    "4d": (512, 128, 128, 256, 24, 64, 64),
    "4e": (512, 112, 144, 288, 32, 64, 64),
    "4f": (528, 256, 160, 320, 32, 128, 128),
    "5b": (832, 256, 160, 320, 32, 128, 128),
    "5c": (832, 384, 192, 384, 48, 128, 128),
}


def _kernel(*shape):
    return torch.randn(shape) * math.sqrt(2 / math.prod(shape[1:]))


def _layers(shapes):
    state = {}
    for name, shape in shapes.items():
        state |= {f"{name}.weight": _kernel(*shape), f"{name}.bias": 0.01 * torch.randn(shape[0])}
    return state


def seeded_i3d(classes):
    torch.manual_seed(0)
    units = {"Conv3d_1a_7x7": (64, 3, 7), "Conv3d_2b_1x1": (64, 64, 1)}
    units["Conv3d_2c_3x3"] = (192, 64, 3)
    for name, (inputs, *widths) in BLOCKS.items():
        sources = (inputs, inputs, widths[1], inputs, widths[3], inputs)
        branches = ("b0", "b1a", "b1b", "b2a", "b2b", "b3b")
        for branch, *shape in zip(branches, widths, sources, (1, 1, 3, 1, 3, 1), strict=True):
            units[f"Mixed_{name}.{branch}"] = shape
    state = _layers({"logits.conv3d": (classes, 1024, 1, 1, 1)})
    for name, (outputs, inputs, side) in units.items():
        state[f"{name}.conv3d.weight"] = _kernel(outputs, inputs, side, side, side)
        for key, centre in (("weight", 1), ("bias", 0), ("running_mean", 0), ("running_var", 1)):
            state[f"{name}.bn.{key}"] = centre + 0.05 * torch.randn(outputs)
    return state


def seeded_c3d():
    torch.manual_seed(0)
    widths = (3, 64, 128, 256, 256, 512, 512, 512, 512)
    names = ("1", "2", "3a", "3b", "4a", "4b", "5a", "5b")
    shapes = {f"conv{name}": (widths[i + 1], widths[i], 3, 3, 3) for i, name in enumerate(names)}
    return _layers({**shapes, "fc6": (4096, 8192), "fc7": (4096, 4096), "fc8": (487, 4096)})


def seeded_vgg():
    torch.manual_seed(0)
    widths = (3, 64, 64, 128, 128, 256, 256, 256, *[512] * 6)
    indices = (0, 2, 5, 7, 10, 12, 14, 17, 19, 21, 24, 26, 28)
    shapes = {f"features.{n}": (widths[i + 1], widths[i], 3, 3) for i, n in enumerate(indices)}
    dense = {0: (4096, 25088), 3: (4096, 4096), 6: (1000, 4096)}
    return _layers(shapes | {f"classifier.{n}": shape for n, shape in dense.items()})


def _same(maps, kernel, stride):
    """Pad so that each axis gives ceil(length / stride) outputs, with the odd one behind."""
    amounts = []
    for length, size, step in zip(maps.shape[2:], kernel, stride, strict=True):
        total = max((math.ceil(length / step) - 1) * step + size - length, 0)
        amounts = [total // 2, total - total // 2, *amounts]
    return F.pad(maps, amounts)


def i3d(state, frames):
    """Map all of (frame, 224, 224, 3), RGB, at once to (step, 1024)."""

    def unit(maps, name, stride=1):
        weight = state[f"{name}.conv3d.weight"]
        maps = F.conv3d(_same(maps, weight.shape[2:], [stride] * 3), weight, stride=stride)
        norm = (state[f"{name}.bn.{k}"] for k in ("running_mean", "running_var", "weight", "bias"))
        return F.batch_norm(maps, *norm, eps=0.001).relu()

    def pool(maps, kernel, stride):
        return F.max_pool3d(_same(maps, kernel, stride), kernel, stride)

    maps = unit(frames.permute(3, 0, 1, 2)[None].contiguous() / 255 * 2 - 1, "Conv3d_1a_7x7", 2)
    maps = unit(unit(pool(maps, (1, 3, 3), (1, 2, 2)), "Conv3d_2b_1x1"), "Conv3d_2c_3x3")
    pools = {"3b": ((1, 3, 3), (1, 2, 2)), "4b": ([3] * 3, [2] * 3), "5b": ([2] * 3, [2] * 3)}
    for block in BLOCKS:
        maps, key = pool(maps, *pools[block]) if block in pools else maps, f"Mixed_{block}"
        wide = [unit(unit(maps, f"{key}.b{n}a"), f"{key}.b{n}b") for n in (1, 2)]
        pooled = unit(pool(maps, [3] * 3, [1] * 3), f"{key}.b3b")
        maps = torch.cat([unit(maps, f"{key}.b0"), *wide, pooled], dim=1)
    return F.avg_pool3d(maps, (2, 7, 7), 1).flatten(2)[0].T


def c3d(state, frames):
    """Map (16, 112, 112, 3), RGB, to fc6 and fc7."""
    bgr = frames[..., [2, 1, 0]] - torch.tensor([90.25, 97.66, 101.41])
    maps = bgr.permute(3, 0, 1, 2)[None].contiguous()
    for stage in ("1", "2", "3a 3b", "4a 4b", "5a 5b"):
        for name in stage.split():
            weight, bias = state[f"conv{name}.weight"], state[f"conv{name}.bias"]
            maps = F.conv3d(maps, weight, bias, padding=1).relu()
        padding = (0, 1, 1) if stage == "5a 5b" else 0
        maps = F.max_pool3d(maps, (1, 2, 2) if stage == "1" else 2, padding=padding)
    fc6 = F.linear(maps.flatten(), state["fc6.weight"], state["fc6.bias"]).relu()
    return fc6, F.linear(fc6, state["fc7.weight"], state["fc7.bias"]).relu()
