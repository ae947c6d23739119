"""One SigLIP 2 vector for each second of a video."""

import math
from collections.abc import Generator, Iterable
from concurrent.futures import Executor, Future
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, pairwise
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor

from feature_extractors.prefetch import prefetched
from feature_extractors.siglip import CUT_COSINE, PICTURE_PIXELS, TENSORS
from feature_extractors.siglip.runtime import VisionRuntime
from feature_extractors.video import Frame, Picture, VideoReader
from feature_extractors.video.changes import Glimpse, looks_the_same
from feature_extractors.video.seconds import PART_SECONDS, CutSeeker, each_second
from feature_extractors.video.thumbnails import thumbnail
from feature_extractors.weights import Weights
from ranet_core import Snippets

STRETCH_SECONDS = 4


@dataclass(frozen=True, slots=True)
class _Stretch:
    """A few seconds on their way through the encoder."""

    start_seconds: int
    vectors: list[Future[Tensor]]
    pictures: list[Picture]
    times_seconds: list[float]
    cuts_seconds: list[float]
    unseen: list[tuple[float, Glimpse] | None]


class SiglipExtractor:
    """Decodes on one thread while others encode.

    Every second is encoded, unless no small cell of it has changed since the last one that was.
    """

    part_seconds = PART_SECONDS

    def __init__(self, weights: Weights, cache_folder: Path) -> None:
        self.runtime = VisionRuntime(weights.path(TENSORS), cache_folder)
        self.precision = self.runtime.precision

    def extract(
        self, video: VideoReader, start_seconds: float = 0, end_seconds: float = math.inf
    ) -> Generator[Snippets]:
        ahead = self.runtime.workers + 1
        with (
            closing(CutSeeker(video.path)) as seeker,
            self.runtime.pool() as pool,
            closing(self._stretches(pool, video, round(start_seconds), end_seconds)) as decoded,
            closing(prefetched(decoded, ahead)) as stretches,
        ):
            finished = (
                pool.submit(self._finished, stretch, following, video, seeker)
                for stretch, following in pairwise(chain(stretches, [None]))
                if stretch and stretch.start_seconds < end_seconds
            )
            with closing(prefetched(finished, ahead)) as futures:
                yield from (future.result() for future in futures)

    def glance(self, video: VideoReader, times_seconds: Iterable[float]) -> Generator[np.ndarray]:
        video.decode_for_small_pictures()
        with self.runtime.pool() as pool:
            pictures = (_picture(video.keyframe_before(seconds)) for seconds in times_seconds)
            queued = (pool.submit(self.runtime.encode, picture) for picture in pictures)
            with closing(prefetched(queued, self.runtime.workers + 1)) as futures:
                yield from (future.result().numpy() for future in futures)

    def embed(self, picture: Picture) -> np.ndarray:
        """Return the vector of one picture of any size, squeezed as frames are."""
        squeezed = cv2.resize(picture, (PICTURE_PIXELS,) * 2, interpolation=cv2.INTER_AREA)
        return self.runtime.encode(squeezed.astype(np.uint8)).numpy()

    def _stretches(
        self, pool: Executor, video: VideoReader, first: int, end_seconds: float
    ) -> Generator[_Stretch]:
        """Past the end that is asked for, yield one second more: the last stretch leads to it."""
        stretch, encoded = None, None
        with closing(each_second(video, first)) as seconds:
            for second in seconds:
                picture = _picture(second.frame)
                if stretch is None or second.index % STRETCH_SECONDS == 0:
                    yield from [stretch] if stretch else []
                    stretch = _Stretch(second.index, [], [], [], [], [])
                # Each part starts afresh, so that it does not depend on the one before.
                may_repeat = second.index % PART_SECONDS
                if not (may_repeat and encoded and looks_the_same(picture, encoded[0])):
                    encoded = picture, pool.submit(self.runtime.encode, picture)
                stretch.vectors.append(encoded[1])
                stretch.pictures.append(picture)
                stretch.times_seconds.append(second.time_seconds)
                stretch.unseen.append(second.unseen)
                stretch.cuts_seconds.extend(second.cuts_seconds)
                if second.index >= end_seconds:
                    break
        yield from [stretch] if stretch else []

    def _finished(
        self, stretch: _Stretch, following: _Stretch | None, video: VideoReader, seeker: CutSeeker
    ) -> Snippets:
        vectors, gaps, cuts = stretch.vectors, stretch.unseen[1:], stretch.cuts_seconds
        if following:
            vectors, gaps = [*vectors, following.vectors[0]], [*gaps, following.unseen[0]]
        rows = [vector.result() for vector in vectors]
        for gap, (before, after) in zip(gaps, pairwise(rows), strict=True):
            if gap and before @ after < CUT_COSINE:
                cuts = sorted([*cuts, *seeker.find(*gap)])
        return Snippets(
            stretch.start_seconds,
            following.start_seconds if following else video.end_seconds,
            np.array(stretch.times_seconds),
            torch.stack(rows[: len(stretch.pictures)]).numpy(),
            np.array(cuts),
            np.stack([thumbnail(picture) for picture in stretch.pictures]),
        )


def _picture(frame: Frame) -> Picture:
    return frame.rgb((PICTURE_PIXELS, PICTURE_PIXELS))
