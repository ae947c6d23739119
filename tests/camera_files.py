"""Tiny videos with the tracks and tags that cameras write."""

import re
import struct
from fractions import Fraction

import av
import numpy as np

CODECS = {".mxf": "mpeg2video", ".ts": "mpeg2video", ".dv": "dvvideo", ".avi": "dvvideo"}


def write_camera(
    path, rate=25, size=(64, 48), sounds=(), aspect=1, turn=None, options=None, **tags
):
    """Write a second of video, with a silent stream for each layout in `sounds`."""
    codec, rate = CODECS.get(path.suffix, "mpeg4"), Fraction(rate)
    with av.open(str(path), "w") as out:
        video = out.add_stream(codec, rate, options, width=size[0], height=size[1])
        video.codec_context.sample_aspect_ratio = Fraction(aspect)
        (out if path.suffix in CODECS else video).metadata.update(tags)
        if turn:
            video.set_display_rotation(*turn)
        streams = [out.add_stream("pcm_s16le", 48_000, layout=layout) for layout in sounds]
        frame = av.VideoFrame.from_ndarray(
            np.zeros((size[1] * 3 // 2, size[0]), np.uint8), "yuv420p"
        )
        for frame.pts in range(round(rate)):
            out.mux(video.encode(frame))
        out.mux(video.encode(None))
        for stream in streams:
            silence = np.zeros((1, 48_000 * stream.channels), np.int16)
            sound = av.AudioFrame.from_ndarray(silence, "s16", stream.layout.name)
            sound.sample_rate, sound.pts = 48_000, 0
            out.mux([*stream.encode(sound), *stream.encode(None)])
    return path


def patch(path, pattern, offset, layout, *values):
    """Overwrite some fields, at an offset from the end of a pattern's last match."""
    data = bytearray(path.read_bytes())
    *_, found = re.finditer(pattern, data, re.DOTALL)
    struct.pack_into(layout, data, found.end() + offset, *values)
    path.write_bytes(data)
    return path


def set_timecode_track(path, count, flags, scale, duration, base):
    """Rewrite the `tmcd` track of a movie."""
    patch(path, rb"stsd.{12}tmcd", 12, ">IIIB", flags, scale, duration, base)
    with av.open(str(path)) as movie:
        position = movie.streams.data[0].index_entries[0].pos
    return patch(path, rb"\A", position, ">I", count)


def write_sony(path, rate, xml=b""):
    """Write a movie whose timecode, 14:09:42:20, is only in an `rtmd` track."""
    size = write_camera(path, rate, timecode="01:00:00:00").stat().st_size
    patch(patch(path, rb"stsd.{12}(?=tmcd)", 0, "4s", b"rtmd"), b"stco", 8, ">I", size + 8)
    with path.open("ab") as file:
        file.write(struct.pack(">I4s13x5B14x", 40, b"free", 14, 9, 42, 0, 20))
        file.write(struct.pack(">I4s4x", 12 + len(xml), b"meta") + xml)
    return path
