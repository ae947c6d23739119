"""Reading subtitles, from beside a video or from inside it, on the picture's clock."""

import html
import re
import warnings
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import av
import pysubs2

from feature_extractors.speech import Line
from feature_extractors.video import VideoInfo
from feature_extractors.video.container import open_container, read_packets
from ranet_core import RanetError
from ranet_core.files import read_text

SIDECAR_SUFFIXES = (".srt", ".vtt", ".ass", ".ssa")
NOT_SPEECH = "\u2060"
"""An invisible word joiner. It ends each cue that we export, so that none is read back as speech
wherever it is copied, and a cue that the user types anew is."""
TEXT_CODECS = {"ass", "ssa", "subrip", "srt", "text", "mov_text", "webvtt"}
VTT_MARKUP = re.compile(r"<\d[\d:.]*>|\n\n(?:NOTE|STYLE|REGION)\b.*?(?=\n\n|\Z)", re.DOTALL)
VTT_CUE_NAME = re.compile(r"(?<=\n\n)(?:.+\n)?(?=.*-->)")


def read_sidecar(path: Path, video: VideoInfo) -> list[Line]:
    """Its times count from the start of the file, where the sound may begin before the picture."""
    text = read_text(path).lstrip()
    if is_vtt := text.startswith("WEBVTT"):  # pysubs2 would take these for spoken text.
        text = VTT_CUE_NAME.sub("0\n", VTT_MARKUP.sub("", text))
    if "-->" in text:  # It takes a number at the end of a cue for that of the next one.
        text += "\n\n0\n"
    try:
        with warnings.catch_warnings(action="ignore"):
            kind = "ass" if text.lower().startswith("[script info]") else None
            events = pysubs2.SSAFile.from_string(text, kind).events if text else []
    except (pysubs2.Pysubs2Error, ValueError, LookupError, TypeError) as error:
        raise RanetError(f"Cannot read {path}: it is not SRT, WebVTT or ASS.") from error
    lines = _lines(events, video.lead_seconds)
    return [replace(line, text=html.unescape(line.text)) for line in lines] if is_vtt else lines


def read_embedded(path: Path, video: VideoInfo) -> list[list[Line]]:
    """Return the lines of each text track. Tracks of pictures, as on DVDs, are left out."""
    with open_container(path) as container:
        streams = [
            stream
            for stream in container.streams.subtitles
            if stream.codec_context and stream.codec_context.name in TEXT_CODECS
        ]
        tracks: dict[int, list[pysubs2.SSAEvent]] = {stream.index: [] for stream in streams}
        for packet in read_packets(container, streams) if streams else ():
            with suppress(av.FFmpegError):
                tracks[packet.stream.index] += _events(packet)
    return [lines for own in tracks.values() if (lines := _lines(own, video.origin_seconds))]


def _events(packet: av.Packet) -> list[pysubs2.SSAEvent]:
    if packet.pts is None or packet.time_base is None:
        return []
    start, length = (round(1000 * n * packet.time_base) for n in (packet.pts, packet.duration or 0))
    # FFmpeg gives every kind of text as an ASS event, whose ninth field is the text.
    texts = (each.ass.decode(errors="replace").split(",", 8)[-1] for each in packet.decode())
    return [pysubs2.SSAEvent(start, start + length, text) for text in texts]


def _lines(events: Iterable[pysubs2.SSAEvent], zero_seconds: float) -> list[Line]:
    lines: dict[Line, None] = {}
    for event in sorted(events):
        text, start = " ".join(event.plaintext.split()), max(0, event.start / 1000 - zero_seconds)
        is_speech = not (event.is_comment or event.is_drawing or text.endswith(NOT_SPEECH))
        if text and is_speech and event.end > 1000 * zero_seconds:
            lines[Line(start, max(event.end / 1000 - zero_seconds, start + 0.1), text)] = None
    return list(lines)
