"""Noticing what changes in a video: cuts between shots, and pictures that add nothing."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from feature_extractors.video.frame import Frame, Picture

CUT_MIN_CHANGE = 2.0
"""The mean difference in grey levels, out of 255, below which there is no change to place."""
STILL_CELL_PIXELS = 4
STILL_MAX_CHANGE = 12
SHOT_CORRELATION = 0.7
CUT_RATIO, MOVING_CUT_RATIO = 4, 1.5
"""A cut changes the picture so many times more than the frames around it do. Amid fast
motion, only the largest change counts, and it need stand out less."""
DIP_SHARE = 0.25
"""A frame with less than this share of the light on either side of it is a dip to black."""


@dataclass(frozen=True, slots=True, eq=False)
class Glimpse:
    """As much of a frame as finding cuts needs."""

    time_seconds: float
    end_seconds: float
    greys: NDArray[np.float32]

    @staticmethod
    def of(frame: Frame) -> "Glimpse":
        grey = cv2.resize(frame.rough_grey((96, 54)), (32, 18), interpolation=cv2.INTER_AREA)
        end_seconds = frame.time_seconds + frame.duration_seconds
        return Glimpse(frame.time_seconds, end_seconds, grey.astype(np.float32).ravel())

    def distance(self, other: "Glimpse") -> float:
        return float(np.abs(self.greys - other.greys).mean())

    def may_be_cut_from(self, other: "Glimpse") -> bool:
        """Tell whether the two differ enough in layout or brightness to be of different shots."""
        spread = self.greys.var() + other.greys.var()
        is_unlike = np.square(self.greys - other.greys).mean() > (1 - SHOT_CORRELATION) * spread
        return bool(is_unlike) and self.distance(other) >= CUT_MIN_CHANGE


def find_changes(run: Sequence[Glimpse]) -> list[tuple[Glimpse, Glimpse]]:
    """Return the frames on either side of the first and the last cut in a run.

    Without a clear cut, return those where it stops looking like its first frame and starts looking
    like its last, as in the middle of a fade or a move. A dip to black gives a change into it and
    one out of it. Without any change, return nothing.
    """
    pairs = list(pairwise(run))
    greys = np.stack([glimpse.greys for glimpse in run])
    light = greys.mean(axis=1) - greys.min()
    if light[darkest := int(light.argmin())] < DIP_SHARE * min(light[0], light[-1]) - 1:
        return find_changes(run[: darkest + 1])[:1] + find_changes(run[darkest:])[-1:]
    steps = np.abs(np.diff(greys, axis=0)).mean(axis=1)
    usual = np.quantile(steps, 0.7, method="lower") if pairs else 0
    jumps = (pairs[at] for at in np.flatnonzero(steps > CUT_RATIO * usual))
    if cuts := [(before, after) for before, after in jumps if after.may_be_cut_from(before)]:
        return cuts[:1] + cuts[1:][-1:]
    if run[0].distance(run[-1]) < CUT_MIN_CHANGE:
        return []
    before, after = pairs[int(steps.argmax())]
    if steps.max() > usual * (MOVING_CUT_RATIO if after.may_be_cut_from(before) else CUT_RATIO):
        return [(before, after)]
    from_first, from_last = (np.abs(greys - greys[end]).mean(axis=1) for end in (0, -1))
    return [pairs[int(np.cumsum(from_first - from_last)[:-1].argmin())]]


class CutFinder:
    """Finds the changes between the samples of a stream of frames."""

    def __init__(self) -> None:
        self._seen: list[Glimpse] = []

    def watch(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        """Pass frames on unchanged."""
        for frame in frames:
            self._seen.append(Glimpse.of(frame))
            yield frame

    def changes_before(self, sample: Frame) -> list[tuple[Glimpse, Glimpse]]:
        """Return the changes since the sample before, or else since the first frame."""
        count = sum(glimpse.time_seconds <= sample.time_seconds for glimpse in self._seen)
        between, self._seen = self._seen[:count], self._seen[count - 1 :]
        return find_changes(between)


def looks_the_same(picture: Picture, other: Picture) -> bool:
    """Tell whether no small cell has changed, so a distant figure counts but noise does not."""
    scale = 1 / STILL_CELL_PIXELS
    change = picture.astype(np.float32) - other
    cells = cv2.resize(change, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return bool(np.abs(cells).max() <= STILL_MAX_CHANGE)
