"""An encoder that needs no weights, for tests of what surrounds indexing and searching."""

import ctypes
import errno
import math
import os
import signal
from dataclasses import replace
from itertools import groupby, takewhile

import numpy as np

from feature_extractors import siglip
from feature_extractors.video.seconds import PART_SECONDS, each_second
from feature_extractors.weights import Weights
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


def _raise(error):
    raise error


def _crash():
    import resource

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    ctypes.string_at(0)


TROUBLES = {
    "crashes": _crash,
    "is killed": lambda: os.kill(os.getpid(), signal.SIGKILL),
    "exits": lambda: os._exit(0),
    "divides": lambda: 1 / 0,
    "is too large": lambda: _raise(MemoryError()),
    "has bad sectors": lambda: _raise(OSError(errno.EIO, "Input/output error")),
}
"""What a video of each name does to the process that reads it."""


class StandIn:
    part_seconds = PART_SECONDS

    def extract(self, video, start_seconds=0, end_seconds=math.inf):
        TROUBLES.get(video.path.stem, lambda: None)()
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


class Opposite(StandIn):
    """Its vectors cannot be mistaken for the usual ones."""

    precision = "int1"

    def extract(self, *arguments):
        yield from (replace(own, vectors=-own.vectors) for own in super().extract(*arguments))


def load_opposite(weights, cache_folder):
    return Opposite()


class MeanColour:
    """The least that an extractor can be."""

    def __init__(self, weights, cache_folder):
        pass

    def extract(self, video, start_seconds=0):
        for frame in video.frames(start_seconds):
            start, end = frame.time_seconds, frame.time_seconds + frame.duration_seconds
            colour = frame.rgb().mean(axis=(0, 1))
            yield Snippets(start, end, np.array([start]), colour[None], np.zeros(0))


class Words:
    def __init__(self, weights, cache_folder):
        pass

    def encode(self, sentences):
        import torch

        rows = [np.random.default_rng(list(text.encode())).normal(size=768) for text in sentences]
        return torch.nn.functional.normalize(torch.tensor(np.stack(rows), dtype=torch.float32))

    def is_too_long(self, sentence):
        return False


def install(set_attribute=setattr):
    """Put this encoder in the default one's place."""
    set_attribute(siglip, "load_video", load)
    set_attribute(siglip, "load_text", Words)
    set_attribute(siglip, "siglip_weights", lambda folder: Weights("none", "None", "", (), folder))
