"""Recordings whose picture and sound both tell the time.

Each frame carries its stamp. Each channel beeps at its own pitch as each second begins.
"""

import io
from dataclasses import dataclass, field
from fractions import Fraction

import av
import numpy as np

from feature_extractors.video import VideoReader
from feature_extractors.video.sound import read_sound
from make_awkward_videos import draw_stamp, read_stamp

RATE = 48_000
B_FRAMES = {"g": "12", "bf": "2", "b_strategy": "0", "sc_threshold": "0", "preset": "veryfast"}
MPEG2 = {"g": "12", "bf": "2", "b": "2M"}


@dataclass
class Sound:
    pitches: tuple = (1000,)
    """One for each channel, with 0 for silence."""
    codec: str = "pcm_s16le"
    layout: str = ""
    span: tuple = ()
    tags: dict = field(default_factory=dict)
    is_default: bool = False
    level: float = 0.4


def record(path, seconds=3, sounds=(), codec="libx264", options=B_FRAMES, **more):
    """Write a recording, and return its path; or with `muxer` and no path, its bytes.

    `clock` is where the file's clock starts, `first` the first stamp, and `frames` those to keep.
    """
    clock, first = more.get("clock", 0), more.get("first", 0)
    file = str(path) if path else io.BytesIO()
    with av.open(file, "w", more.get("muxer"), container_options=more.get("flags", {})) as out:
        out.metadata.update(more.get("tags", {}))
        video, packets = out.add_stream(codec, 25, dict(options), width=192, height=112), []
        video.metadata.update(more.get("picture_tags", {}))
        video.pix_fmt = "yuv411p" if codec == "dvvideo" else more.get("pix_fmt", "yuv420p")
        streams = [_add_sound(out, sound) for sound in sounds]
        out.start_encoding()
        for number in more.get("frames", range(round(25 * seconds))):
            frame = av.VideoFrame.from_ndarray(draw_stamp(first + number / 25, 192, 112), "rgb24")
            frame.pts, frame.time_base = round(25 * clock) + number, Fraction(1, 25)
            packets += video.encode(frame)
        packets += video.encode(None)
        for stream, sound in zip(streams, sounds, strict=True):
            packets += _beeps(stream, sound, sound.span or (0, seconds), clock)
        out.mux(sorted(packets, key=lambda packet: (packet.dts or 0) * packet.time_base))
    return path or file.getvalue()


def _add_sound(out, sound):
    count = len(sound.pitches)
    layout = sound.layout or {1: "mono", 2: "stereo"}.get(count, f"{count} channels")
    stream = out.add_stream(sound.codec, RATE, layout=layout, bit_rate=192_000)
    stream.metadata.update(sound.tags)
    stream.disposition = av.stream.Disposition(int(sound.is_default))
    return stream


def _beeps(stream, sound, span, clock):
    times = np.arange(round(span[0] * RATE), round(span[1] * RATE)) / RATE
    waves = sound.level * np.sin(2 * np.pi * np.outer(times, sound.pitches))
    waves = (waves * (times % 1 < 0.1)[:, None]).astype(np.float32)
    for at in range(0, len(waves), 1920):
        frame = av.AudioFrame.from_ndarray(
            waves[at : at + 1920].reshape(1, -1), "flt", stream.layout.name
        )
        frame.rate, frame.pts = RATE, round((clock + span[0]) * RATE) + at
        yield from stream.encode(frame)
    yield from stream.encode(None)


def stamps(path):
    with VideoReader(path) as video:
        return [read_stamp(frame.rgb())[0] for frame in video.frames()]


def heard(path, start=0, track=None):
    """Return a file's sound from a time on, as (sample, side) from -1 to 1."""
    with VideoReader(path) as video:
        blocks = read_sound(path, video.info.origin_seconds, start, RATE, track)
        return np.concatenate([np.zeros((0, 2)), *blocks]) / 32768


def beeps(sound):
    """Return when each beep begins."""
    loud = np.flatnonzero(np.abs(sound).max(axis=1) > 0.1)
    return (loud[np.diff(loud, prepend=-RATE) > RATE / 4] / RATE).tolist()


def pitches(channel):
    """Return the pitches of one channel's first beep, to the nearest 100 Hz."""
    start = np.argmax(np.abs(channel) > 0.02) + RATE // 50
    levels = np.abs(np.fft.rfft(channel[start:][:2400] * np.hanning(2400))) / 600
    return {int(round(20 * n, -2)) for n in np.flatnonzero(levels > 0.05)}
