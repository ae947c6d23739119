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
SHOT_CORRELATION = 0.7


class CutFinder:
    """Finds where, between two samples, the picture stops looking like the first and starts
    looking like the second. That is the very frame of a cut, and the middle of a fade or a move."""

    def __init__(self) -> None:
        self._seen: list[tuple[float, NDArray[np.float32]]] = []

    def watch(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        """Pass frames on unchanged."""
        for frame in frames:
            self._seen.append((frame.time_seconds, _thumbnail(frame)))
            yield frame

    def cut_before(self, sample: Frame) -> list[float]:
        """Return the time of the change since the sample before, or else since the first frame."""
        count = sum(seconds <= sample.time_seconds for seconds, _ in self._seen)
        between, self._seen = self._seen[:count], self._seen[count - 1 :]
        greys = np.stack([grey for _, grey in between])
        from_first, from_last = (np.abs(greys - greys[end]).mean(axis=1) for end in (0, -1))
        if from_first[-1] < CUT_MIN_CHANGE:
            return []
        return [between[1 + int(np.cumsum(from_first - from_last)[:-1].argmin())][0]]


def may_be_cut(before: Frame, after: Frame) -> bool:
    """Tell whether two frames differ enough in layout or brightness to be of different shots."""
    first, last = _thumbnail(before), _thumbnail(after)
    is_unlike = np.square(first - last).mean() > (1 - SHOT_CORRELATION) * (first.var() + last.var())
    return bool(is_unlike and difference(before, after) >= CUT_MIN_CHANGE)


def difference(frame: Frame, other: Frame) -> float:
    """Return the mean difference in grey levels."""
    return float(np.abs(_thumbnail(frame) - _thumbnail(other)).mean())


def looks_the_same(picture: Picture, other: Picture) -> bool:
    """Tell whether no small cell has changed, so a distant figure counts but noise does not."""
    return not _changed_cells(picture, other).any()


def shows_something_new(picture: Picture, before: Picture, after: Picture) -> bool:
    """Tell whether more of a picture is its own than has changed between its neighbours."""
    own = _changed_cells(picture, before) & _changed_cells(picture, after)
    return bool(own.sum() > _changed_cells(before, after).sum())


def _changed_cells(picture: Picture, other: Picture) -> NDArray[np.bool_]:
    scale = 1 / STILL_CELL_PIXELS
    change = picture.astype(np.float32) - other
    cells = cv2.resize(change, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return np.abs(cells).max(axis=2) > STILL_MAX_CHANGE


def _thumbnail(frame: Frame) -> NDArray[np.float32]:
    grey = cv2.resize(frame.rough_grey((96, 54)), (32, 18), interpolation=cv2.INTER_AREA)
    return grey.astype(np.float32).ravel()
