"""Reading only keyframes, which in camera footage costs a tenth of decoding everything."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, groupby, pairwise, takewhile
from pathlib import Path

import av

from feature_extractors.video.frame import Frame
from feature_extractors.video.reader import VideoReader

PROBE_SECONDS = 8
MAX_GAP_SECONDS = 1.045
"""Keyframes that stand for seconds lie no further apart, or an event could pass between them."""
SEEK_LEAD_SECONDS = 2


class KeyframeReader(VideoReader):
    def __init__(self, path: Path) -> None:
        super().__init__(path, threads=1)

    def are_dense(self) -> bool:
        """Tell whether the video begins with a keyframe about every second, or more often."""
        # Elsewhere a packet may be half of a frame, or have no time of its own.
        is_whole = self._decoder.codec.intra_only or self._can_skip
        if not (is_whole and self.can_seek):
            return False
        self._rewind()
        times = [0.0]
        for packet in self._packets():
            if packet.pts is None:
                return False
            if (seconds := self._seconds(packet)) > PROBE_SECONDS:
                return max(b - a for a, b in pairwise([*times, seconds])) <= MAX_GAP_SECONDS
            times += [seconds] if packet.is_keyframe else []
        return False

    def each_second(self, first: int, after: int) -> Iterator[Frame]:
        """Yield the keyframe nearest the middle of each second of a range, as far as they go.

        If they leave a gap, yield none.
        """
        if first <= SEEK_LEAD_SECONDS or not self._jump(first - SEEK_LEAD_SECONDS):
            self._rewind()
        keys = (p for p in self._packets() if p.is_keyframe and p.pts is not None)
        wanted = takewhile(lambda packet: self._seconds(packet) < after, keys)
        chosen = [
            min(own, key=lambda packet: abs(self._seconds(packet) % 1 - 0.5))
            for second, own in groupby(wanted, lambda packet: self._seconds(packet) // 1)
            if second >= first
        ]
        times = [self._seconds(packet) for packet in chosen]
        is_even = all(b - a <= MAX_GAP_SECONDS for a, b in pairwise(times))
        if is_even and [int(seconds) for seconds in times] == [*range(first, first + len(times))]:
            yield from filter(None, takewhile(bool, map(self._decoded_alone, chosen)))

    def _decoded_alone(self, packet: av.Packet) -> Frame | None:
        decoder = self._decoder
        decoder.flush_buffers()
        with suppress(av.FFmpegError):
            return next(self._timed(chain(decoder.decode(packet), decoder.decode(None))), None)
        return None

    def _seconds(self, packet: av.Packet) -> float:
        ticks = (packet.pts or 0) * packet.time_base
        return round(float(ticks) - self._origin_seconds, 6)
