"""One SigLIP 2 vector for each second of a video."""

from collections.abc import Generator, Iterator
from concurrent.futures import Executor, Future
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from feature_extractors.prefetch import prefetched
from feature_extractors.siglip import TENSORS
from feature_extractors.siglip.runtime import VisionRuntime
from feature_extractors.siglip.towers import PICTURE_PIXELS
from feature_extractors.video import Picture, SampleGrid, VideoReader, sample_frames
from feature_extractors.video.changes import CutFinder, looks_the_same
from feature_extractors.weights import Weights
from ranet_core import Snippets

GRID = SampleGrid(step_seconds=1, offset_seconds=0.5)
"""The middle of each second stands for that second."""
STRETCH_SAMPLES = 8
REFRESH_SAMPLES = 32
"""A still picture is encoded again this often, so a run resumed there gives the same vectors."""


@dataclass(slots=True)
class _Stretch:
    """A few samples on their way through the encoder."""

    start_seconds: float
    end_seconds: float = 0
    times_seconds: list[float] = field(default_factory=list)
    changed: list[bool] = field(default_factory=list)
    pictures: list[Picture] = field(default_factory=list)
    """Only those that changed."""
    cuts_seconds: list[float] = field(default_factory=list)


class SiglipExtractor:
    """Decodes on one thread while others encode, and encodes only the pictures that changed."""

    def __init__(self, weights: Weights, cache_folder: Path) -> None:
        self.runtime = VisionRuntime(weights.path(TENSORS), cache_folder)

    def extract(self, video: VideoReader, start_seconds: float = 0) -> Generator[Snippets]:
        ahead = 2 + self.runtime.workers // 4
        with self.runtime.pool() as pool:
            queued = ((part, self._submit(pool, part)) for part in _stretches(video, start_seconds))
            latest = torch.empty(0)
            with closing(prefetched(queued, ahead)) as ready:
                for stretch, batches in ready:
                    encoded = (vector for batch in batches for vector in batch.result())
                    rows = [latest := next(encoded) if new else latest for new in stretch.changed]
                    yield Snippets(
                        stretch.start_seconds,
                        stretch.end_seconds,
                        np.array(stretch.times_seconds),
                        torch.stack(rows).numpy(),
                        np.array(stretch.cuts_seconds),
                    )

    def _submit(self, pool: Executor, stretch: _Stretch) -> list[Future[Tensor]]:
        if not stretch.pictures:
            return []
        batches = torch.from_numpy(np.stack(stretch.pictures)).split(self.runtime.batch_pictures)
        return [pool.submit(self.runtime.tower, batch) for batch in batches]


def _stretches(video: VideoReader, start_seconds: float) -> Iterator[_Stretch]:
    first_index = GRID.count_before(start_seconds)
    video.decode_for_small_pictures()
    cuts = CutFinder()
    frames = cuts.watch(video.frames(max(0, GRID.time(first_index - 1)), only=GRID))
    stretch, reference = _Stretch(start_seconds), None
    for index, frame in sample_frames(frames, GRID, max(0, first_index - 1)):
        cut = cuts.cut_before(frame)
        if index < first_index:  # Decoded only to find a cut after it.
            continue
        if len(stretch.changed) == STRETCH_SAMPLES:
            stretch.end_seconds = index * GRID.step_seconds
            yield stretch
            stretch = _Stretch(stretch.end_seconds)
        picture = frame.rgb((PICTURE_PIXELS, PICTURE_PIXELS))
        is_still = reference is not None and looks_the_same(picture, reference)
        changed = not is_still or index % REFRESH_SAMPLES == 0
        if changed:
            reference = picture
            stretch.pictures.append(picture)
        stretch.changed.append(changed)
        stretch.times_seconds.append(min(GRID.time(index), video.end_seconds))
        stretch.cuts_seconds += cut
    if stretch.changed:
        stretch.end_seconds = video.end_seconds
        yield stretch
