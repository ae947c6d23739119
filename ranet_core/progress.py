"""How long jobs report on themselves."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Progress:
    """`done` of `total`, in any one unit. A total of 0 means that it is not known."""

    task: str
    done: float = 0
    total: float = 0
    spans: tuple[tuple[float, float], ...] = ()
    """While indexing: the parts of the video that are done, in seconds."""


OnProgress = Callable[[Progress], None]
"""Called often during a job. To cancel the job, raise from it: finished parts are kept."""


def ignore_progress(progress: Progress) -> None:
    """The callback for callers that do not watch."""
