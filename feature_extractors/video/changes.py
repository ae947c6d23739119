"""Noticing what changes in a video: cuts between shots, and pictures that add nothing."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from feature_extractors.video.frame import Frame, Picture

CUT_MIN_CHANGE = 2.0
"""The mean difference in grey levels, out of 255, below which there is no change to place."""
STILL_CELL_PIXELS = 4
STILL_MAX_CHANGE = 12
SHOT_CORRELATION = 0.7


@dataclass(frozen=True, slots=True, eq=False)
class Glimpse:
    """As much of a frame as finding cuts needs."""

    time_seconds: float
    greys: NDArray[np.float32]

    @staticmethod
    def of(frame: Frame) -> "Glimpse":
        grey = cv2.resize(frame.rough_grey((96, 54)), (32, 18), interpolation=cv2.INTER_AREA)
        return Glimpse(frame.time_seconds, grey.astype(np.float32).ravel())

    def distance(self, other: "Glimpse") -> float:
        return float(np.abs(self.greys - other.greys).mean())

    def may_be_cut_from(self, other: "Glimpse") -> bool:
        """Tell whether the two differ enough in layout or brightness to be of different shots."""
        spread = self.greys.var() + other.greys.var()
        is_unlike = np.square(self.greys - other.greys).mean() > (1 - SHOT_CORRELATION) * spread
        return bool(is_unlike) and self.distance(other) >= CUT_MIN_CHANGE


def place_cut(run: Sequence[Glimpse]) -> list[float]:
    """Find where a run of frames stops looking like its first and starts looking like its last.

    That is the very frame of a cut, and the middle of a fade or a move. Without a change, nothing.
    """
    if run[0].distance(run[-1]) < CUT_MIN_CHANGE:
        return []
    greys = np.stack([glimpse.greys for glimpse in run])
    from_first, from_last = (np.abs(greys - greys[end]).mean(axis=1) for end in (0, -1))
    return [run[1 + int(np.cumsum(from_first - from_last)[:-1].argmin())].time_seconds]


class CutFinder:
    """Finds the changes between the samples of a stream of frames."""

    def __init__(self) -> None:
        self._seen: list[Glimpse] = []

    def watch(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        """Pass frames on unchanged."""
        for frame in frames:
            self._seen.append(Glimpse.of(frame))
            yield frame

    def cut_before(self, sample: Frame) -> list[float]:
        """Return the time of the change since the sample before, or else since the first frame."""
        count = sum(glimpse.time_seconds <= sample.time_seconds for glimpse in self._seen)
        between, self._seen = self._seen[:count], self._seen[count - 1 :]
        return place_cut(between)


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
