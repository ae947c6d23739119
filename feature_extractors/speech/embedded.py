"""The cues of the subtitle tracks inside a video.

Most packets are plain text, and are read as that. FFmpeg's decoders would reject a whole cue for
one byte that is not UTF-8, and would take a name in angle brackets for a tag.
"""

from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import av
import webencodings
from av.stream import Stream

from feature_extractors.speech.cues import Cue, ass_cue, text_cue
from feature_extractors.video.clock import span_seconds
from feature_extractors.video.demuxer import Demuxer

CAPTIONS = "cc_dec"
"""CEA-608: commands to a screen, which only the decoder can turn into text."""
TEXT_CODECS = {"ass", "ssa", "subrip", "srt", "text", "mov_text", "webvtt", CAPTIONS}
PICTURE_CODECS = {"dvbsub", "dvdsub", "pgssub", "xsub"}
CAPTION_SECONDS = 8
"""The longest that a caption is taken to stay, if nothing replaces it."""


def embedded_cues(path: Path, origin_seconds: float) -> list[list[Cue] | None]:
    """Return each track's cues, timed from the first frame, or None if its format is unknown.

    A track of pictures, as on DVDs, has no cues. U+FFFD stands for whatever could not be read.
    """
    with Demuxer(path) as demuxer:
        streams: list[Stream] = [*demuxer.container.streams.subtitles]
        codecs = {s: s.codec_context and s.codec_context.name for s in streams}
        tracks: dict[Stream, list[Cue]] = {s: [] for s in codecs if codecs[s] in TEXT_CODECS}
        for stream in tracks:
            if codecs[stream] == CAPTIONS:  # Give the screen as it changes, not once it has gone.
                stream.codec_context.options = {"real_time": "1"}
        for packet in demuxer.packets(*(stream.index for stream in tracks)) if tracks else ():
            if span := span_seconds(packet):
                start, end = (seconds - origin_seconds for seconds in span)
                tracks[packet.stream] += _cues(packet, start, end)
        for stream, cues in tracks.items():
            if codecs[stream] == CAPTIONS:
                cues[:-1] = map(_until_replaced, pairwise(cues))
        return [[] if codecs[s] in PICTURE_CODECS else tracks.get(s) for s in codecs]


def _cues(packet: av.Packet, start: float, end: float) -> list[Cue]:
    codec, data = packet.stream.codec_context.name, bytes(packet)
    if codec == CAPTIONS:
        try:
            return [_ass_event(start, start + CAPTION_SECONDS, s.ass) for s in packet.decode()]
        except av.FFmpegError:
            return [text_cue(start, end, "\ufffd")]
    if codec in {"ass", "ssa"}:
        return [_ass_event(start, end, data)]
    if codec != "mov_text":
        return [text_cue(start, end, _text(data))]
    after = 2 + int.from_bytes(data[:2])  # The text's length comes before it, and styles after.
    cue = text_cue(start, end, _text(data[2:after]))
    return [replace(cue, highlight=cue.highlight + data[after:].hex())]


def _ass_event(start: float, end: float, data: bytes) -> Cue:
    fields = _text(data).split(",", 8)
    return ass_cue(start, end, fields[-1], style="".join(fields[2:3]))


def _text(data: bytes) -> str:
    text, _ = webencodings.decode(data, "utf-8", errors="replace")
    return str(text).rstrip("\0").replace("\r", "\n")


def _until_replaced(pair: tuple[Cue, Cue]) -> Cue:
    cue, following = pair
    return replace(cue, end_seconds=min(cue.end_seconds, following.start_seconds))
