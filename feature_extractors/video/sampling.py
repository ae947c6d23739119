"""Choosing the frames that are on screen at evenly spaced instants."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

import av

from feature_extractors.video.frame import Frame

TIME_TOLERANCE_SECONDS = 1e-6
REORDER_PACKETS = 32
"""No codec stores a frame further than this from its neighbours in display order."""


@dataclass(frozen=True, slots=True)
class SampleGrid:
    """Instants `step_seconds` apart, the first of them at `offset_seconds`."""

    step_seconds: float
    offset_seconds: float = 0

    def time(self, index: int) -> float:
        return self.offset_seconds + index * self.step_seconds

    def count_before(self, seconds: float) -> int:
        """Return how many instants come before `seconds`."""
        steps = (seconds - TIME_TOLERANCE_SECONDS - self.offset_seconds) / self.step_seconds
        return max(0, math.ceil(steps))


def sample_frames(
    frames: Iterable[Frame], grid: SampleGrid, first_index: int = 0
) -> Iterator[tuple[int, Frame]]:
    """Yield each index of the grid with the last frame at or before its instant.

    A video that ends before the grid's first instant gives its last frame, once.
    """
    index, shown = first_index, None
    for frame in frames:
        while index < grid.count_before(frame.time_seconds):
            yield index, shown or frame
            index += 1
        shown = frame
    if shown is not None:
        count = max(1, grid.count_before(shown.time_seconds + shown.duration_seconds))
        for last_index in range(index, count):
            yield last_index, shown


def mark_sampled(
    packets: Iterator[av.Packet], grid: SampleGrid, origin_seconds: float
) -> Iterator[tuple[av.Packet, bool]]:
    """Pair each packet with whether its frame may be on screen at an instant of the grid."""
    ahead = deque(islice(packets, REORDER_PACKETS))
    nearby = deque((packet.pts for packet in ahead), maxlen=2 * REORDER_PACKETS)
    for upcoming in packets:
        ahead.append(upcoming)
        nearby.append(upcoming.pts)
        packet = ahead.popleft()
        yield packet, _is_sampled(packet, nearby, grid, origin_seconds)
    for packet in ahead:  # The last frames tell where the video really ends.
        yield packet, True


def _is_sampled(
    packet: av.Packet, nearby: Iterable[int | None], grid: SampleGrid, origin_seconds: float
) -> bool:
    if packet.pts is None or packet.time_base is None:
        return True
    replaced = min((pts for pts in nearby if pts is not None and pts > packet.pts), default=None)
    if replaced is None:
        return True
    tick = float(packet.time_base)
    start, end = packet.pts * tick - origin_seconds, replaced * tick - origin_seconds
    return start <= TIME_TOLERANCE_SECONDS or grid.count_before(start) < grid.count_before(end)
