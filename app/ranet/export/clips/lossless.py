"""A moment copied as it is stored, with every track and no loss.

MP4 and QuickTime hide the frames that are there only for decoding, with an edit list. In other
files they show.
"""

import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from operator import length_hint
from pathlib import Path

import av

from feature_extractors.video import VideoReader
from feature_extractors.video.clock import span_seconds, stamp_seconds
from feature_extractors.video.demuxer import Demuxer
from feature_extractors.video.sound import WARM_UP_SECONDS
from ranet.export.clips.containers import (
    MUXERS,
    WITH_EDIT_LISTS,
    add_copies,
    open_copy,
    tracks_left_out,
)
from ranet.export.clips.copy_plan import READ_ON_SECONDS, CopyPlan, plan_copy
from ranet.export.clips.labels import add_projection, label, projection_of
from ranet.export.clips.movie_file import end_at
from ranet.export.clips.reel import TICK
from ranet.export.clips.spans import TOLERANCE_SECONDS
from ranet.results import Moment
from ranet.timecode import format_span, source_timecode
from ranet_core.records import Span

MICROSECOND = Fraction(1, 10**6)


def write_lossless(
    moment: Moment, path: Path, suffix: str, on_note: Callable[[str], None]
) -> Iterator[float]:
    """Copy a moment into the kind of file that `suffix` names, yielding the seconds done."""
    hides = MUXERS[suffix] in WITH_EDIT_LISTS
    with VideoReader(moment.video, threads=1) as video, Demuxer(video.path) as source:
        key = video.keyframe_before(moment.start_seconds + TOLERANCE_SECONDS)
        info, plan = video.info, plan_copy(video, source, key.time_seconds, moment.span, hides)
        start, end = plan.asked if hides else plan.held
        packets = source.packets_from(plan.since_seconds, range(len(source.container.streams)))
        with open_copy(path, suffix) as out:
            copies = add_copies(out, source, source_timecode(info)[0].rate)
            if left_out := tracks_left_out(source, copies):
                on_note(
                    f"A {suffix} file cannot hold these tracks of {video.path.name}, so they were "
                    f"left out: {', '.join(left_out)}."
                )
            picture = copies[source.picture.index]
            label(out, picture, info, max(0, start - info.origin_seconds))
            for packet in _chosen(packets, source.picture.index, plan, (start, end), hides):
                if copy := copies.get(packet.stream_index):
                    yield max(0, stamp_seconds(packet) or 0)
                    packet.stream = copy
                    out.mux(packet)
    if hides:
        end_at(path, end - start)
        add_projection(path, projection_of(key.coded))
    elif max(early := plan.asked[0] - start, late := end - plan.asked[1]) > TOLERANCE_SECONDS:
        on_note(
            f"The {suffix} clip of {moment.video.name} at {format_span(*moment.span)} begins {early:.2f} s "
            f"early and ends {late:.2f} s late, to follow the keyframes."
        )


def _chosen(
    packets: Iterator[av.Packet], picture: int, plan: CopyPlan, clip: Span, hides: bool
) -> Iterator[av.Packet]:
    """Yield the clip's packets, with times that count from its start."""
    start, end = clip
    shown, starts = iter(plan.shown), [own[0] for own in plan.shown if own]
    # Decoding times are made anew, since not every kind of file stores them.
    delay = max(ordered - own for ordered, own in zip(sorted(starts), starts, strict=True))
    decoded, began, key_seconds = iter(sorted(starts)), set(), starts[0] - TOLERANCE_SECONDS
    latest = -math.inf
    for packet in packets:
        span, stamp, kind = span_seconds(packet), stamp_seconds(packet), packet.stream.type
        if stamp is not None and stamp > end + READ_ON_SECONDS and not length_hint(shown):
            return
        if packet.stream_index == picture:
            if not (span := next(shown, None)):
                continue
            stamp = latest = max(next(decoded) - delay, latest + 2 * TICK)
        elif span is None or stamp is None or stamp >= end:
            continue
        elif kind == "video":
            if packet.stream_index not in began and not (
                packet.is_keyframe and span[0] >= key_seconds
            ):
                continue
            began.add(packet.stream_index)
        elif max(span) <= start - WARM_UP_SECONDS * (hides and kind == "audio"):
            continue
        elif kind != "audio":
            span = (stamp := max(span[0], start)), min(span[1], end)
        packet.time_base = MICROSECOND
        packet.pts, packet.dts = (
            round((seconds - start) / MICROSECOND) for seconds in (max(span[0], stamp), stamp)
        )
        packet.duration = round((span[1] - span[0]) / MICROSECOND)
        yield packet
