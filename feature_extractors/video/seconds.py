"""One frame for each second of a video, and the cuts between them, for the least decoding."""

import threading
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path

from feature_extractors.video.changes import CutFinder, Glimpse, find_changes
from feature_extractors.video.frame import Frame
from feature_extractors.video.keyframes import KeyframeReader
from feature_extractors.video.reader import VideoReader
from feature_extractors.video.sampling import TIME_TOLERANCE_SECONDS, SampleGrid, sample_frames

GRID = SampleGrid(step_seconds=1, offset_seconds=0.5)
"""The middle of each second stands for that second, unless a keyframe does."""
PART_SECONDS = 32
"""Reading from any multiple of this gives what reading from the start would."""


@dataclass(frozen=True, slots=True)
class Second:
    index: int
    time_seconds: float
    frame: Frame
    cuts_seconds: list[float]
    """The changes since the second before."""
    unseen: tuple[float, Glimpse] | None = None
    """Where a cut may lie among frames that were not decoded: from when, and up to which frame."""


class CutSeeker:
    """Places cuts among frames that were passed over, with a reader of its own.

    Any thread may call it.
    """

    def __init__(self, path: Path) -> None:
        self._path, self._lock = path, threading.Lock()
        self._video: VideoReader | None = None

    def find(self, since_seconds: float, last: Glimpse) -> list[float]:
        """Decode every frame up to one that has been seen, and return the times of the changes."""
        run, until = [], last.time_seconds - TIME_TOLERANCE_SECONDS
        with self._lock:
            if self._video is None:
                self._video = VideoReader(self._path, threads=1)
                self._video.decode_for_small_pictures()
            for frame in self._video.frames(since_seconds):
                run.append(Glimpse.of(frame))
                if run[-1].end_seconds >= until:
                    break
        return [after.time_seconds for _, after in find_changes([*run, last])]

    def exactly(self, before: Glimpse, after: Glimpse) -> list[float]:
        """Return the time of a change. If it is a cut, look at any frames between these two."""
        has_gap = (
            after.time_seconds - before.end_seconds > (after.end_seconds - after.time_seconds) / 2
        )
        if has_gap and after.may_be_cut_from(before):
            return self.find(before.time_seconds, after)
        return [after.time_seconds]

    def close(self) -> None:
        if self._video:
            self._video.close()


def each_second(video: VideoReader, first: int) -> Generator[Second]:
    video.decode_for_small_pictures()
    with KeyframeReader(video.path) as keys, closing(CutSeeker(video.path)) as seeker:
        if not (video.may_use_keyframes and keys.are_dense()):
            yield from _from_all_frames(video, seeker, first, GRID.time(first - 1))
            return
        for start in count(first, PART_SECONDS):
            last = None
            for last in _from_keyframes(video, keys, seeker, start):
                yield last
            if last is None or last.index < start + PART_SECONDS - 1:
                return


def _from_all_frames(
    video: VideoReader, seeker: CutSeeker, first: int, since_seconds: float
) -> Iterator[Second]:
    finder = CutFinder()
    frames = finder.watch(video.frames(max(0, since_seconds), only=GRID))
    for index, frame in sample_frames(frames, GRID, first):
        changes = finder.changes_before(frame)
        if video.can_seek:
            cuts = [seconds for change in changes for seconds in seeker.exactly(*change)]
        else:  # Then no frame is passed over.
            cuts = [after.time_seconds for _, after in changes]
        yield Second(index, min(GRID.time(index), video.end_seconds), frame, cuts if index else [])


def _from_keyframes(
    video: VideoReader, keys: KeyframeReader, seeker: CutSeeker, first: int
) -> Iterator[Second]:
    """Yield one part. Other frames are decoded only where keyframes will not do."""
    index, after = first, first + PART_SECONDS
    before: Glimpse | None = None
    for second, key in enumerate(keys.each_second(max(0, first - 1), after), max(0, first - 1)):
        glimpse = Glimpse.of(key)
        if second >= first:
            gap = None
            if before and glimpse.may_be_cut_from(before):
                gap = before.time_seconds, glimpse
            yield Second(second, key.time_seconds, key, [], gap)
            index = second + 1
        before = glimpse
    since = before.time_seconds if before else GRID.time(first - 1)
    yield from islice(_from_all_frames(video, seeker, index, since), after - index)
