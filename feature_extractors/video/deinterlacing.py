"""Taking the combing out of interlaced frames."""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, groupby

import av

from feature_extractors.video.frame import Frame


def deinterlaced(frames: Iterator[Frame]) -> Iterator[Frame]:
    """Yield as many frames as come in, with the same times."""
    for _, alike in groupby(frames, lambda f: (f.coded.width, f.coded.height, f.coded.format.name)):
        yield from _filtered(alike)


def _filtered(frames: Iterator[Frame]) -> Iterator[Frame]:
    first, graph = next(frames), av.filter.Graph()
    coded = first.coded
    source = graph.add_buffer(None, coded.width, coded.height, coded.format, None, coded.time_base)
    graph.link_nodes(source, graph.add("yadif", "deint=interlaced"), graph.add("buffersink"))
    graph.configure()
    waiting: deque[Frame] = deque()
    for frame in chain([first], frames, [None]):  # None drains the filter.
        waiting += [frame] if frame else []
        graph.vpush(frame.coded if frame else None)
        with suppress(av.BlockingIOError, av.EOFError):
            while waiting:
                clean = graph.vpull()
                yield replace(waiting.popleft(), coded=clean)
