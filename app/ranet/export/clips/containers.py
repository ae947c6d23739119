"""The kinds of file that a lossless clip can be, and which tracks each can hold."""

import io
from collections.abc import Mapping
from contextlib import suppress
from fractions import Fraction
from itertools import islice
from pathlib import Path

import av
from av.container import OutputContainer
from av.stream import Disposition, Stream

from feature_extractors.video.container import is_movie
from feature_extractors.video.demuxer import Demuxer
from feature_extractors.video.probing import has_alpha_beside
from feature_extractors.video.sound_tracks import is_decodable
from ranet.export.clips.reel import TICK
from ranet_core import RanetError

MUXERS = {
    f".{suffix}": muxer
    for muxer, suffixes in {
        "mov": "mov",
        "mp4": "mp4 m4v",
        "matroska": "mkv",
        "webm": "webm",
        "mxf": "mxf",
        "mpegts": "ts mts m2ts",
        "vob": "mpg vob",
        "avi": "avi",
        "asf": "wmv asf",
        "flv": "flv",
        "gif": "gif",
    }.items()
    for suffix in suffixes.split()
}
WITH_EDIT_LISTS = {"mov", "mp4"}
TRIED_PACKETS = 20
"""Some kinds of file refuse a track only when they see its first packet."""
COUNTED_IN_FRAMES = {"mxf", "avi"}
MOVIE_OPTIONS = {"movflags": "use_metadata_tags", "movie_timescale": str(TICK.denominator)}
OPTIONS = {
    ".mov": MOVIE_OPTIONS,
    # Dolby Vision's box counts as unofficial.
    **dict.fromkeys([".mp4", ".m4v"], MOVIE_OPTIONS | {"strict": "unofficial"}),
    **{suffix: {"mpegts_m2ts_mode": "1"} for suffix in (".mts", ".m2ts")},
}
WHOLE_FILE_TAGS = (
    *("major_brand", "minor_version", "compatible_brands", "encoder", "timecode"),
    *("duration", "bps", "number_of_", "_statistics"),
)
"""The beginnings of tags that are true of the source, and not of a part of it."""


def suffix_that_holds(video: Path, wanted: str) -> str:
    """Return `wanted` if such a file can hold a video's picture and sound, or else one that can."""
    with Demuxer(video) as source:
        rate = Fraction(source.picture.average_rate or 25)
        nearest = [".mp4"] if wanted == ".mov" else []
        for suffix in dict.fromkeys([wanted, *nearest, video.suffix.lower(), ".mov", ".mkv"]):
            with (
                suppress(KeyError, ValueError, av.FFmpegError),
                open_copy(io.BytesIO(), suffix) as out,
            ):
                source.rewind()
                copies = add_copies(out, source, rate)
                out.start_encoding()
                for packet in islice(source.packets(*copies), TRIED_PACKETS):
                    if copy := copies.pop(packet.stream_index, None):
                        packet.stream, packet.pts, packet.dts = copy, 0, 0
                        out.mux(packet)
                out.close()
                return suffix
    raise RanetError(
        f"Cannot copy a part of {video}: FFmpeg cannot write it as it is. Export ProRes."
    )


def open_copy(file: Path | io.BytesIO, suffix: str) -> OutputContainer:
    return av.open(file, "w", MUXERS[suffix], container_options=OPTIONS.get(suffix))


def add_copies(out: OutputContainer, source: Demuxer, rate: Fraction) -> dict[int, Stream]:
    """Add a stream for each that can be copied, the picture first, and return them by its index.

    Raise ValueError if the picture or any sound cannot be.
    """
    copies, muxer = {}, out.format.name
    for stream in sorted(_tracks(source), key=lambda each: each is not source.picture):
        is_sound = isinstance(stream, av.AudioStream) and is_decodable(stream)
        if stream is source.picture or is_sound:
            copies[stream.index] = _add_copy(out, stream)
        elif _may_be_copied(stream, muxer):
            with suppress(ValueError):
                copies[stream.index] = _add_copy(out, stream)
    picture = copies[source.picture.index]
    assert isinstance(picture, av.VideoStream)
    picture.codec_context.framerate = rate
    picture.time_base = 1 / rate if muxer in COUNTED_IN_FRAMES else TICK
    out.metadata.update(_tags(source.container.metadata))
    return copies


def tracks_left_out(source: Demuxer, copies: Mapping[int, Stream]) -> list[str]:
    return [
        f"{each.index + 1} ({each.type})" for each in _tracks(source) if each.index not in copies
    ]


def _tracks(source: Demuxer) -> list[Stream]:
    """Cover art is no track, and a timecode, which has one sample, is written anew."""
    return [
        stream
        for stream in source.container.streams
        if not stream.disposition & Disposition.attached_pic
        and not (stream.type == "data" and stream.frames == 1)
    ]


def _may_be_copied(stream: Stream, muxer: str) -> bool:
    if stream.type == "data":  # Of cameras' own data, FFmpeg can write only GoPro's.
        return muxer in WITH_EDIT_LISTS and "GoPro MET" in stream.metadata.get("handler_name", "")
    if stream.type == "attachment":
        return muxer == "matroska"
    if stream.type == "subtitle" and muxer == "mpegts":  # It would take any, as nameless data.
        return stream.container.format.name == muxer
    return stream.type in {"video", "subtitle"} and bool(stream.codec_context)


def _would_be_spoilt(stream: Stream, muxer: str) -> bool:
    """Tell of the copies that FFmpeg writes without complaint, and that do not play as they did."""
    if isinstance(stream, av.VideoStream):
        if stream.name == "gif" or has_alpha_beside(stream):
            return muxer not in ({"gif"} if stream.name == "gif" else {"matroska", "webm"})
        return bool(stream.format and stream.format.has_palette)  # Only the first packet has it.
    return stream.name == "pcm_dvd"


def _add_copy(out: OutputContainer, stream: Stream) -> Stream:
    if _would_be_spoilt(stream, out.format.name):
        raise ValueError(f"{out.format.name} would spoil {stream.name}")
    copy = out.add_stream_from_template(stream, opaque=True)
    copy.metadata.update(_tags(stream.metadata))
    copy.disposition = stream.disposition
    if stream.type == "video" and out.format.name in WITH_EDIT_LISTS:
        # The tag tells the kinds of ProRes apart, and Apple's players refuse FFmpeg's for HEVC.
        is_from_movie = is_movie(stream.container)
        if is_from_movie and (out.format.name == "mov" or stream.name == "hevc"):
            copy.codec_tag = stream.codec_tag
        elif stream.name == "hevc":
            copy.codec_tag = "hvc1"
    return copy


def _tags(tags: Mapping[str, str]) -> dict[str, str]:
    return {
        name: text for name, text in tags.items() if not name.lower().startswith(WHOLE_FILE_TAGS)
    }
