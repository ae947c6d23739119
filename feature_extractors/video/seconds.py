"""One frame for each second of a video, and the cuts between them, for the least decoding."""

import threading
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path

from feature_extractors.video.changes import CutFinder, Glimpse, place_cut
from feature_extractors.video.frame import Frame
from feature_extractors.video.keyframes import KeyframeReader
from feature_extractors.video.reader import VideoReader
from feature_extractors.video.sampling import TIME_TOLERANCE_SECONDS, SampleGrid, sample_frames

GRID = SampleGrid(step_seconds=1, offset_seconds=0.5)
"""The middle of each second stands for that second, unless a keyframe does."""
PART_SECONDS = 32
"""Reading from any multiple of this gives what reading from the start would."""
ARRIVED_SHARE = 0.5


@dataclass(frozen=True, slots=True)
class Second:
    index: int
    time_seconds: float
    frame: Frame
    cuts_seconds: list[float]
    """The change since the second before, if there was one."""
    unseen: tuple[float, Glimpse] | None = None
    """Where a cut may lie among frames that were not decoded: from when, and up to which frame."""


def each_second(video: VideoReader, first: int) -> Generator[Second]:
    video.decode_for_small_pictures()
    with KeyframeReader(video.path) as keys:
        if video.may_use_keyframes and keys.are_dense():
            for start in count(first, PART_SECONDS):
                last = None
                for last in _from_keyframes(video, keys, start):
                    yield last
                if last is None or last.index < start + PART_SECONDS - 1:
                    return
    yield from _from_all_frames(video, first, GRID.time(first - 1))


def _from_all_frames(video: VideoReader, first: int, since_seconds: float) -> Iterator[Second]:
    cuts = CutFinder()
    frames = cuts.watch(video.frames(max(0, since_seconds), only=GRID))
    for index, frame in sample_frames(frames, GRID, first):
        cut, seconds = cuts.cut_before(frame), min(GRID.time(index), video.end_seconds)
        yield Second(index, seconds, frame, cut if index else [])


def _from_keyframes(video: VideoReader, keys: KeyframeReader, first: int) -> Iterator[Second]:
    """Yield one part. Other frames are decoded only where keyframes lack."""
    index, after = first, first + PART_SECONDS
    before: Glimpse | None = None
    since = GRID.time(first - 1)
    for second, key in keys.each_second(max(0, first - 1), after):
        glimpse = Glimpse.of(key)
        if second >= first:
            for filled in islice(_from_all_frames(video, index, since), second - index):
                before, since = Glimpse.of(filled.frame), filled.time_seconds
                yield filled
            is_cut = second > 0 and (before is None or glimpse.may_be_cut_from(before))
            yield Second(second, key.time_seconds, key, [], (since, glimpse) if is_cut else None)
            index = second + 1
        before, since = glimpse, key.time_seconds
    yield from islice(_from_all_frames(video, index, since), after - index)


class CutSeeker:
    """Places cuts between keyframes, with a reader of its own. Any thread may call it."""

    def __init__(self, path: Path) -> None:
        self._path, self._lock = path, threading.Lock()
        self._video: VideoReader | None = None

    def find(self, since_seconds: float, key: Glimpse) -> list[float]:
        """Decode up to a keyframe, or until the picture has come to look like it."""
        run, until = [], key.time_seconds - TIME_TOLERANCE_SECONDS
        with self._lock:
            if self._video is None:
                self._video = VideoReader(self._path, threads=1)
                self._video.decode_for_small_pictures()
            for frame in self._video.frames(since_seconds):
                run.append(Glimpse.of(frame))
                has_arrived = run[-1].distance(key) < ARRIVED_SHARE * run[0].distance(key)
                if has_arrived or frame.time_seconds + frame.duration_seconds >= until:
                    break
        return place_cut([*run, key])

    def close(self) -> None:
        if self._video:
            self._video.close()
