"""Reading a video's packets on one clock, from the start or from any point."""

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import chain, islice, pairwise
from pathlib import Path
from statistics import median
from typing import NamedTuple, Self, cast

import av
from av.format import Flags

from feature_extractors.video import clock
from feature_extractors.video.clock import CountingClock, JoiningClock, span_seconds
from feature_extractors.video.container import (
    cannot_open,
    is_movie,
    is_system_error,
    main_video_stream,
    open_container,
    reading,
)

BROADCAST_FORMATS = {"mpegts", "mpeg"}
"""They have no header to speak of, so that cameras and people join them by appending."""
JOINED_FORMATS = {*BROADCAST_FORMATS, "flv", "matroska,webm", "ogg", "dhav"}
SURVEYED_BYTES = 64_000_000
"""A larger file is read through for joins only if it has no length, or samples show one."""
CLOCK_SAMPLES = 64
PROGRAM_LEAD_SECONDS = 0.7
"""After a seek in a program stream, the end of one frame takes the stamp of the next. So reading
begins this much earlier, and frames are dropped up to the second stamp."""


class _Place(NamedTuple):
    """A keyframe to start reading from."""

    seconds: float
    byte: int
    shift_seconds: float


@dataclass(frozen=True, slots=True)
class Survey:
    """What reading all of a file's packets showed."""

    end_seconds: float
    has_joins: bool
    places: Sequence[_Place]


class Demuxer:
    """An open video, as packets. Its times are the file's own up to the first join.

    The picture, the sound, subtitles and lossless clips are all read through it.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.is_damaged = False
        self.end_seconds = -math.inf
        """How far the latest read has come, in the picture or the sound."""
        self.last_packet: av.Packet | None = None
        """The file's last packet, once a read has reached it."""
        self._open()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self.container.close()

    def rewind(self) -> None:
        """Reopen the file, with new streams: no seek reaches the first frame in every container."""
        if self._has_moved:
            self.close()
            self._open()

    def packets(self, *indices: int) -> Iterator[av.Packet]:
        """Yield some streams' packets from the current position, up to the end or to damage."""
        packets, self.end_seconds, self._has_moved = self._read(), -math.inf, True
        if self.is_broadcast:
            packets = clock.with_showing_times(packets, self.picture.index)
        is_avi, last_tick = self.container.format.name == "avi", self._last_tick()
        for packet in self._clock.timed(packets) if self._clock else packets:
            if is_avi:  # It stores only the order, and FFmpeg's guess at the rest is a frame late.
                packet.pts = packet.dts
            if last_tick and packet.stream is self.picture and (packet.pts or 0) < last_tick:
                packet.duration = min(packet.duration or 0, last_tick - (packet.pts or 0))
            is_timed = packet.stream is self.picture or packet.stream.type == "audio"
            if is_timed and not packet.is_discard and (span := span_seconds(packet)):
                self.end_seconds = max(self.end_seconds, span[1])
            if packet.stream_index in indices:
                yield packet

    def packets_from(self, seconds: float, indices: Sequence[int]) -> Iterator[av.Packet]:
        """Yield some streams' packets from before a time, wherever a seek lands."""
        margin, start = clock.SKEW_SECONDS, (self.container.start_time or 0) / av.time_base
        while seconds - margin > start and self.seek(seconds - margin):
            packets = self.packets(self.picture.index, *indices)
            first = next(packets, None)
            if first and (span := span_seconds(first)) and span[0] <= seconds - 1:
                return (p for p in chain([first], packets) if p.stream_index in indices)
            margin *= 2
        self.rewind()
        return self.packets(*indices)

    def seek(self, seconds: float) -> bool:
        """Go to about the keyframe before a time, which may be too late. False if it cannot."""
        if not (self.can_seek and self.picture.time_base):
            return False
        self._has_moved = True
        if self.container.format.name == "mpeg":
            seconds, self._stamps_to_doubt = seconds - PROGRAM_LEAD_SECONDS, 2
        try:
            if self.survey and (self.survey.has_joins or self.is_raw):
                if not (after := bisect_right(self.survey.places, (seconds, math.inf))):
                    return False
                place = self.survey.places[after - 1]
                self.container.seek(place.byte, unsupported_byte_offset=True)
                self._set_clock(place.shift_seconds)
            else:
                self.container.seek(round(seconds / self.picture.time_base), stream=self.picture)
                self._set_clock(0)
        except av.FFmpegError:
            return False
        return True

    @property
    def can_seek(self) -> bool:
        if self.container.format.name == "gif":  # Each of its frames is drawn over the last.
            return False
        return self.is_broadcast or not (self.survey and self.survey.has_joins)

    @property
    def raw_rate(self) -> Fraction:
        """The rate that a raw stream's own headers give, or else FFmpeg's default."""
        return Fraction(self.picture.codec_context.framerate or 25)

    @cached_property
    def survey(self) -> Survey | None:
        """Read the file through, if only that tells how long it is or where a time lies."""
        with reading(self.path):
            status = self.path.stat()
        has_length = self.picture.duration or self.container.duration
        may_have_joins = self._clock and (self.is_broadcast or status.st_size <= SURVEYED_BYTES)
        if has_length and not (self.is_raw or may_have_joins):
            return None
        return _survey(self.path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)

    def _open(self) -> None:
        self.container = open_container(self.path)
        try:
            self.picture = main_video_stream(self.container, self.path)
        except BaseException:
            self.close()
            raise
        self.is_broadcast = self.container.format.name in BROADCAST_FORMATS
        if self.is_broadcast:
            self.container.flags &= ~cast(int, av.container.Flags.gen_pts.value)
        self.is_raw = Flags.no_timestamps in Flags(self.container.format.flags)
        self._stamps_to_doubt, self._has_moved = 0, False
        self._set_clock(0)

    def _last_tick(self) -> int:
        """Return where a movie's picture ends, or 0. Its packets' durations are those of decoding,
        so with held frames they can reach past that."""
        if not (is_movie(self.container) and self.picture.duration):
            return 0
        return (self.picture.start_time or 0) + self.picture.duration

    def _set_clock(self, shift_seconds: float) -> None:
        self._clock: CountingClock | JoiningClock | None = None
        if self.is_raw:
            self._clock = CountingClock(float(1 / self.raw_rate), shift_seconds)
        elif self.container.format.name == "gif":  # Browsers slow its fastest frames down so.
            self._clock = CountingClock(0.1, least_seconds=0.01)
        elif self.container.format.name in JOINED_FORMATS:
            self._clock = JoiningClock(self.picture.index, self.is_broadcast, shift_seconds)

    def _read(self) -> Iterator[av.Packet]:
        packet = None
        try:
            for packet in filter(lambda packet: packet.size, self.container.demux()):
                is_picture = packet.stream is self.picture
                if self._stamps_to_doubt and is_picture and packet.pos is not None:
                    self._stamps_to_doubt -= 1
                if not (self._stamps_to_doubt and is_picture):
                    yield packet
        except IndexError:
            pass  # PyAV raises this after the last packet, if a stream began part of the way in.
        except av.FFmpegError as error:
            if is_system_error(error):  # A drive that fails or goes away is not the end.
                raise cannot_open(self.path, f"{error.strerror}.") from error
            self.is_damaged = True
        self.last_packet = packet or self.last_packet

    def _seems_steady(self, size_bytes: int) -> bool:
        """Tell whether the clock rises evenly through samples, which crowd towards both ends."""
        even = range(0, size_bytes, size_bytes // CLOCK_SAMPLES + 1)
        near = [even.step >> halvings for halvings in range(1, 8)]
        places = sorted({*even, *near, *(size_bytes - n for n in near)})
        steps = list(pairwise(filter(None, map(self._sample, places))))
        pace = median([(b[1] - a[1]) / (b[0] - a[0]) for a, b in steps] or [0])
        while steps:
            before, after = steps.pop()
            size, seconds = after[0] - before[0], after[1] - before[1]
            if not -1 < seconds < 2 * pace * size + clock.FORWARD_SECONDS:
                # A still scene also takes few bytes, but it has no step when looked at closely.
                if seconds < 0 or size < 2 or not (middle := self._sample(before[0] + size // 2)):
                    return False
                steps += [(before, middle), (middle, after)]
        return True

    def _sample(self, byte: int) -> tuple[int, float] | None:
        """Return a byte with the time of the first frame after it."""
        self._has_moved = True
        with suppress(av.FFmpegError, IndexError):
            self.container.seek(byte, unsupported_byte_offset=True)
            stamps = map(clock.stamp_seconds, islice(self.container.demux(self.picture), 30))
            return next(((byte, stamp) for stamp in stamps if stamp is not None), None)
        return None

    def _surveyed(self) -> Survey:
        places = []
        for packet in self.packets(self.picture.index):
            if packet.is_keyframe and packet.pos is not None and (span := span_seconds(packet)):
                shift = self._clock.shift_seconds if self._clock else 0
                places.append(_Place(span[0], packet.pos, shift))
        joins = self._clock.joins_seconds if self._clock else []

        def is_clear(place: _Place) -> bool:
            """Near a join, the first sound that is read may be of the other recording."""
            before, after = (place.seconds + side * clock.SKEW_SECONDS for side in (-1, 1))
            return bisect_right(joins, before) == bisect_right(joins, after)

        return Survey(self.end_seconds, bool(joins), sorted(filter(is_clear, places)))


@lru_cache(16)
def _survey(path: Path, size_bytes: int, *times_ns: int) -> Survey | None:
    with Demuxer(path) as demuxer:
        if demuxer.is_broadcast and size_bytes > SURVEYED_BYTES:
            if demuxer._seems_steady(size_bytes) and demuxer.container.duration:
                return None
            demuxer.rewind()
        return demuxer._surveyed()
