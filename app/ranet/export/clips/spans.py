"""Which frames a moment holds."""

from collections.abc import Iterator
from itertools import chain, pairwise
from typing import NamedTuple

from feature_extractors.video import Frame, VideoReader
from ranet_core.records import Span

TOLERANCE_SECONDS = 0.001
"""Times that were rounded to a millisecond still mean their own frame."""
WHOLE_FRAME_SECONDS = 0.1
"""A clip grows by up to this at each end to hold a whole frame. A held frame is cut instead."""


class Shown(NamedTuple):
    """A frame, and when it is on screen during a moment."""

    frame: Frame
    start_seconds: float
    end_seconds: float


def widened(span: Span, start_seconds: float, end_seconds: float) -> Span:
    """Return the part of a frame's time on screen that a clip of a span shows."""
    start = start_seconds if span[0] - start_seconds <= WHOLE_FRAME_SECONDS else span[0]
    return start, end_seconds if end_seconds - span[1] <= WHOLE_FRAME_SECONDS else span[1]


def frames_of(video: VideoReader, span: Span) -> Iterator[Shown]:
    frames = video.frames(span[0] + TOLERANCE_SECONDS)
    for frame, following in pairwise(chain(frames, [None])):
        assert frame
        until = following.time_seconds if following else video.end_seconds
        yield Shown(frame, *widened(span, frame.time_seconds, until))
        if until >= span[1] - TOLERANCE_SECONDS:
            return
