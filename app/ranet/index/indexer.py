"""Indexing videos, and keeping the catalogue in step."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from ranet.index.scan import videos_under
from ranet.index.steps import Step
from ranet.results import IndexResult
from ranet.store.catalogue import Catalogue
from ranet.store.entry import Entry, volume_of
from ranet_core import RanetError
from ranet_core.errors import SetupError
from ranet_core.progress import OnProgress

T = TypeVar("T")


@dataclass(frozen=True)
class Indexer:
    """The owner of indexing: it runs each step on each video, all under one rule for failure."""

    catalogue: Catalogue
    steps: Sequence[Step]
    on_read: Callable[[Entry], None] = lambda _: None

    def index(self, path: Path, on_progress: OnProgress) -> IndexResult:
        with self.noting_failure(path):
            entry = self.admit(path)
            outcomes = [step.run(entry, on_progress) for step in self.steps]
        return IndexResult(
            path,
            "indexed" if any(each.did_work for each in outcomes) else "unchanged",
            next((each.duration_seconds for each in outcomes if each.duration_seconds), None),
            warning="\n".join(text for each in outcomes for text in each.warnings) or None,
        )

    def admit(self, path: Path) -> Entry:
        entry = self.catalogue.identify(path)
        self.catalogue.record([entry])
        self.on_read(entry)
        return entry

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
