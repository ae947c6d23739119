"""The interface that every video feature extractor has."""

from collections.abc import Generator, Iterable
from typing import Protocol, runtime_checkable

import numpy as np

from feature_extractors.video import VideoReader
from ranet_core import Snippets


class Extractor(Protocol):
    """Turns a video into one vector per snippet."""

    def extract(self, video: VideoReader, start_seconds: float = 0) -> Generator[Snippets]:
        """Yield short stretches that follow one another up to the end of the video.

        To resume, pass the end of a stretch as `start_seconds`.
        """


@runtime_checkable
class CoarseToFine(Protocol):
    """An extractor of one vector a second, which can take a video's parts in any order."""

    part_seconds: int

    def extract(
        self, video: VideoReader, start_seconds: float = 0, end_seconds: float = ...
    ) -> Generator[Snippets]:
        """Both times are multiples of `part_seconds`. The vectors do not depend on them."""

    def glance(self, video: VideoReader, times_seconds: Iterable[float]) -> Generator[np.ndarray]:
        """Yield, as cheaply as can be, a vector from at or shortly before each time."""
