"""Bringing videos' stored features up to date."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from feature_extractors.catalogue import FeatureSource
from feature_extractors.video import VideoReader
from ranet.home import StrPath
from ranet.results import IndexResult
from ranet.scan import absolute, videos_under
from ranet.store.catalogue import Catalogue, Entry
from ranet.store.features import FeatureStore
from ranet_core import RanetError, Snippets
from ranet_core.errors import SetupError
from ranet_core.progress import OnProgress, Progress

CHUNK_SECONDS = 32


class Indexer:
    def __init__(
        self,
        catalogue: Catalogue,
        store: FeatureStore,
        source: FeatureSource,
        open_video: Callable[[Path], VideoReader] = VideoReader,
    ) -> None:
        self._catalogue, self._store = catalogue, store
        self._source, self._open_video = source, open_video

    def index(self, path: Path, on_progress: OnProgress) -> IndexResult:
        """Extract whatever is missing. Each finished chunk is searchable at once, and is kept."""
        entry = self._catalogue.identify(path)
        if not self._source.weights.installed:
            self._open_video(path).close()  # A bad file should not cost a download.
            with _setting_up():
                self._source.weights.download(on_progress)
        stored = self._store.read(entry.video_id)
        if stored and stored.complete:
            self._catalogue.record(entry)
            return IndexResult(path, "unchanged", stored.snippets.end_seconds)
        with self._open_video(path) as video:
            self._catalogue.record(entry)
            self._extract(entry, video, stored.snippets.end_seconds if stored else 0, on_progress)
        warning = f"Parts of {path} are damaged; the rest was indexed."
        return IndexResult(
            path, "indexed", video.end_seconds, warning=warning if video.damaged_packets else None
        )

    def _extract(
        self, entry: Entry, video: VideoReader, start_seconds: float, on_progress: OnProgress
    ) -> None:
        task, total = f"Indexing {entry.path.name}", video.info.duration_seconds
        on_progress(Progress(task))
        with _setting_up():
            extractor = self._source.extractor
        on_progress(Progress(task, start_seconds, total))
        chunk: list[Snippets] = []
        with closing(extractor.extract(video, start_seconds)) as stretches:
            for stretch in stretches:
                if chunk and stretch.start_seconds - chunk[0].start_seconds >= CHUNK_SECONDS:
                    self._store.append(entry.video_id, Snippets.join(chunk), is_last=False)
                    chunk = []
                chunk.append(stretch)
                on_progress(Progress(task, stretch.end_seconds, max(total, stretch.end_seconds)))
        if not chunk or not entry.is_current():
            if entry.path.exists():  # Its chunks may mix the old contents with the new.
                self._store.remove(entry.video_id)
            raise RanetError(
                f"Cannot index {entry.path}: it changed while it was being read. "
                "Try again when it has been written in full."
            )
        self._store.append(entry.video_id, Snippets.join(chunk), is_last=True)


def for_each_video(
    paths: Iterable[StrPath], work: Callable[[Path], IndexResult]
) -> Iterator[IndexResult]:
    """Do some work on videos and on folders' videos. A file that fails does not stop the rest."""
    for path in map(absolute, paths):
        unreadable: list[OSError] = []
        videos = list(videos_under(path, unreadable.append))
        for error in unreadable:
            message = f"Cannot open {error.filename}: {error.strerror}."
            yield IndexResult(Path(error.filename), "failed", error=message)
        if not videos and not unreadable:
            yield IndexResult(path, "failed", error=f"There is no video in {path}.")
        for video in videos:
            try:
                yield work(video)
            except SetupError:
                raise
            except RanetError as error:
                yield IndexResult(video, "failed", error=str(error))


@contextmanager
def _setting_up() -> Iterator[None]:
    try:
        yield
    except (RanetError, OSError) as error:
        raise SetupError(str(error)) from error
