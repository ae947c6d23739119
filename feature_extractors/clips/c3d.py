"""C3D (Tran et al., 2015), under the keys of the published PyTorch weights."""

from collections.abc import Iterator

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from feature_extractors.clips.layers import ClipNetwork, channels_first, max_pool
from feature_extractors.clips.streaming import moving_mean

CLIP_FRAMES = 16
MEAN_BGR = (90.25, 97.66, 101.41)
CONVOLUTIONS = {
    "conv1": (3, 64, (1, 2, 2)),
    "conv2": (64, 128, (2, 2, 2)),
    "conv3a": (128, 256, None),
    "conv3b": (256, 256, (2, 2, 2)),
    "conv4a": (256, 512, None),
    "conv4b": (512, 512, (2, 2, 2)),
    "conv5a": (512, 512, None),
    "conv5b": (512, 512, (2, 2, 2)),
}
"""Each one's input and output channels, and the pooling that follows it."""


class C3D(ClipNetwork):
    """Gives "fc6" or "fc7" for each 16 frames, or "fc6x4", the mean of fc6 over 64 frames."""

    def __init__(self) -> None:
        super().__init__()
        for name, (inputs, outputs, _) in CONVOLUTIONS.items():
            self.add_module(name, nn.Conv3d(inputs, outputs, 3, padding=1))
        self.fc6, self.fc7 = nn.Linear(8192, 4096), nn.Linear(4096, 4096)
        self.fc8 = nn.Linear(4096, 487)

    def stream(self, pieces: Iterator[Tensor], layer: str) -> Iterator[Tensor]:
        fc6 = (self.fc6(self._convolved(piece)).relu() for piece in pieces)
        if layer == "fc7":
            return (self.fc7(vectors).relu() for vectors in fc6)
        return moving_mean(fc6, 4 if layer == "fc6x4" else 1)

    def _convolved(self, frames: Tensor) -> Tensor:
        pixels = frames.flip(-1) - torch.tensor(MEAN_BGR, device=frames.device)
        clips = channels_first(pixels.unflatten(0, (-1, CLIP_FRAMES)))
        return torch.cat([self._through(batch) for batch in clips.split(1 if clips.is_cpu else 16)])

    def _through(self, maps: Tensor) -> Tensor:
        for name, (_, _, pool) in CONVOLUTIONS.items():
            maps = self.get_submodule(name)(maps.contiguous(memory_format=torch.channels_last_3d))
            maps = maps.relu_()
            if name == "conv5b":
                maps = F.pad(maps, (1, 0, 1, 0))
            maps = max_pool(maps, pool, pool) if pool else maps
        return maps.flatten(1)
