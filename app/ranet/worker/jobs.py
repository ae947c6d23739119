"""What the window can ask of the worker."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Generic, TypeVar

from ranet.export import export_moments
from ranet.export.figure import save_score_map
from ranet.inventory import Inventory
from ranet.results import Explanation, IndexResult, Moment, SearchResult
from ranet_core import ScoreMap
from ranet_core.data.annotations import read_annotations
from ranet_core.data.names import video_id
from ranet_core.data.records import Annotation, Window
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
    around: Window | None = None

    def run(self, library: "Library", on_progress: OnProgress) -> SearchResult | None:
        try:
            return library.find(self.query, self.video, self.top, self.around)
        except NothingIndexedError:
            return None


@dataclass(frozen=True)
class Explain(Job[Explanation]):
    moment: Moment
    window: Window

    def run(self, library: "Library", on_progress: OnProgress) -> Explanation:
        return library.explain(self.moment, self.window)


@dataclass(frozen=True)
class Export(Job[list[Path]]):
    lane = "export"
    moments: tuple[Moment, ...]
    path: Path
    file_format: str
    handles_seconds: float = 0

    def run(self, library: "Library", on_progress: OnProgress) -> list[Path]:
        on_progress(Progress(f"Exporting {self.path.name}"))
        return export_moments(
            self.moments, self.path, self.file_format, self.handles_seconds, on_progress
        )


@dataclass(frozen=True)
class SaveMap(Job[list[Path]]):
    lane = "export"
    result: SearchResult
    path: Path
    score_map: ScoreMap
    true_spans: tuple[tuple[float, float], ...]

    def run(self, library: "Library", on_progress: OnProgress) -> list[Path]:
        save_score_map(self.result, self.path, self.score_map, self.true_spans)
        return [self.path]


@dataclass(frozen=True)
class ReadAnnotations(Job[list[Annotation]]):
    """Gives those of one video."""

    lane = "quick"
    path: Path
    video: Path

    def run(self, library: "Library", on_progress: OnProgress) -> list[Annotation]:
        wanted = video_id(self.video.name)
        return [a for a in read_annotations(self.path).annotations if video_id(a.video) == wanted]
