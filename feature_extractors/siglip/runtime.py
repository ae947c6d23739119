"""Running the vision tower on this machine."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from feature_extractors.siglip import PICTURE_PIXELS
from feature_extractors.siglip.precision import PrecisionTest, use_one_core
from feature_extractors.siglip.towers import VisionTower
from feature_extractors.video import Picture, SampleGrid, VideoReader, sample_frames
from ranet_core.devices import choose_device
from ranet_resources import SAMPLE_VIDEO

MIN_COSINE = 0.97


class VisionRuntime:
    """The tower in float16 on CUDA, or else in the fastest accurate precision for this CPU."""

    def __init__(self, tensors: Path, cache_folder: Path) -> None:
        if torch.cuda.is_available():
            self.precision, self.workers = "float16", 2
            self.tower = VisionTower(tensors).to(choose_device(), torch.float16)
        else:
            # A picture for each core keeps its data in that core's cache, and no core ever spins
            # waiting for another that the decoder has taken.
            self.workers = torch.get_num_threads()
            test = PrecisionTest(
                "siglip2-vision", partial(VisionTower, tensors), _samples, MIN_COSINE
            )
            self.precision, self.tower = test.best_tower(cache_folder)

    def encode(self, picture: Picture) -> Tensor:
        """Map (224, 224, 3) to a unit vector."""
        return self.tower(torch.from_numpy(picture)[None])[0]

    @contextmanager
    def pool(self) -> Iterator[ThreadPoolExecutor]:
        """Start the threads on which to call `encode`. Work still queued at the end is dropped."""
        pool = ThreadPoolExecutor(self.workers, "siglip", initializer=use_one_core)
        try:
            yield pool
        finally:
            pool.shutdown(cancel_futures=True)


def _samples() -> tuple[Tensor, Tensor]:
    grid, size = SampleGrid(4.25, 2.5), (PICTURE_PIXELS, PICTURE_PIXELS)
    with VideoReader(SAMPLE_VIDEO) as video:
        frames = sample_frames(video.frames(only=grid), grid)
        pictures = torch.from_numpy(np.stack([frame.rgb(size) for _, frame in frames]))
    return pictures[[0, 1, 2, 4, 6, 7]], pictures[[3, 5, 8]]
