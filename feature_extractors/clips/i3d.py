"""I3D (Carreira and Zisserman, 2017), under the keys of the published PyTorch weights."""

from collections.abc import Iterator

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.fusion import fuse_conv_bn_eval

from feature_extractors.clips.layers import ClipNetwork, channels_first, max_pool
from feature_extractors.clips.streaming import moving_mean, same_padding, streamed

Triple = tuple[int, int, int]


def _padded(inputs: Tensor, kernel: Triple, stride: Triple) -> Tensor:
    sides = [same_padding(*axis) for axis in zip(inputs.shape[2:], kernel, stride, strict=True)]
    return F.pad(inputs, [amount for side in reversed(sides) for amount in side])


class Stage(nn.Module):
    """A same-padded layer, with its reach along time, height and width."""

    kernel: Triple
    stride: Triple


class Unit(Stage):
    """A convolution, batch normalisation and ReLU."""

    def __init__(self, inputs: int, outputs: int, kernel: int = 1, stride: int = 1) -> None:
        super().__init__()
        self.kernel, self.stride = (kernel, kernel, kernel), (stride, stride, stride)
        padding = kernel // 2 if stride == 1 else 0
        self.conv3d = nn.Conv3d(inputs, outputs, kernel, stride, padding, bias=False)
        self.bn: nn.Module = nn.BatchNorm3d(outputs, eps=0.001, momentum=0.01)

    def forward(self, inputs: Tensor) -> Tensor:
        if self.stride[0] > 1:
            inputs = _padded(inputs, self.kernel, self.stride)
        return self.bn(self.conv3d(inputs.contiguous(memory_format=torch.channels_last_3d))).relu_()


class Pool(Stage):
    def __init__(self, kernel: Triple, stride: Triple) -> None:
        super().__init__()
        self.kernel, self.stride = kernel, stride

    def forward(self, inputs: Tensor) -> Tensor:
        return max_pool(inputs, self.kernel, self.stride)


class Mixed(Stage):
    """An Inception block."""

    kernel, stride = (3, 3, 3), (1, 1, 1)

    def __init__(
        self, inputs: int, b0: int, b1a: int, b1b: int, b2a: int, b2b: int, b3b: int
    ) -> None:
        super().__init__()
        self.b0 = Unit(inputs, b0)
        self.b1a, self.b1b = Unit(inputs, b1a), Unit(b1a, b1b, 3)
        self.b2a, self.b2b = Unit(inputs, b2a), Unit(b2a, b2b, 3)
        self.b3a, self.b3b = Pool(self.kernel, self.stride), Unit(inputs, b3b)

    def forward(self, inputs: Tensor) -> Tensor:
        pairs = ((self.b1a, self.b1b), (self.b2a, self.b2b), (self.b3a, self.b3b))
        return torch.cat([self.b0(inputs), *(b(a(inputs)) for a, b in pairs)], dim=1)


class I3D(ClipNetwork):
    """Gives a vector every 8 frames, as if the whole video had gone through at once."""

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.Conv3d_1a_7x7 = Unit(3, 64, 7, stride=2)
        self.MaxPool3d_2a_3x3 = Pool((1, 3, 3), (1, 2, 2))
        self.Conv3d_2b_1x1 = Unit(64, 64)
        self.Conv3d_2c_3x3 = Unit(64, 192, 3)
        self.MaxPool3d_3a_3x3 = Pool((1, 3, 3), (1, 2, 2))
        self.Mixed_3b = Mixed(192, 64, 96, 128, 16, 32, 32)
        self.Mixed_3c = Mixed(256, 128, 128, 192, 32, 96, 64)
        self.MaxPool3d_4a_3x3 = Pool((3, 3, 3), (2, 2, 2))
        self.Mixed_4b = Mixed(480, 192, 96, 208, 16, 48, 64)
        self.Mixed_4c = Mixed(512, 160, 112, 224, 24, 64, 64)
        self.Mixed_4d = Mixed(512, 128, 128, 256, 24, 64, 64)
        self.Mixed_4e = Mixed(512, 112, 144, 288, 32, 64, 64)
        self.Mixed_4f = Mixed(528, 256, 160, 320, 32, 128, 128)
        self.MaxPool3d_5a_2x2 = Pool((2, 2, 2), (2, 2, 2))
        self.Mixed_5b = Mixed(832, 256, 160, 320, 32, 128, 128)
        self.Mixed_5c = Mixed(832, 384, 192, 384, 48, 128, 128)
        self.logits = nn.ModuleDict({"conv3d": nn.Conv3d(1024, classes, 1)})

    def prepare(self) -> None:
        for unit in list(self.modules()):
            if isinstance(unit, Unit) and isinstance(unit.bn, nn.BatchNorm3d):
                unit.conv3d, unit.bn = fuse_conv_bn_eval(unit.conv3d, unit.bn), nn.Identity()

    def stream(self, pieces: Iterator[Tensor], layer: str) -> Iterator[Tensor]:
        maps: Iterator[Tensor] = (channels_first(piece[None] / 127.5 - 1) for piece in pieces)
        for stage in self.children():
            if isinstance(stage, Stage):
                maps = streamed(stage, stage.kernel[0], stage.stride[0], maps)
        return moving_mean((piece[0].mean(dim=(2, 3)).T for piece in maps), 2)
