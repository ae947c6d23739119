"""What the player needs from a way of playing."""

from dataclasses import dataclass
from typing import Protocol

from PySide6.QtGui import QImage

TOLERANCE_SECONDS = 1e-4


@dataclass(frozen=True, slots=True)
class Tick:
    position_seconds: float
    image: QImage | None = None
    """A new picture to show, if there is one."""
    finished: bool = False
    failed: bool = False


@dataclass(frozen=True, slots=True)
class Request:
    """A half-open span to play."""

    start_seconds: float = 0
    end_seconds: float = 0
    speed: float = 1
    sound_track: int | None = None
    """None is all that a person would expect to hear."""


class Engine(Protocol):
    def start(self, request: Request) -> None:
        """Start playing. No frame from the span's end onwards is ever given."""

    def poll(self) -> Tick:
        """Report, without waiting, what has happened since the last call."""

    def stop(self) -> None: ...

    def set_muted(self, muted: bool) -> None: ...

    def close(self) -> None: ...
