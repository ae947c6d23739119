"""Noticing what changes in a video: cuts between shots, and pictures that add nothing."""

from collections.abc import Iterable, Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from feature_extractors.video.frame import Frame, Picture

CUT_MIN_CHANGE = 2.0
"""The mean difference in grey levels, out of 255, below which there is no change to place."""
STILL_CELL_PIXELS = 4
STILL_MAX_CHANGE = 12


class CutFinder:
    """Finds where, between two samples, the picture stops looking like the first and starts
    looking like the second. That is the very frame of a cut, and the middle of a fade or a move."""

    def __init__(self) -> None:
        self._seen: list[tuple[float, NDArray[np.float32]]] = []
        self._has_sample = False

    def watch(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        """Pass frames on unchanged."""
        for frame in frames:
            grey = cv2.resize(frame.rough_grey((96, 54)), (32, 18), interpolation=cv2.INTER_AREA)
            self._seen.append((frame.time_seconds, grey.astype(np.float32).ravel()))
            yield frame

    def cut_before(self, sample: Frame) -> list[float]:
        """Return the time of the change since the sample before, if there was one."""
        count = sum(seconds <= sample.time_seconds for seconds, _ in self._seen)
        between, self._seen = self._seen[:count], self._seen[count - 1 :]
        had_sample, self._has_sample = self._has_sample, True
        greys = np.stack([grey for _, grey in between])
        from_first, from_last = (np.abs(greys - greys[end]).mean(axis=1) for end in (0, -1))
        if not had_sample or from_first[-1] < CUT_MIN_CHANGE:
            return []
        return [between[1 + int(np.cumsum(from_first - from_last)[:-1].argmin())][0]]


def looks_the_same(picture: Picture, other: Picture) -> bool:
    """Tell whether no small cell has changed, so a distant figure counts but noise does not."""
    scale = 1 / STILL_CELL_PIXELS
    difference = picture.astype(np.float32) - other
    cells = cv2.resize(difference, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return bool(np.abs(cells).max() <= STILL_MAX_CHANGE)
