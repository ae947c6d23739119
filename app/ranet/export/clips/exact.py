"""Moments encoded anew, so that they are exact to the frame and upright: H.264 and ProRes."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np

from feature_extractors.video import Frame, VideoReader, colour
from feature_extractors.video.sound import read_channels, read_sound
from ranet.export.clips.fitting import Canvas
from ranet.export.clips.labels import add_projection, label, projection_of
from ranet.export.clips.movie_file import end_at
from ranet.export.clips.reel import SOUND_RATE, TICK, Reel
from ranet.export.clips.spans import frames_of
from ranet.results import Moment
from ranet.timecode import source_timecode

H264_OPTIONS = {"crf": "18", "preset": "veryfast"}
AAC_BITS_PER_SECOND = 192_000
PRORES_HQ, PRORES_4444 = "3", "4"
FIELD_ORDERS = {"upper": 4, "lower": 5}
"""As FFmpeg numbers interleaved fields."""


class Colours(NamedTuple):
    """The tags that a codec can carry, numbered as in ITU-T H.273."""

    matrices: Container[int]
    primaries: Container[int]
    transfers: Container[int]


H264_COLOURS = Colours(colour.FFMPEG_MATRICES, {1, *range(4, 13), 22}, {1, *range(4, 19)})
PRORES_COLOURS = Colours({1, 6, 9}, {1, 5, 6, 9, 11, 12}, {1, 16, 18})
"""For any other, the encoder writes a reserved number that FFmpeg then refuses to convert."""


def write_h264(
    moments: Sequence[Moment],
    path: Path,
    has_sound: bool,
    size: tuple[int, int] | None = None,
    rate: Fraction | None = None,
) -> Iterator[float]:
    """Join moments into one MP4, yielding the seconds done. The first gives its size and labels."""
    with VideoReader(moments[0].video) as video:
        first = next(shown := frames_of(video, moments[0].span))
        info, projection = video.info, projection_of(first.frame.coded)
        canvas = _canvas(
            first.frame, size or (info.width_pixels, info.height_pixels), "yuv420p", H264_COLOURS
        )
        is_one_video = len({moment.video for moment in moments}) == 1
        if not (first.frame.is_ordinary and is_one_video):
            canvas = Canvas(canvas.width_pixels, canvas.height_pixels, canvas.pixel_format)
        own_rate = source_timecode(info)[0].rate
        options = {"movie_timescale": str(TICK.denominator)}
        options |= {} if projection else {"movflags": "faststart"}
        with av.open(str(path), "w", "mp4", container_options=options) as out:
            reel = Reel(out, canvas, "libx264", rate or own_rate, is_even=bool(rate))
            reel.picture.codec_context.options = dict(H264_OPTIONS)
            if has_sound:
                reel.add_sound("aac", "stereo", AAC_BITS_PER_SECOND)
            # A timecode counts on evenly, so it is true only of one moment at its own rate.
            if len(moments) == 1 and rate in {None, own_rate}:
                label(out, reel.picture, info, first.start_seconds)
            elif is_one_video:
                label(out, reel.picture, info, None)
            yield from reel.append(chain([first], shown), partial(_stereo, video))
            for moment in moments[1:]:
                with VideoReader(moment.video) as other:
                    yield from reel.append(frames_of(other, moment.span), partial(_stereo, other))
            seconds = reel.finish()
    end_at(path, seconds)
    add_projection(path, projection if is_one_video else b"")


def write_prores(moment: Moment, path: Path) -> Iterator[float]:
    """Write a moment for editing, with its HDR, alpha, fields and every channel of its sound."""
    with VideoReader(moment.video) as video:
        info, stored = video.info, video.info.stored
        keeps_shape = not (stored.rotation_degrees or stored.is_mirrored)
        keeps_fields = keeps_shape and stored.field_order in FIELD_ORDERS
        video.deinterlaces = not keeps_fields
        first = next(shown := frames_of(video, moment.span))
        size = (stored.width_pixels, stored.height_pixels) if keeps_shape else first.frame.size
        has_alpha = first.frame.has_alpha
        canvas = replace(
            _canvas(
                first.frame, size, "yuva444p10le" if has_alpha else "yuv422p10le", PRORES_COLOURS
            ),
            pixel_aspect=stored.pixel_aspect if keeps_shape else Fraction(1),
            is_untouched=True,
        )
        with av.open(str(path), "w", "mov") as out:
            reel = Reel(out, canvas, "prores_aw", source_timecode(info)[0].rate, is_even=True)
            encoder = reel.picture.codec_context
            encoder.options = {"profile": PRORES_4444 if has_alpha else PRORES_HQ, "vendor": "apl0"}
            if keeps_fields:
                encoder.options["flags"] = "+ildct"
                encoder.field_order = FIELD_ORDERS[stored.field_order]
            for track in info.sound_tracks:
                if track.is_decodable:
                    reel.add_sound("pcm_s24le", track.layout)
            label(out, reel.picture, info, first.start_seconds)
            sound = partial(read_channels, video.path, info.origin_seconds, rate=SOUND_RATE)
            yield from reel.append(chain([first], shown), sound)
            reel.finish()
    add_projection(path, projection_of(first.frame.coded))


def _canvas(frame: Frame, size: tuple[int, int], pixel_format: str, known: Colours) -> Canvas:
    """Return a canvas with a frame's own colours where it can, so that they need no converting."""
    coded, usual = frame.coded, colour.BT2020 if frame.is_hdr else colour.BT709
    return Canvas(
        size[0] + size[0] % 2,
        size[1] + size[1] % 2,
        pixel_format,
        coded.colorspace if coded.colorspace in known.matrices else usual,
        coded.color_primaries if coded.color_primaries in known.primaries else usual,
        coded.color_trc if coded.color_trc in known.transfers else colour.BT709,
    )


def _stereo(video: VideoReader, start_seconds: float) -> Iterator[np.ndarray]:
    blocks = read_sound(video.path, video.info.origin_seconds, start_seconds, SOUND_RATE)
    return (block.astype(np.float32) / 32768 for block in blocks)
