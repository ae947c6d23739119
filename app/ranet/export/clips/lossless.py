"""A moment copied as it is stored, with every track and no loss.

MP4 and QuickTime hide the frames that are there only for decoding, with an edit list. In other
files they show.
"""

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
from ranet.export.clips.copy_plan import READ_ON_SECONDS, CopyPlan, Stamps, plan_copy
from ranet.export.clips.labels import add_projection, label, projection_of
from ranet.export.clips.movie_file import end_at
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
    elif moves := _moves(plan.asked, (start, end)):
        span = format_span(*moment.span)
        on_note(f"The {suffix} clip of {video.path.name} at {span} {moves}, to follow keyframes.")


def _moves(asked: Span, held: Span) -> str:
    moves = {"begins {:.2f} s early": asked[0] - held[0], "ends {:.2f} s late": held[1] - asked[1]}
    return " and ".join(text.format(by) for text, by in moves.items() if round(by, 2) > 0)


def _chosen(
    packets: Iterator[av.Packet], picture: int, plan: CopyPlan, clip: Span, hides: bool
) -> Iterator[av.Packet]:
    """Yield the clip's packets, with times that count from its start."""
    (start, end), planned, began = clip, iter(plan.stamps()), set()
    due: dict[int, float] = {}
    key_seconds = plan.held[0] - TOLERANCE_SECONDS
    for packet in packets:
        own = _own_stamps(packet)
        if own and own.decoded > end + READ_ON_SECONDS and not length_hint(planned):
            return
        if packet.stream_index == picture:
            own = next(planned, None)
        elif own is None or own.decoded >= end:
            continue
        elif packet.stream.type == "video":  # A second lens, or a phone's still.
            if packet.is_keyframe and own.shown >= key_seconds:
                began.add(packet.stream_index)
            own = own if packet.stream_index in began else None
        elif packet.stream.type == "audio":
            if own.shown + own.duration <= start - WARM_UP_SECONDS * hides:
                continue
            at = max(own.shown, due.get(packet.stream_index, own.shown))  # Stamps overlap at joins.
            own, due[packet.stream_index] = Stamps(at, at, own.duration), at + own.duration / 2
        else:
            first, until = max(own.shown, start), min(own.shown + own.duration, end)
            own = (
                Stamps(first, first, until - first) if until > first or own.shown >= start else None
            )
        if own:
            packet.time_base = MICROSECOND
            packet.dts, packet.pts = (round((seconds - start) / MICROSECOND) for seconds in own[:2])
            packet.duration = round(own.duration / MICROSECOND)
            yield packet


def _own_stamps(packet: av.Packet) -> Stamps | None:
    span, decoded = span_seconds(packet), stamp_seconds(packet)
    return Stamps(decoded, span[0], span[1] - span[0]) if span and decoded is not None else None
