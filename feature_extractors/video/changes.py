"""Noticing what changes in a video: cuts between shots, and pictures that add nothing."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from statistics import median

import cv2
import numpy as np

from feature_extractors.video.frame import Frame, Picture
from feature_extractors.video.sampling import SampleGrid

CUT_MIN_CHANGE = 10.0
"""The mean difference in grey levels, out of 255, that a cut must reach."""
CUT_CONTRAST = 2.5
"""How many times larger than the usual change nearby: fast motion is not a cut."""
STILL_CELL_PIXELS = 4
STILL_MAX_CHANGE = 12


class CutFinder:
    """Finds the strongest cut between each two instants of a grid, in frames passing through."""

    def __init__(self, grid: SampleGrid) -> None:
        self._grid = grid
        self._changes: list[tuple[float, float]] = []

    def watch(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        """Pass frames on unchanged."""
        before = None
        for frame in frames:
            grey = cv2.resize(frame.rough_grey((96, 54)), (32, 18), interpolation=cv2.INTER_AREA)
            if before is not None:
                self._changes.append((frame.time_seconds, float(cv2.absdiff(grey, before).mean())))
            before = grey
            yield frame

    def take(self, last_index: int) -> list[float]:
        """Return, once, the times of the cuts up to the grid's instant `last_index`."""
        cuts = []
        later: list[tuple[float, float]] = []
        for index, group in groupby(self._changes, lambda pair: self._grid.count_before(pair[0])):
            if index > last_index:
                later += group
                continue
            (seconds, largest), *others = sorted(group, key=lambda pair: -pair[1])
            usual = median(change for _, change in others) if others else 0
            if largest >= max(CUT_MIN_CHANGE, CUT_CONTRAST * usual):
                cuts.append(seconds)
        self._changes = later
        return cuts


def looks_the_same(picture: Picture, other: Picture) -> bool:
    """Tell whether no small cell has changed, so a distant figure counts but noise does not."""
    scale = 1 / STILL_CELL_PIXELS
    difference = picture.astype(np.float32) - other
    cells = cv2.resize(difference, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return bool(np.abs(cells).max() <= STILL_MAX_CHANGE)
