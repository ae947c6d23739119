"""What a camera wrote on its recording."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

import av
from av.container import InputContainer

DATE_TAGS = ("com.apple.quicktime.creationdate", "creation_time", "modification_date")
"""Apple's comes first: it has the time zone, and stays when a phone trims or shares a video."""


@dataclass(frozen=True, slots=True)
class CameraTags:
    timecode: str = ""
    """The label of the first frame."""
    reel: str = ""
    """The name of the tape or card."""
    created: str = ""
    """When it was recorded, in ISO 8601."""


def read_tags(container: InputContainer, stream: av.VideoStream) -> CameraTags:
    owners = (container, *list(container.streams)[::-1], stream)
    tags = {key.lower(): text for each in owners for key, text in each.metadata.items()}
    created = next(filter(None, (_date(tags.get(name, "")) for name in DATE_TAGS)), "")
    return CameraTags(tags.get("timecode", ""), tags.get("reel_name", ""), created)


def _date(text: str) -> str:
    """A clock that was never set gives no date."""
    with suppress(ValueError):
        if (date := datetime.fromisoformat(text)).year > 1970:
            return date.isoformat()
    return ""
