"""Indexing videos, and keeping the catalogue in step."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from feature_extractors.encoders import Encoder
from feature_extractors.video import VideoReader
from ranet.index.pictures import Extraction
from ranet.index.scan import videos_under
from ranet.results import IndexResult
from ranet.store.catalogue import Catalogue, Coverage
from ranet.store.entry import Entry, volume_of
from ranet.store.features import FeatureStore
from ranet_core import RanetError
from ranet_core.errors import SetupError
from ranet_core.progress import OnProgress
from ranet_core.records import Span

T = TypeVar("T")


@dataclass(frozen=True)
class Indexer:
    catalogue: Catalogue
    store: FeatureStore
    encoder: Encoder
    cache_folder: Path
    open_video: Callable[[Path], VideoReader] = VideoReader
    on_read: Callable[[Entry], None] = lambda _: None
    wanted: Mapping[str, Sequence[Span]] = field(default_factory=dict)
    """By video id, the spans to refine first. Another thread may change it at any time."""

    def index(self, path: Path, on_progress: OnProgress) -> IndexResult:
        with self.noting_failure(path):
            entry = self.admit(path)
            extraction = Extraction(
                entry,
                self.store,
                self.encoder,
                self.cache_folder,
                on_progress,
                partial(self._cover, entry),
                lambda: self.wanted.get(entry.video_id, ()),
                self.open_video,
            )
            return self.finish(entry, extraction.run())

    def admit(self, path: Path) -> Entry:
        entry = self.catalogue.identify(path)
        self.catalogue.record([entry])
        self.on_read(entry)
        return entry

    def finish(self, entry: Entry, result: IndexResult) -> IndexResult:
        seconds = result.duration_seconds or 0
        self._cover(entry, Coverage(seconds, seconds, is_whole=True))
        return result

    @contextmanager
    def noting_failure(self, path: Path) -> Iterator[None]:
        """Remember why a file failed, so that it is listed and not tried again until it changes."""
        try:
            yield
        except SetupError:
            raise
        except RanetError as error:
            with suppress(OSError):
                status = path.stat()
                bare = Entry(path, "", status.st_size, status.st_mtime_ns, volume_of(path))
                entry = next((e for e in self.catalogue.entries([path]) if e.video_id), bare)
                self.catalogue.record([replace(entry, presence="present", error=str(error))])
            raise

    def _cover(self, entry: Entry, coverage: Coverage | None) -> None:
        self.catalogue.cover(entry.video_id, self.encoder.space, coverage)


def each_video(paths: Iterable[Path]) -> Iterator[Path | IndexResult]:
    """Yield videos and folders' videos, and a failure for each folder that gives none."""
    for path in paths:
        unreadable: list[OSError] = []
        videos = list(videos_under(path, unreadable.append))
        for error in unreadable:
            message = f"Cannot open {error.filename}: {error.strerror}."
            yield IndexResult(Path(error.filename), "failed", error=message)
        if not videos and not unreadable:
            yield IndexResult(path, "failed", error=f"There is no video in {path}.")
        yield from videos


def attempt(work: Callable[[Path], T], video: Path) -> T | IndexResult:
    """A file that fails does not stop the rest."""
    try:
        return work(video)
    except SetupError:
        raise
    except RanetError as error:
        return IndexResult(video, "failed", error=str(error))


def for_each_video(
    paths: Iterable[Path], work: Callable[[Path], IndexResult]
) -> Iterator[IndexResult]:
    for video in each_video(paths):
        yield attempt(work, video) if isinstance(video, Path) else video
