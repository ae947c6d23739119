"""What the window can ask of the worker."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Generic, TypeVar

from ranet.inventory import Inventory
from ranet.results import IndexResult, SearchResult
from ranet_core.errors import NothingIndexedError
from ranet_core.progress import OnProgress, Progress

if TYPE_CHECKING:
    from ranet.library import Library

T_co = TypeVar("T_co", covariant=True)


class Job(Generic[T_co]):
    """Jobs in one lane run in turn. Lanes run side by side, so a query never waits for indexing."""

    lane: ClassVar[str] = "search"
    changes_models: ClassVar[bool] = False

    def run(self, library: "Library", on_progress: OnProgress) -> T_co:
        raise NotImplementedError


class TakeInventory(Job[Inventory]):
    lane = "quick"

    def run(self, library: "Library", on_progress: OnProgress) -> Inventory:
        return library.models.inventory()


class LoadModel(Job[None]):
    def run(self, library: "Library", on_progress: OnProgress) -> None:
        library.model.load()


class ModelChange(Job[None]):
    lane, changes_models = "index", True


@dataclass(frozen=True)
class Install(ModelChange):
    names: tuple[str, ...]
    source: Path | None

    def run(self, library: "Library", on_progress: OnProgress) -> None:
        library.models.install(self.names, self.source, on_progress)


@dataclass(frozen=True)
class Import(ModelChange):
    file: Path
    name: str
    preset: str | None

    def run(self, library: "Library", on_progress: OnProgress) -> None:
        on_progress(Progress(f"Importing {self.file.name}"))
        library.models.import_checkpoint(self.file, self.name, self.preset)


@dataclass(frozen=True)
class Remove(ModelChange):
    name: str

    def run(self, library: "Library", on_progress: OnProgress) -> None:
        library.models.remove(self.name)


@dataclass(frozen=True)
class Index(Job[IndexResult]):
    lane = "index"
    video: Path
    features: Path | None = None

    def run(self, library: "Library", on_progress: OnProgress) -> IndexResult:
        if self.features:
            return library.use_features(self.video, self.features)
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
