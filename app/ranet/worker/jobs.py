"""What the window can ask of the worker."""

from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Generic, TypeVar

from feature_extractors.speech import Line
from ranet.export import Exported, export_moments
from ranet.export.destination import InTheWayError
from ranet.export.figure import save_score_map
from ranet.export.sequence import Size
from ranet.models.inventory import Inventory
from ranet.results import Explanation, IndexResult, Listing, Moment, SearchResult
from ranet.search.request import Request
from ranet.store.kept import OtherFootageError
from ranet_core import ScoreMap
from ranet_core.data.annotations import read_annotations
from ranet_core.data.names import video_id
from ranet_core.data.records import Annotation
from ranet_core.errors import NothingIndexedError
from ranet_core.progress import OnProgress, Progress
from ranet_core.records import Span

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
        _ = library.model.ranker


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
    is_asked: bool = True

    def run(self, library: "Library", on_progress: OnProgress) -> IndexResult:
        if self.features:
            return library.use_features(self.video, self.features)
        if self.is_asked:
            return library.add(self.video, on_progress)[0]
        return library.indexer.carry_on(self.video, on_progress)


@dataclass(frozen=True)
class Transcribe(Job[IndexResult]):
    lane = "index"
    video: Path

    def run(self, library: "Library", on_progress: OnProgress) -> IndexResult:
        return library.indexer.carry_on(self.video, on_progress, speech=True)


@dataclass(frozen=True)
class ReadTranscript(Job[list[Line]]):
    lane = "quick"
    video: Path

    def run(self, library: "Library", on_progress: OnProgress) -> list[Line]:
        return library.transcript(self.video)


@dataclass(frozen=True)
class Find(Job[SearchResult | None]):
    """Gives None while nothing is indexed."""

    request: Request

    def run(self, library: "Library", on_progress: OnProgress) -> SearchResult | None:
        try:
            return library.searcher.search(self.request)
        except NothingIndexedError:
            return None


class Refresh(Job[None]):
    lane = "scan"

    def run(self, library: "Library", on_progress: OnProgress) -> None:
        library.refresh()


@dataclass(frozen=True)
class Enqueue(Job[None]):
    lane = "scan"
    paths: tuple[Path, ...]

    def run(self, library: "Library", on_progress: OnProgress) -> None:
        library.enqueue(self.paths)


@dataclass(frozen=True)
class Forget(Job[None]):
    lane = "scan"
    paths: tuple[Path, ...]
    offline: bool

    def run(self, library: "Library", on_progress: OnProgress) -> None:
        for path in self.paths:
            library.remove(path, self.offline)


class LocateKept(Job[None]):
    lane = "kept"

    def run(self, library: "Library", on_progress: OnProgress) -> None:
        library.kept.all(on_progress)


@dataclass(frozen=True)
class Relink(Job[str]):
    """Gives the reason why the file is the wrong one, or nothing once it is done."""

    lane = "kept"
    key: int
    video: Path
    force: bool

    def run(self, library: "Library", on_progress: OnProgress) -> str:
        try:
            library.kept.relink(self.key, self.video, self.force, on_progress)
        except OtherFootageError as error:
            return str(error)
        return ""


@dataclass(frozen=True)
class Update(Job[None]):
    lane = "index"
    speech: bool

    def run(self, library: "Library", on_progress: OnProgress) -> None:
        for result in library.update(on_progress, self.speech):
            on_progress(Progress(f"Finished {result.video.name}"))


@dataclass(frozen=True, slots=True)
class Surveyed:
    revision: int
    listing: Listing
    waiting: frozenset[Path]
    size_bytes: int


@dataclass(frozen=True)
class Survey(Job[Surveyed | None]):
    """Gives None if nothing has changed since a revision."""

    lane = "survey"
    revision: int | None
    speech: bool

    def run(self, library: "Library", on_progress: OnProgress) -> Surveyed | None:
        if (revision := library.revision()) == self.revision:
            return None
        listing, waiting = library.indexer.survey(self.speech)
        return Surveyed(revision, listing, frozenset(waiting), library.size_bytes())


@dataclass(frozen=True)
class Explain(Job[Explanation]):
    moment: Moment
    window: Span

    def run(self, library: "Library", on_progress: OnProgress) -> Explanation:
        return library.explain(self.moment, self.window)


@dataclass(frozen=True, slots=True)
class InTheWay:
    """The user's files that an export would have replaced. It wrote nothing."""

    files: tuple[Path, ...]


class Writing(Job[Exported | InTheWay]):
    lane = "export"

    def run(self, library: "Library", on_progress: OnProgress) -> Exported | InTheWay:
        try:
            return self.write(on_progress)
        except InTheWayError as error:
            return InTheWay(error.files)

    def write(self, on_progress: OnProgress) -> Exported:
        raise NotImplementedError


@dataclass(frozen=True)
class Export(Writing):
    moments: tuple[Moment, ...]
    path: Path
    file_format: str
    handles_seconds: float = 0
    size: Size | None = None
    rate: Fraction | None = None
    overwrite: bool = False

    def write(self, on_progress: OnProgress) -> Exported:
        on_progress(Progress(f"Exporting {self.path.name}"))
        how = self.file_format, self.handles_seconds, on_progress
        return export_moments(
            self.moments, self.path, *how, overwrite=self.overwrite, size=self.size, rate=self.rate
        )


@dataclass(frozen=True)
class SaveMap(Writing):
    result: SearchResult
    path: Path
    score_map: ScoreMap
    true_spans: tuple[Span, ...]
    overwrite: bool = False

    def write(self, on_progress: OnProgress) -> Exported:
        save_score_map(
            self.result, self.path, self.score_map, self.true_spans, overwrite=self.overwrite
        )
        return Exported([self.path])


@dataclass(frozen=True)
class ReadAnnotations(Job[list[Annotation]]):
    """Gives those of one video."""

    lane = "quick"
    path: Path
    video: Path

    def run(self, library: "Library", on_progress: OnProgress) -> list[Annotation]:
        wanted = video_id(self.video.name)
        return [a for a in read_annotations(self.path).annotations if video_id(a.video) == wanted]
