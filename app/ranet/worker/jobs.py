"""What the window can ask of the worker."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Generic, TypeVar

from feature_extractors.weights import Weights
from ranet.results import IndexResult, SearchResult
from ranet_core.errors import NothingIndexedError
from ranet_core.progress import OnProgress

if TYPE_CHECKING:
    from ranet.library import Library

T = TypeVar("T")


class Job(Generic[T]):
    """Jobs in one lane run in turn. Lanes run side by side, so a query never waits for indexing."""

    lane: ClassVar[str] = "search"

    def run(self, library: "Library", on_progress: OnProgress) -> T:
        raise NotImplementedError


class MissingWeights(Job[list[Weights]]):
    lane = "quick"

    def run(self, library: "Library", on_progress: OnProgress) -> list[Weights]:
        return [weights for weights in library.model.weights if not weights.installed]


class LoadModel(Job[None]):
    def run(self, library: "Library", on_progress: OnProgress) -> None:
        library.model.load()


@dataclass(frozen=True)
class Install(Job[None]):
    lane = "index"
    source: Path | None

    def run(self, library: "Library", on_progress: OnProgress) -> None:
        library.install(self.source, on_progress)


@dataclass(frozen=True)
class Index(Job[IndexResult]):
    lane = "index"
    video: Path

    def run(self, library: "Library", on_progress: OnProgress) -> IndexResult:
        return library.add(self.video, on_progress)[0]


@dataclass(frozen=True)
class Find(Job[SearchResult | None]):
    """Gives None while no part of the video is indexed."""

    query: str
    video: Path
    top: int

    def run(self, library: "Library", on_progress: OnProgress) -> SearchResult | None:
        try:
            return library.find(self.query, self.video, self.top)
        except NothingIndexedError:
            return None
