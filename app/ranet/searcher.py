"""Ranking the moments of indexed videos for a query."""

from pathlib import Path

from ranet.models import Model
from ranet.models.model import check_extractor
from ranet.results import Explanation, Moment, SearchResult
from ranet.store import explained
from ranet.store.catalogue import Catalogue
from ranet.store.features import FeatureStore, StoredFeatures
from ranet.timecode import format_span, format_time
from ranet_core import RanetError, Snippets
from ranet_core.data.records import Window
from ranet_core.errors import NothingIndexedError
from ranet_core.ranking import best_spans

MAX_QUERY_CHARACTERS = 10_000


def check_query(query: str) -> None:
    if not query.strip():
        raise RanetError("The query is empty. Describe what to look for.")
    if len(query) > MAX_QUERY_CHARACTERS:
        raise RanetError(f"The query is over {MAX_QUERY_CHARACTERS:,} characters long. Shorten it.")
    if query.encode(errors="replace").decode() != query:
        raise RanetError("The query is not valid text. Set the terminal's encoding to UTF-8.")


def _is_within(path: Path, scopes: set[Path] | None) -> bool:
    return scopes is None or not scopes.isdisjoint([path, *path.parents])


class Searcher:
    """Keeps the videos of the latest search in memory, so that the next one reads no file."""

    def __init__(self, model: Model, catalogue: Catalogue, index_folder: Path) -> None:
        self._model, self._catalogue, self._index_folder = model, catalogue, index_folder
        self._loaded: dict[str, StoredFeatures] = {}
        self._supplied: dict[Path, StoredFeatures] = {}

    def supply(self, video: Path, snippets: Snippets) -> None:
        """Use these features for a video, in place of any that are stored."""
        self._supplied = {**self._supplied, video: StoredFeatures(snippets, complete=True)}

    def search(
        self, query: str, scopes: set[Path] | None, top: int, around: Window | None
    ) -> SearchResult:
        model, videos = self._model, self._videos(scopes)
        answer = model.answer(query, [stored.snippets for stored in videos.values()], top, around)
        scores = {path: own for path, own in zip(videos, answer.videos, strict=True) if own}
        moments = [
            Moment(path, span.start_seconds, span.end_seconds, span.score, query)
            for path, video_scores in scores.items()
            for span in best_spans(video_scores.maps, model.nms_threshold, top)
        ]
        best = tuple(sorted(moments, key=lambda moment: -moment.score)[:top])
        notes = list(answer.notes)
        if model.video_note and videos.keys() - self._supplied.keys():
            notes.append(model.video_note)
        notes += (
            f"{path.name} is indexed only up to {format_time(stored.snippets.end_seconds, 0)}."
            for path, stored in videos.items()
            if not stored.complete
        )
        kept = {moment.video: scores[moment.video] for moment in best}
        return SearchResult(query, answer.match, best, kept, tuple(notes))

    def explain(self, moment: Moment, window: Window | None) -> Explanation:
        (stored,) = self._videos({moment.video}).values()
        span = moment.start_seconds, moment.end_seconds
        (scores,) = self._model.answer(moment.query, [stored.snippets], 1, window or span).videos
        assert scores is not None
        shown = next((m for m in scores.maps if m.bounds == window), None) or scores.map_for(*span)
        if not (cell := shown.cell(*span)):
            raise RanetError(f"{format_span(*span)} is not one of the model's candidates.")
        return self._model.explain(moment.query, stored.snippets, shown.bounds, cell)

    def _videos(self, scopes: set[Path] | None) -> dict[Path, StoredFeatures]:
        supplied = {path: v for path, v in self._supplied.items() if _is_within(path, scopes)}
        if not (videos := self._load(scopes) | supplied):
            where = "the library" if scopes is None else ", ".join(sorted(map(str, scopes)))
            raise NothingIndexedError(f"Nothing in {where} is indexed. Add a video first.")
        with explained(self._model.text_weights.folder):
            self._model.text_weights.download()
        return videos

    def _load(self, scopes: set[Path] | None) -> dict[Path, StoredFeatures]:
        """Return what is stored of the files in scope. Copies of one video count once."""
        source = self._model.source
        if not (source and source.weights.installed):
            return {}
        store, loaded, by_path = FeatureStore(self._index_folder, source), {}, {}
        for entry in self._catalogue.entries():
            is_wanted = _is_within(entry.path, scopes) and entry.path not in self._supplied
            if is_wanted and entry.video_id not in loaded and entry.is_current():
                stored = self._loaded.get(entry.video_id)
                if stored := stored if stored and stored.complete else store.read(entry.video_id):
                    loaded[entry.video_id] = by_path[entry.path] = stored
        if by_path:
            check_extractor(self._model)
        self._loaded = loaded
        return by_path
