"""A labelled query, and the checks that every reader makes on it."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ranet_core.errors import RanetError
from ranet_core.records import Span

TIME = re.compile(r"(?:(?:(\d+):)?(\d+):)?((?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][+-]?\d+)?)\s*s?")


@dataclass(frozen=True, slots=True)
class Annotation:
    video: str
    """A file name, or a dataset's id for the video."""
    sentence: str
    windows: tuple[Span, ...]
    """Every occurrence, in seconds. Empty for a query that is absent from the video."""
    duration_seconds: float | None = None
    query_id: str | None = None
    kind: str = ""

    def __post_init__(self) -> None:
        if not self.video.strip():
            raise ValueError("the video is empty")
        if not self.sentence.strip():
            raise ValueError("the sentence is empty")
        if self.duration_seconds is not None and not 0 < self.duration_seconds < math.inf:
            raise ValueError(f"{self.duration_seconds} is not a duration")


@dataclass(frozen=True, slots=True)
class AnnotationSet:
    path: Path
    annotations: list[Annotation]
    dropped: int = 0
    """Queries that a published file lists, but whose span is empty."""
    ties_hit: bool = False
    """Whether this benchmark counts an IoU equal to the threshold."""


@contextmanager
def reading(path: Path, where: str) -> Iterator[None]:
    """Put the file and the place in front of whatever is wrong there."""
    try:
        yield
    except (ValueError, ZeroDivisionError) as error:
        raise RanetError(f"Cannot read {path}, {where}: {error}.") from error


def checked_window(start: float, end: float) -> Span:
    if not 0 <= start < end < math.inf:
        raise ValueError(f"{start:g} to {end:g} is not a span: the end must come after the start")
    return start, end


def parse_seconds(text: str) -> float:
    """Read `83.5`, `83,5`, `1:23.5` or `0:01:23.5`."""
    match = TIME.fullmatch(text.strip())
    if not match:
        raise ValueError(f"{text!r} is not a time. Write seconds, as in 83.5, or 1:23.5")
    hours, minutes, seconds = (float(part.replace(",", ".")) for part in match.groups("0"))
    return hours * 3600 + minutes * 60 + seconds
