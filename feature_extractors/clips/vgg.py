"""VGG-16 (Simonyan and Zisserman, 2015), from torchvision."""

from collections.abc import Iterator

import torch
from torch import Tensor

from feature_extractors.clips.layers import ClipNetwork

MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class VGG16(ClipNetwork):
    """Gives fc7, after its ReLU, for each frame."""

    def __init__(self) -> None:
        from torchvision.models import vgg16  # Slow to import.

        super().__init__()
        whole = vgg16(init_weights=False)
        self.features, self.classifier = whole.features, whole.classifier

    def stream(self, pieces: Iterator[Tensor], layer: str) -> Iterator[Tensor]:
        for frames in pieces:
            mean, deviation = torch.tensor([MEAN, DEVIATION], device=frames.device)
            pixels = ((frames / 255 - mean) / deviation).movedim(-1, 1)
            yield self.classifier[:5](self.features(pixels).flatten(1))
