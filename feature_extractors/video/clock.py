"""One clock for all of a file's streams, where recordings were joined or nothing is stamped."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import av

BACK_SECONDS = 0.25
"""Packets are stored in the order of their decoding times, so a step back is a new recording."""
FORWARD_SECONDS = 10
"""A longer gap in every stream of a broadcast format is one too, as it is to FFmpeg."""
SKEW_SECONDS = 2
"""Sound is stored no further than this from its picture."""
GARBLED_SECONDS = 60
"""A stamp that lies this far from those around it was garbled by bad reception."""
MAX_WAITING = 500
FIRST_AFTER_JOIN = "first after a join"
"""The `opaque` of the sound packet that begins a recording."""


def stamp_seconds(packet: av.Packet) -> float | None:
    """Return when a packet is decoded, or else when it is shown."""
    ticks = packet.pts if packet.dts is None else packet.dts
    return None if ticks is None else ticks * float(packet.time_base)


def span_seconds(packet: av.Packet) -> tuple[float, float] | None:
    """Return when a packet is shown or heard, if it says so."""
    ticks, tick = packet.dts if packet.pts is None else packet.pts, float(packet.time_base)
    return None if ticks is None else (ticks * tick, (ticks + (packet.duration or 0)) * tick)


def with_showing_times(packets: Iterable[av.Packet], picture: int) -> Iterator[av.Packet]:
    """Stamp the frames of MPEG that say only when they are decoded, as most do on a DVD.

    Such a frame is shown when the next one that is not shown at once is decoded. FFmpeg's own way
    looks past a join for that one, however far it must read.
    """
    waiting: list[av.Packet] = []  # From the frame that has no time yet.
    due = 0
    for packet in packets:
        dts = packet.dts if packet.stream_index == picture else None
        if waiting and (dts is not None or len(waiting) > MAX_WAITING):
            is_near = dts is not None and abs(dts - due) * packet.time_base < 1
            if not is_near or packet.pts != dts:
                waiting[0].pts = dts if is_near else due
                yield from waiting
                waiting = []
        if dts is not None:
            due = dts + (packet.duration or 0)
        if waiting or (dts is not None and packet.pts is None):
            waiting.append(packet)
        else:
            yield packet
    if waiting:
        waiting[0].pts = due
        yield from waiting


class CountingClock:
    """The clock of a raw stream or a GIF, which have no stamps: each packet follows the last.

    One that lasts no longer than `least_seconds` is given `frame_seconds`.
    """

    def __init__(
        self, frame_seconds: float, shift_seconds: float = 0, least_seconds: float = 0
    ) -> None:
        self._frame_seconds, self._least_seconds = frame_seconds, least_seconds
        self.shift_seconds = shift_seconds
        """What a new clock needs in order to go on from the latest packet."""
        self.joins_seconds: list[float] = []

    def timed(self, packets: Iterable[av.Packet]) -> Iterator[av.Packet]:
        for packet in packets:
            tick = float(packet.time_base)
            packet.pts = packet.dts = round(self.shift_seconds / tick)
            if (duration := packet.duration or 0) * tick <= self._least_seconds:
                packet.duration = duration = round(self._frame_seconds / tick)
            yield packet
            self.shift_seconds += duration * tick


@dataclass(slots=True)
class _Sound:
    stamp_seconds: float
    shift_seconds: float


class JoiningClock:
    """The clock of a file that may be several recordings, each with stamps of its own.

    The picture decides: each recording's first frame follows the last one of the recording before.
    Every other stream is moved by as much, so that it keeps in step.
    """

    def __init__(self, picture: int, is_broadcast: bool, shift_seconds: float = 0) -> None:
        self._picture, self._is_broadcast = picture, is_broadcast
        self.shift_seconds = shift_seconds
        """What a new clock needs in order to go on from the latest packet."""
        self.joins_seconds: list[float] = []
        self._sounds: dict[int, _Sound] = {}
        self._stamp_seconds = self._picture_end = self._sound_end = -math.inf
        self._frame_seconds = 0.0

    def timed(self, packets: Iterable[av.Packet]) -> Iterator[av.Packet]:
        """Yield the packets with their stamps moved. Each stream's stay in order."""
        waiting: list[av.Packet] = []  # Sound of a recording whose picture has yet to begin.
        since = 0.0
        for packet in packets:
            shift, since = self.shift_seconds, since if waiting else self._picture_end
            if packet.stream_index == self._picture:
                self._follow_picture(packet)
                yield _moved(packet, self.shift_seconds)
            elif packet.stream.type != "audio":
                yield _moved(packet, shift)
            elif waiting or self._is_ahead_of_picture(packet):
                waiting.append(packet)
            else:
                yield self._moved_sound(packet)
            has_waited = self._picture_end > since + SKEW_SECONDS or len(waiting) > MAX_WAITING
            if shift != self.shift_seconds or has_waited:
                yield from map(self._moved_sound, waiting)
                waiting = []
        yield from map(self._moved_sound, waiting)

    def _follow_picture(self, packet: av.Packet) -> None:
        if self._is_broadcast:
            self._mend_garbled(packet)
        if (span := span_seconds(packet)) is None:
            return
        # Matroska stores no decoding times, and FFmpeg can guess them only after a few frames.
        if packet.dts is not None:
            self._look_for_join(packet.dts * float(packet.time_base), span[0], packet.is_keyframe)
        end = span[1] if packet.duration else span[0] + self._frame_seconds
        self._picture_end = max(self._picture_end, end + self.shift_seconds)

    def _mend_garbled(self, packet: av.Packet) -> None:
        """Where a frame's two stamps disagree, trust the one nearer to the frame before."""
        pts, dts, tick = packet.pts, packet.dts, float(packet.time_base)
        if pts is None or dts is None or 0 <= (pts - dts) * tick < GARBLED_SECONDS:
            return
        if abs(pts * tick - self._stamp_seconds) < abs(dts * tick - self._stamp_seconds):
            packet.dts = min(pts, round((self._stamp_seconds + self._frame_seconds) / tick))
        else:
            packet.pts = dts

    def _look_for_join(self, stamp: float, shown_seconds: float, is_keyframe: bool) -> None:
        step, self._stamp_seconds = stamp - self._stamp_seconds, stamp
        if step == math.inf:
            return
        gap = stamp + self.shift_seconds - max(self._picture_end, self._sound_end)
        is_back = step < -(BACK_SECONDS if self._is_broadcast or is_keyframe else SKEW_SECONDS)
        if is_back or (gap > FORWARD_SECONDS and self._is_broadcast):
            self.shift_seconds = self._picture_end - shown_seconds
            self.joins_seconds.append(self._picture_end)
        else:
            self._frame_seconds = abs(step)

    def _has_jumped(self, sound: _Sound, stamp: float) -> bool:
        step = stamp - sound.stamp_seconds
        return step < -BACK_SECONDS or (step > FORWARD_SECONDS and self._is_broadcast)

    def _is_ahead_of_picture(self, packet: av.Packet) -> bool:
        sound, stamp = self._sounds.get(packet.stream_index), stamp_seconds(packet)
        if sound is None or stamp is None:
            return False
        return self._has_jumped(sound, stamp) and sound.shift_seconds == self.shift_seconds

    def _moved_sound(self, packet: av.Packet) -> av.Packet:
        if (stamp := stamp_seconds(packet)) is None:
            return packet
        sound = self._sounds.setdefault(packet.stream_index, _Sound(stamp, self.shift_seconds))
        since_join = self._picture_end - (self.joins_seconds or [math.inf])[-1]
        heard = sound.stamp_seconds + sound.shift_seconds
        is_due = self._has_jumped(sound, stamp) or since_join > SKEW_SECONDS
        if is_due and sound.shift_seconds != self.shift_seconds:
            sound.shift_seconds, packet.opaque = self.shift_seconds, FIRST_AFTER_JOIN
        distances = (abs(stamp + sound.shift_seconds - each) for each in (heard, self._picture_end))
        if self._is_broadcast and min(distances) > GARBLED_SECONDS:
            packet.pts = packet.dts = None
            return packet
        sound.stamp_seconds, self._sound_end = stamp, stamp + sound.shift_seconds
        return _moved(packet, sound.shift_seconds)


def _moved(packet: av.Packet, seconds: float) -> av.Packet:
    if seconds:
        ticks = round(seconds / packet.time_base)
        packet.pts = None if packet.pts is None else packet.pts + ticks
        packet.dts = None if packet.dts is None else packet.dts + ticks
    return packet
