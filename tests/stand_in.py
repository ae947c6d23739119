"""An extractor that needs no network's weights, for tests of what surrounds extraction."""

import math
from itertools import groupby, takewhile

import numpy as np

from feature_extractors.video.seconds import PART_SECONDS, each_second
from helpers import write_video
from ranet_core import Snippets


def write_ramp(path, seconds, shade=0):
    """Write a tiny video in which every second looks different."""
    pictures = (
        np.full((16, 16, 3), (n % 200, n // 200 * 40, shade), np.uint8) for n in range(seconds)
    )
    return write_video(path, pictures, rate=1, g="10")


def _vector(frame):
    vector = np.random.default_rng(frame.rgb((1, 1)).ravel().tolist()).normal(size=768)
    return vector / np.linalg.norm(vector)


class StandIn:
    part_seconds = PART_SECONDS

    def extract(self, video, start_seconds=0, end_seconds=math.inf):
        seconds = takewhile(
            lambda s: s.index < end_seconds, each_second(video, round(start_seconds))
        )
        for number, group in groupby(seconds, lambda second: second.index // 4):
            own = list(group)
            times, rows = np.array([s.time_seconds for s in own]), [_vector(s.frame) for s in own]
            yield Snippets(4 * number, own[-1].index + 1, times, np.stack(rows), np.zeros(0))

    def glance(self, video, times_seconds):
        yield from (_vector(video.keyframe_before(seconds)) for seconds in times_seconds)


def load(weights, cache_folder):
    return StandIn()
