"""What a camera wrote on its recording."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import av
from av.container import InputContainer

from feature_extractors.video import quicktime
from feature_extractors.video.container import is_movie, reading
from feature_extractors.video.smpte import LABEL

DATE_TAGS = ("com.apple.quicktime.creationdate", "creation_time", "modification_date")
"""Apple's comes first: it has the time zone, and stays when a phone trims or shares a video."""
REEL_TAGS = ("reel_name", "com.apple.proapps.reel")
BARE_STREAMS = {"mpeg", "mpegts", "mpegvideo"}
"""These have no place for a timecode but the picture's own headers."""
HEAD_BYTES = 256 * 1024
MXF_BASE = re.compile(
    rb"\x02\x53\x01\x01\x0d\x01{5}\x14\x00.{,120}?\x15\x02\x00\x02(..)", re.DOTALL
)
"""The key of a timecode component, and then its rounded base."""
DV_TIMECODE = re.compile(rb"\x1f\x07\x00[\x3f\xbf].{76}\x3f\x07\x00...\x13(....)", re.DOTALL)
"""A frame's header block, and then the first pack of its subcode."""


@dataclass(frozen=True, slots=True)
class CameraTags:
    timecode: str = ""
    """The label of the first frame, with a semicolon if it is drop-frame."""
    timecode_base: int = 0
    """How many labels make a second, where the file says so. The picture may have more frames."""
    has_timecode_track: bool = False
    """The timecode is in a `tmcd` track, or is MXF's or DV's own, so every editor can see it."""
    reel: str = ""
    """The name of the tape or card."""
    created: str = ""
    """When it was recorded, in ISO 8601."""


def read_tags(
    container: InputContainer, stream: av.VideoStream, first: av.VideoFrame
) -> CameraTags:
    """Read a few headers, without moving the demuxer. MPEG's timecode is in the `first` frame."""
    layers = [container.metadata, *[s.metadata for s in container.streams][::-1], stream.metadata]
    tags = {key.lower(): text for layer in layers for key, text in layer.items() if text}
    with reading(Path(container.name)):
        timecode = _timecode(container, stream, first, tags)
    return CameraTags(
        *(timecode if LABEL.fullmatch(timecode[0]) else ("", 0, False)),
        reel=next((tags[name].strip() for name in REEL_TAGS if name in tags), ""),
        created=next(filter(None, (_date(tags.get(name, "")) for name in DATE_TAGS)), ""),
    )


def _timecode(
    container: InputContainer,
    stream: av.VideoStream,
    first: av.VideoFrame,
    tags: Mapping[str, str],
) -> tuple[str, int, bool]:
    path, kind, label = Path(container.name), container.format.name, tags.get("timecode", "")
    if is_movie(container) and container.streams.data:
        with path.open("rb") as file:
            if track := quicktime.timecode_track(file, {s.id: s for s in container.streams.data}):
                return *track, True
            if label and quicktime.sony_drops_frames(file):
                label = re.sub(r":(\d+)$", r";\1", label)
    elif kind == "mxf" and label:
        base = _in_head(path, MXF_BASE)
        return label, int.from_bytes(base), True
    elif stream.codec_context.name == "dvvideo" and kind in {"dv", "avi"}:
        return label or _dv_label(_in_head(path, DV_TIMECODE)), 0, True
    elif kind in BARE_STREAMS:
        label = first.metadata.get("timecode", "")
        label = label if label.strip("0:;") else ""  # Every encoder counts from zero.
    return label, 0, False


def _in_head(path: Path, pattern: re.Pattern[bytes]) -> bytes:
    with path.open("rb") as file:
        found = pattern.search(file.read(HEAD_BYTES))
    return found[1] if found else b""


def _dv_label(pack: bytes) -> str:
    """Its digits are decimal, frames first, between flags. With no timecode, every bit is set."""
    if not pack:
        return ""
    frames, seconds, minutes, hours = pack
    clock = f"{hours & 0x3F:02x}:{minutes & 0x7F:02x}:{seconds & 0x7F:02x}"
    return f"{clock}{';' if frames & 0x40 else ':'}{frames & 0x3F:02x}"


def _date(text: str) -> str:
    """A clock that was never set gives no date."""
    with suppress(ValueError):
        if (date := datetime.fromisoformat(text)).year > 1970:
            return date.isoformat()
    return ""
