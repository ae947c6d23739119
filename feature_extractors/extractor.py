"""The interface that every video feature extractor has."""

from collections.abc import Generator
from typing import Protocol

from feature_extractors.video import VideoReader
from ranet_core import Snippets


class Extractor(Protocol):
    """Turns a video into one vector per snippet."""

    def extract(self, video: VideoReader, start_seconds: float = 0) -> Generator[Snippets]:
        """Yield short stretches that follow one another up to the end of the video.

        To resume, pass the end of a stretch as `start_seconds`.
        """
