"""Ranking the moments of indexed videos for a query."""

from collections.abc import Sequence
from pathlib import Path

from ranet.models import Model
from ranet.results import Moment, SearchResult
from ranet.store.catalogue import Entry
from ranet.store.features import FeatureStore, StoredFeatures
from ranet.timecode import format_time
from ranet_core import RanetError
from ranet_core.ranking import best_spans

MAX_QUERY_CHARACTERS = 10_000


def check_query(query: str) -> None:
    if not query.strip():
        raise RanetError("The query is empty. Describe what to look for.")
    if len(query) > MAX_QUERY_CHARACTERS:
        raise RanetError(f"The query is over {MAX_QUERY_CHARACTERS:,} characters long. Shorten it.")
    if query.encode(errors="replace").decode() != query:
        raise RanetError("The query is not valid text. Set the terminal's encoding to UTF-8.")


class Searcher:
    """Keeps the videos of the latest search in memory, so that the next one reads no file."""

    def __init__(self, store: FeatureStore, model: Model) -> None:
        self._store, self._model = store, model
        self._loaded: dict[str, StoredFeatures] = {}

    def load(self, entries: Sequence[Entry]) -> dict[Path, StoredFeatures]:
        """Return what is stored of these files. Copies of one video count once."""
        loaded, by_path = {}, {}
        for entry in entries:
            stored = self._loaded.get(entry.video_id)
            if not (stored and stored.complete):
                stored = self._store.read(entry.video_id)
            if stored and entry.video_id not in loaded:
                loaded[entry.video_id] = by_path[entry.path] = stored
        self._loaded = loaded
        return by_path

    def search(self, query: str, videos: dict[Path, StoredFeatures], top: int) -> SearchResult:
        answer = self._model.answer(query, [stored.snippets for stored in videos.values()])
        scores = dict(zip(videos, answer.videos, strict=True))
        moments = [
            Moment(path, span.start_seconds, span.end_seconds, span.score)
            for path, video_scores in scores.items()
            for span in best_spans(video_scores.maps, self._model.nms_threshold, top)
        ]
        best = tuple(sorted(moments, key=lambda moment: -moment.score)[:top])
        partial = (
            f"{path.name} is indexed only up to {format_time(stored.snippets.end_seconds, 0)}."
            for path, stored in videos.items()
            if not stored.complete
        )
        kept = {moment.video: scores[moment.video] for moment in best}
        return SearchResult(query, answer.found, best, kept, (*answer.notes, *partial))
