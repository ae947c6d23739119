"""The export formats, by name."""

from dataclasses import dataclass
from pathlib import Path

from ranet.export.clips.containers import MUXERS
from ranet.export.clips.still import KINDS
from ranet_core import RanetError


@dataclass(frozen=True, slots=True)
class Format:
    title: str
    suffix: str
    one_file_per: str = ""
    """Either "video", for a format that cannot name a video, or "moment"."""
    has_size: bool = False
    has_rate: bool = False
    """Whether the user's choice of a size, and of a frame rate, changes the file."""
    suffixes: tuple[str, ...] = ()
    """All the endings that it may have, where the ending chooses the kind of file."""


FORMATS = {
    "mp4": Format("One MP4 reel", ".mp4", has_size=True, has_rate=True),
    "clips": Format("An MP4 for each moment", ".mp4", "moment", has_size=True, has_rate=True),
    "prores": Format("ProRes, for each moment", ".mov", "moment"),
    "lossless": Format("A lossless copy of each moment", ".mov", "moment", suffixes=(*MUXERS,)),
    "still": Format("A still from each moment", ".png", "moment", suffixes=(*KINDS,)),
    "xml": Format("FCP7 XML, for Resolve", ".xml", has_size=True, has_rate=True),
    "premiere": Format("FCP7 XML, for Premiere", ".xml", has_size=True, has_rate=True),
    "fcpxml": Format("FCPXML, for Final Cut Pro", ".fcpxml", has_size=True, has_rate=True),
    "otio": Format("OpenTimelineIO", ".otio", has_rate=True),
    "edl": Format("CMX 3600 EDL", ".edl", has_rate=True),
    "csv": Format("CSV, for spreadsheets", ".csv"),
    "losslesscut": Format("CSV, for LosslessCut", ".csv", "video"),
    "json": Format("JSON", ".json"),
    "srt": Format("SRT subtitles", ".srt", "video"),
    "annotations": Format("Annotations, for training", ".jsonl"),
}


def choose_format(path: Path, name: str | None) -> str:
    """Return the named format, or else the first with the file's extension."""
    suffix = path.suffix.lower()
    by_suffix = (key for key, each in FORMATS.items() if suffix in {each.suffix, *each.suffixes})
    name = name.lower() if name else next(by_suffix, None)
    if name not in FORMATS:
        raise RanetError(
            f"Cannot tell how to export {path}. End its name in one of "
            f"{', '.join(dict.fromkeys(each.suffix for each in FORMATS.values()))}, "
            f"or name a format: {', '.join(FORMATS)}."
        )
    if (suffixes := FORMATS[name].suffixes) and suffix not in suffixes:
        raise RanetError(
            f"Cannot export {path} as {name}. End its name in one of {', '.join(suffixes)}."
        )
    return name
