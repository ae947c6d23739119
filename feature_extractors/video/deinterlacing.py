"""Taking the combing out of interlaced frames."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, groupby

import av

from feature_extractors.video.filters import Filters, layout_of
from feature_extractors.video.frame import Frame
from feature_extractors.video.info import FieldOrder


def deinterlaced(frames: Iterator[Frame]) -> Iterator[Frame]:
    """Yield as many frames as come in, with the same times. Progressive ones are not touched."""
    for frame in frames:
        if not frame.coded.interlaced_frame:
            yield frame
            continue
        for _, alike in groupby(chain([frame], frames), lambda each: layout_of(each.coded)):
            yield from _filtered(alike)


def _filtered(frames: Iterator[Frame]) -> Iterator[Frame]:
    first = next(frames)
    filters = Filters(first.coded, "yadif=deint=interlaced")
    waiting: deque[Frame] = deque()
    for frame in chain([first], frames, [None]):
        waiting += [frame] if frame else []
        for clean in filters.run(frame.coded if frame else None):
            yield replace(waiting.popleft(), coded=clean)


def field_order(coded: av.VideoFrame) -> FieldOrder:
    """Return "upper" or "lower", for the field that is shown first, or else "progressive"."""
    if not coded.interlaced_frame:
        return "progressive"
    # Headers disagree on what their flag means, and PyAV does not give the frame's own.
    is_upper = Filters(coded, "select=eq(interlace_type,TOPFIRST)").run(coded)
    return "upper" if is_upper else "lower"
