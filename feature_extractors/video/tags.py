"""What a camera wrote on its recording."""

from dataclasses import dataclass

import av
from av.container import InputContainer


@dataclass(frozen=True, slots=True)
class CameraTags:
    timecode: str = ""
    """The label of the first frame."""


def read_tags(container: InputContainer, stream: av.VideoStream) -> CameraTags:
    tags = [each.metadata for each in (stream, *container.streams, container)]
    return CameraTags(next((t["timecode"] for t in tags if "timecode" in t), ""))
