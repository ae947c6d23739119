"""What indexing is made of. A video is ready when no step is missing."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Literal, Protocol

from ranet.index.decoder import DecoderError
from ranet.results import IndexResult
from ranet.store.catalogue import Entry
from ranet_core import RanetError
from ranet_core.errors import SetupError
from ranet_core.progress import OnProgress

Need = Literal["missing", "upkeep"]
"""A video that needs only upkeep is ready and can be searched, so that work is done last."""


@dataclass(frozen=True, slots=True)
class Outcome:
    """What one step made of one video."""

    did_work: bool = False
    duration_seconds: float | None = None
    warnings: Sequence[str] = ()
    damage: str = ""
    """What reading the pictures showed to be wrong, in words that follow the file's name."""


class Step(Protocol):
    """One thing that the library works out about each video, and stores under the video's id."""

    def needs(self, entries: Sequence[Entry]) -> dict[str, Need]:
        """Say, by video id, which of some files it has work to do on. This reads no video."""

    def run(self, entry: Entry, on_progress: OnProgress, upkeep: bool) -> Outcome:
        """Do what is missing, which may be nothing, and the upkeep if that is asked for. It may be
        stopped at any point, so it marks a video as done only as its last act."""

    def forget(self, video_ids: Collection[str]) -> None:
        """Delete what it has stored."""


def warned(result: IndexResult, *warnings: str) -> IndexResult:
    """Return a result with more lines in its warning."""
    return replace(result, warning="\n".join(filter(None, [result.warning, *warnings])) or None)


@contextmanager
def setting_up() -> Iterator[None]:
    """Mark work whose failure is not the video's fault, and so stops the videos after it."""
    try:
        yield
    except (RanetError, OSError) as error:
        raise SetupError(str(error)) from error
    except DecoderError as error:
        raise SetupError(f"Cannot load the model: {error}. Run `ranet doctor`.") from error
