"""Bringing one video's stored features up to date."""

from contextlib import closing
from pathlib import Path

from feature_extractors.video import VideoReader
from ranet.models import Model
from ranet.results import IndexResult
from ranet.store.catalogue import Catalogue, Entry
from ranet.store.features import FeatureStore
from ranet_core import RanetError, Snippets
from ranet_core.errors import SetupError
from ranet_core.progress import OnProgress, Progress

CHUNK_SECONDS = 32


class Indexer:
    def __init__(self, catalogue: Catalogue, store: FeatureStore, model: Model) -> None:
        self._catalogue, self._store, self._model = catalogue, store, model

    def index(self, path: Path, on_progress: OnProgress) -> IndexResult:
        """Extract whatever is missing. Each finished chunk is searchable at once, and is kept."""
        entry = self._catalogue.identify(path)
        stored = self._store.read(entry.video_id)
        if stored and stored.complete:
            self._catalogue.record(entry)
            return IndexResult(path, "unchanged", stored.snippets.end_seconds)
        with VideoReader(path) as video:
            self._load_extractor(on_progress)
            self._catalogue.record(entry)
            self._extract(entry, video, stored.snippets.end_seconds if stored else 0, on_progress)
        warning = f"Parts of {path} are damaged; the rest was indexed."
        return IndexResult(
            path, "indexed", video.end_seconds, warning=warning if video.damaged_packets else None
        )

    def _load_extractor(self, on_progress: OnProgress) -> None:
        try:
            for weights in self._model.weights:
                weights.download(on_progress)
            on_progress(Progress("Loading the model"))
            self._model.extractor.load()
        except (RanetError, OSError) as error:
            raise SetupError(str(error)) from error

    def _extract(
        self, entry: Entry, video: VideoReader, start_seconds: float, on_progress: OnProgress
    ) -> None:
        task, total = f"Indexing {entry.path.name}", video.info.duration_seconds
        on_progress(Progress(task, start_seconds, total))
        chunk: list[Snippets] = []
        with closing(self._model.extractor.extract(video, start_seconds)) as stretches:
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
