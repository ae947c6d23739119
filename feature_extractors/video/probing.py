"""Describing a video from its header and its first frame."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import islice, pairwise
from statistics import mean

import av
from av.container import InputContainer
from av.stream import Stream

from feature_extractors.video import colour, quicktime
from feature_extractors.video.container import check_length, is_movie, reading
from feature_extractors.video.deinterlacing import field_order
from feature_extractors.video.demuxer import Demuxer
from feature_extractors.video.frame import Frame
from feature_extractors.video.info import StoredPicture, VideoInfo
from feature_extractors.video.sound_tracks import sound_tracks
from feature_extractors.video.tags import read_tags

OUTLASTING_SECONDS = 0.5
"""Sound that ends sooner after the picture is an encoder's padding, and adds no length."""
OVERSCAN_SHARE = 0.96
"""A header that keeps more of each side marks only a tape's margins, which editors keep."""
RATE_PACKETS = 120
MAX_RATE = 1000


def describe(
    demuxer: Demuxer, first: Frame, origin_seconds: float, rate: Fraction, has_odd_times: bool
) -> VideoInfo:
    container, stream, coded = demuxer.container, demuxer.picture, first.coded
    duration_seconds = max(_stated_duration(demuxer, origin_seconds), first.duration_seconds)
    check_length(demuxer.path, duration_seconds)
    starts = [start for start, _ in _sound_spans(container)]
    is_upright = first.size == (stream.width, stream.height) and not (
        first.quarter_turns or first.is_mirrored or coded.interlaced_frame
    )
    has_own_colours = first.is_ordinary and stream.codec_context.colorspace in {
        *colour.FFMPEG_MATRICES,
        colour.UNSPECIFIED,
    }
    is_even = abs((stream.average_rate or 0) / (stream.guessed_rate or rate) - 1) < 0.01
    return VideoInfo(
        *first.size,
        stored=StoredPicture(
            coded.width,
            coded.height,
            Fraction(stream.sample_aspect_ratio or 1),
            90 * first.quarter_turns,
            first.is_mirrored,
            field_order(coded),
        ),
        duration_seconds=duration_seconds,
        frame_rate=rate,
        origin_seconds=origin_seconds,
        lead_seconds=origin_seconds - min([origin_seconds, *starts]),
        container=container.format.name,
        codec=stream.codec_context.codec.canonical_name,
        sound_tracks=sound_tracks(container),
        camera=read_tags(container, stream, coded),
        is_plain=is_upright
        and has_own_colours
        and is_even
        and not has_odd_times
        and len(container.streams.video) == 1,
    )


def frame_rate(demuxer: Demuxer) -> Fraction:
    """Return the rate at which most frames follow each other.

    FFmpeg's guess is a rate on which every frame falls, so a few late ones multiply it.
    """
    stream = demuxer.picture
    if demuxer.is_raw:
        return demuxer.raw_rate
    guess, average = Fraction(stream.guessed_rate or stream.average_rate or 25), stream.average_rate
    if average and guess < 1.4 * average and guess < MAX_RATE:
        return guess
    with Demuxer(demuxer.path) as own:
        packets = islice(own.packets(stream.index), RATE_PACKETS)
        stamps = sorted({packet.pts for packet in packets if packet.pts is not None})
    steps = sorted(after - before for before, after in pairwise(stamps))
    if not (middle := steps[len(steps) // 4 : len(steps) - len(steps) // 4]):
        return guess if guess < MAX_RATE else Fraction(25)
    usual = 1 / (mean(map(Fraction, middle)) * Fraction(stream.time_base or 1))
    # A screen recording may begin idly, and then says nothing of its rate.
    is_typical = not average or usual > 0.8 * average or guess >= MAX_RATE
    return usual.limit_denominator(1001) if is_typical and guess > 1.4 * usual else guess


def is_in_decode_order(
    demuxer: Demuxer, head: Sequence[av.Packet], frames: Iterator[av.VideoFrame]
) -> bool:
    """Tell from the first packets, and if need be their frames, that stamps are not for showing."""
    name = demuxer.container.format.name
    if name == "avi":
        return True
    if len(head) == 1 or not _rises(packet.pts for packet in head):
        return False
    if name.startswith(("mov", "mpegts")) and any(packet.pts != packet.dts for packet in head):
        return False  # It stores both kinds.
    return demuxer.is_raw or not _rises(frame.pts for frame in islice(frames, len(head)))


def _rises(stamps: Iterable[int | None]) -> bool:
    return all(a <= b for a, b in pairwise(stamp for stamp in stamps if stamp is not None))


def crop(demuxer: Demuxer, coded: av.VideoFrame) -> str:
    """Return the filter that crops a movie as its header asks, as for a Live Photo; or nothing."""
    if not is_movie(demuxer.container):
        return ""
    with reading(demuxer.path), demuxer.path.open("rb") as file:
        aperture = quicktime.clean_aperture(file, demuxer.picture.id)
    if not aperture:
        return ""
    width, height, right, down = aperture
    shares = width / coded.width, height / coded.height
    if min(shares) > OVERSCAN_SHARE or not 0 < min(shares) <= max(shares) <= 1:
        return ""
    return f"crop=min(iw,{width}):min(ih,{height}):(iw-ow)/2+{right}:(ih-oh)/2+{down}"


def has_alpha_beside(stream: Stream) -> bool:
    """Tell whether a WebM file holds a stream's alpha apart from its frames."""
    return any(name.lower() == "alpha_mode" and on == "1" for name, on in stream.metadata.items())


def has_alpha(coded: av.VideoFrame, demuxer: Demuxer) -> bool:
    if not (coded.format.has_palette or any(part.is_alpha for part in coded.format.components)):
        return False
    # In AVI, screen recorders leave the fourth byte at zero and mean nothing by it.
    if demuxer.container.format.name == "avi" and coded.format.is_rgb:
        return bool(coded.to_ndarray(format="rgba")[..., 3].any())
    return True


def with_sound(picture_seconds: float, sound_seconds: float) -> float:
    """Return a video's length, given where its picture and its sound end."""
    return (
        sound_seconds if sound_seconds > picture_seconds + OUTLASTING_SECONDS else picture_seconds
    )


def _stated_duration(demuxer: Demuxer, origin_seconds: float) -> float:
    container, picture = demuxer.container, demuxer.picture
    survey = demuxer.survey
    if survey and (survey.has_joins or demuxer.is_raw or not picture.duration):
        return survey.end_seconds - origin_seconds
    if picture.duration:
        own = picture.duration * float(picture.time_base or 0)
        ends = (end - origin_seconds for _, end in _sound_spans(container))
        return with_sound(own, max(ends, default=0))
    # Matroska counts it from zero, not from the first frame.
    offset = origin_seconds if "matroska" in container.format.name else 0
    return (container.duration or 0) / av.time_base - offset


def _sound_spans(container: InputContainer) -> Iterator[tuple[float, float]]:
    for stream in container.streams.audio:
        if (start := stream.start_time) is not None and (tick := stream.time_base):
            yield float(start * tick), float((start + (stream.duration or 0)) * tick)
