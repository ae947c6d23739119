"""The cues of the subtitle tracks inside a video.

Their packets are plain text, and are read as that. FFmpeg's decoders would reject a whole cue for
one byte that is not UTF-8, and would take a name in angle brackets for a tag.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import webencodings

from feature_extractors.speech.cues import Cue, ass_cue, text_cue
from feature_extractors.video.container import open_container, read_packets

TEXT_CODECS = {"ass", "ssa", "subrip", "srt", "text", "mov_text", "webvtt"}


@dataclass(frozen=True, slots=True)
class _Packet:
    track: int
    codec: str
    start_seconds: float
    end_seconds: float
    data: bytes


def embedded_cues(path: Path, origin_seconds: float) -> list[list[Cue]]:
    """Return each text track's cues, timed from the first frame. Pictures, as on DVDs, are left."""
    tracks: dict[int, list[Cue]] = {}
    for packet in _packets(path, origin_seconds):
        tracks.setdefault(packet.track, []).append(_cue(packet))
    return [tracks[index] for index in sorted(tracks)]


def _packets(path: Path, origin_seconds: float) -> Iterator[_Packet]:
    with open_container(path) as container:
        codecs = {
            s.index: s.codec_context.name for s in container.streams.subtitles if s.codec_context
        }
        streams = [container.streams[index] for index in codecs if codecs[index] in TEXT_CODECS]
        for packet in read_packets(container, streams) if streams else ():
            if packet.pts is not None and packet.time_base is not None:
                start = float(packet.pts * packet.time_base) - origin_seconds
                end = start + float((packet.duration or 0) * packet.time_base)
                index = packet.stream.index
                yield _Packet(index, codecs[index], start, end, bytes(packet))


def _cue(packet: _Packet) -> Cue:
    span, data, styles = (packet.start_seconds, packet.end_seconds), packet.data, b""
    if packet.codec == "mov_text":  # The text's length comes before it, and its styles after.
        end = 2 + int.from_bytes(data[:2])
        data, styles = data[2:end], data[end:]
    text = webencodings.decode(data, "utf-8", errors="replace")[0].rstrip("\0").replace("\r", "\n")
    if packet.codec in {"ass", "ssa"}:
        fields = text.split(",", 8)
        return ass_cue(*span, fields[-1], "".join(fields[2:3]))
    cue = text_cue(*span, text)
    return replace(cue, highlight=styles.hex()) if styles else cue
