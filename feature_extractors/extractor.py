"""The interface that every video feature extractor has."""

from collections.abc import Generator
from typing import Protocol

from feature_extractors.video import VideoReader
from ranet_core import Snippets


class Extractor(Protocol):
    """Turns a video into one vector per snippet. Making one is cheap: weights load on first use."""

    @property
    def identity(self) -> str:
        """Names the weights and the settings. Features are stored under it, so it must change
        whenever old vectors could not be mixed with new ones."""

    def load(self) -> None:
        """Load the weights now, rather than during the first extraction."""

    def extract(self, video: VideoReader, start_seconds: float = 0) -> Generator[Snippets]:
        """Yield short stretches that follow one another up to the end of the video.

        To resume, pass the end of a stretch as `start_seconds`.
        """
