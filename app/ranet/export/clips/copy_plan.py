"""Which of the picture's packets a lossless clip holds, and when each is shown."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

from feature_extractors.video import VideoReader
from feature_extractors.video.clock import span_seconds, stamp_seconds
from feature_extractors.video.demuxer import Demuxer
from ranet.export.clips.spans import TOLERANCE_SECONDS, widened
from ranet_core import RanetError
from ranet_core.records import Span

LEAST_STEP_SECONDS = 2e-5
"""No file takes two packets with one decoding time."""
READ_ON_SECONDS = 3
"""No packet of a moment is stored later than this after its end."""


class Stamps(NamedTuple):
    """A packet's times, in seconds."""

    decoded: float
    shown: float
    duration: float


@dataclass(frozen=True, slots=True)
class CopyPlan:
    """A copy begins with a keyframe, and holds every frame that its last one is decoded from.

    Times are on the file's own clock.
    """

    since_seconds: float
    shown: list[Span | None]
    """For each packet that `packets_from(since_seconds)` gives, or None if it is left out."""
    asked: Span
    """The moment, in whole frames."""

    @property
    def held(self) -> Span:
        """All that is stored."""
        spans = sorted(filter(None, self.shown))
        return spans[0][0], spans[-1][1]

    def stamps(self) -> list[Stamps | None]:
        """Give each of `shown` a decoding time and a duration, which not every file stores.

        Packets are decoded at the pace at which frames are shown, only earlier.
        """
        spans = list(filter(None, self.shown))
        in_turn = sorted(spans)
        delay = max(turn[0] - own[0] for turn, own in zip(in_turn, spans, strict=True))
        turns, decoded, found = iter(in_turn), -math.inf, list[Stamps | None]()
        for own in self.shown:
            if own:
                start, end = next(turns)
                decoded = max(start - delay, decoded + LEAST_STEP_SECONDS)
            found.append(own and Stamps(decoded, max(own[0], decoded), end - start))
        return found


def plan_copy(
    video: VideoReader, source: Demuxer, key_seconds: float, span: Span, hides_lead_in: bool
) -> CopyPlan:
    """Plan the copy of a span from the keyframe at or before its start."""
    origin = video.info.origin_seconds
    start, end = (origin + seconds for seconds in span)
    since = origin + key_seconds
    rows = list(_rows(source, since, end))
    keys = [n for n, (own, is_key) in enumerate(rows) if is_key]
    if not keys:
        raise RanetError(f"Cannot copy {video.path}: it has no keyframe there. Export an MP4.")
    key = max([keys[0], *(n for n in keys if rows[n][0][0] <= since + TOLERANCE_SECONDS)])
    spans: list[Span | None] = [own for own, _ in rows]
    if video.is_in_decode_order:  # Only decoding tells when each frame is shown.
        true = _decoded_spans(video, key_seconds, span[1] + READ_ON_SECONDS)
        spans = [true.get(own[0]) for own, _ in rows]
    # Frames that come after a keyframe and are shown before it need the frames before it.
    first = (spans[key] or rows[key][0])[0]
    usable = sorted((own, n) for n, own in enumerate(spans) if own and n >= key and own[0] >= first)
    ends = [*(own[0] for own, _ in usable[1:]), max(usable[-1][0][1], end)]
    shown = {n: (own[0], until) for (own, n), until in zip(usable, ends, strict=True)}
    opening = [n for n, own in shown.items() if own[0] <= max(first, start + TOLERANCE_SECONDS)][-1]
    inside = [opening, *(n for n, own in shown.items() if start < own[0] < end - TOLERANCE_SECONDS)]
    asked = widened((start, end), shown[opening][0], shown[inside[-1]][1])
    shown[inside[-1]] = shown[inside[-1]][0], asked[1]
    if hides_lead_in:  # Players hide all of a held frame that begins too early.
        shown[opening] = asked[0], shown[opening][1]
    return CopyPlan(since, [shown.get(n) for n in range(max(inside) + 1)], asked)


def _rows(source: Demuxer, since_seconds: float, end_seconds: float) -> Iterator[tuple[Span, bool]]:
    """Yield each packet's span by its own stamps, and whether it is a keyframe."""
    span = (since_seconds, since_seconds)
    for packet in source.packets_from(since_seconds, [source.picture.index]):
        yield (span := span_seconds(packet) or (span[1], 2 * span[1] - span[0])), packet.is_keyframe
        if (stamp_seconds(packet) or span[0]) > end_seconds + READ_ON_SECONDS:
            return


def _decoded_spans(video: VideoReader, start: float, end: float) -> dict[float, Span]:
    """Return, by the time on its packet, when each frame is shown."""
    origin, video.deinterlaces = video.info.origin_seconds, False
    return {
        (frame.coded.pts or 0) * float(frame.coded.time_base or 0): (
            origin + frame.time_seconds,
            origin + frame.time_seconds + frame.duration_seconds,
        )
        for frame in takewhile(lambda frame: frame.time_seconds < end, video.frames(start))
    }
