"""The two sides of an encoder: the extractor of video, and the encoder of sentences."""

from collections.abc import Generator, Iterable, Sequence
from typing import TYPE_CHECKING, Protocol, runtime_checkable

import numpy as np

from feature_extractors.video import Picture, VideoReader
from ranet_core import Snippets

if TYPE_CHECKING:
    from torch import Tensor


class Extractor(Protocol):
    """Turns a video into one vector per snippet.

    One whose arithmetic depends on the machine says which it has, in a string `precision`.
    """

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


@runtime_checkable
class PictureEncoder(Protocol):
    """An extractor that also takes a single picture, so that its videos can be searched by one."""

    def embed(self, picture: Picture) -> np.ndarray: ...


class TextEncoder(Protocol):
    """Turns sentences into vectors that can be compared with an extractor's."""

    def encode(self, sentences: Sequence[str]) -> "Tensor":
        """Return unit vectors (sentence, feature)."""

    def is_too_long(self, sentence: str) -> bool: ...


def precision_of(extractor: Extractor) -> str:
    return getattr(extractor, "precision", "float32")
