"""Running frames through FFmpeg's filters."""

from contextlib import suppress
from fractions import Fraction
from typing import Generic, TypeVar, cast

import av

AnyFrame = TypeVar("AnyFrame", av.VideoFrame, av.AudioFrame)


class Filters(Generic[AnyFrame]):
    """A chain of filters, each written as on FFmpeg's command line, for frames like one."""

    def __init__(self, like: AnyFrame, *steps: str) -> None:
        self._graph = graph = av.filter.Graph()
        if isinstance(like, av.VideoFrame):
            source = (
                f"buffer=video_size={like.width}x{like.height}:pix_fmt={like.format.name}"
                f":colorspace={like.colorspace}:range={like.color_range}:pixel_aspect=1"
            )
        else:
            graph.threads = 1
            source = (
                f"abuffer=sample_rate={like.rate}:sample_fmt={like.format.name}"
                f":channel_layout={like.layout.name}"
            )
        source += f":time_base={like.time_base or Fraction(1, 48_000)}"
        sink = "abuffersink" if source.startswith("a") else "buffersink"
        named = (step.partition("=") for step in (source, *steps, sink))
        nodes = [graph.add(name, arguments or None) for name, _, arguments in named]
        graph.link_nodes(*nodes).configure()
        self._source, self._sink = nodes[0], nodes[-1]

    def run(self, frame: AnyFrame | None) -> list[AnyFrame]:
        """Return the frames that are ready. None drains the filters."""
        self._source.push(frame)
        ready = []
        with suppress(av.BlockingIOError, av.EOFError):
            while True:
                ready.append(cast(AnyFrame, self._sink.pull()))
        return ready


class FrameFilter:
    """Filters that give one frame for each. Their chain is set up again only when it must be."""

    def __init__(self) -> None:
        self._kind: object = None
        self._filters: Filters[av.VideoFrame] | None = None

    def apply(self, coded: av.VideoFrame, *steps: str) -> av.VideoFrame:
        if (kind := (layout_of(coded), steps)) != self._kind or not self._filters:
            self._kind, self._filters = kind, Filters(coded, *steps)
        (filtered,) = self._filters.run(coded)
        return filtered


def layout_of(coded: av.VideoFrame) -> tuple[object, ...]:
    """Return all that must stay the same for as long as one chain of filters is used."""
    return coded.width, coded.height, coded.format.name, coded.colorspace, coded.color_range
