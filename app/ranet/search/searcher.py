"""Searching what is indexed, and keeping the answers true to the files on disk."""

from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import replace
from pathlib import Path

from ranet.index.collection import Collection
from ranet.models.model import Model, Query, check_extractor
from ranet.results import Explanation, Moment, SearchResult
from ranet.search.fusion import Answerer
from ranet.search.request import Only
from ranet.search.scope import FeaturesLostError, FootageSource, Scope
from ranet.store import disk_errors
from ranet.store.words import WordStore
from ranet.timecode import format_span
from ranet_core import RanetError
from ranet_core.errors import NothingIndexedError
from ranet_core.records import Span

NAMED_UNFINISHED = 3


class Searcher:
    def __init__(
        self, model: Model, footage: FootageSource, collection: Collection, speech: WordStore
    ) -> None:
        self._model, self._footage = model, footage
        self._collection, self._speech = collection, speech
        self.wanted: dict[str, Sequence[Span]] = {}
        """By video id, the latest search's moments in videos that are still being indexed."""

    def find(
        self, query: str, scopes: Set[Path] | None, top: int, only: Only, around: Moment | None
    ) -> SearchResult:
        return self._checked(
            scopes, lambda scope: self._answerer(scope, top, around).sentence(query, only)
        )

    def find_like(
        self,
        title: str,
        query: Query,
        scopes: Set[Path] | None,
        top: int,
        around: Moment | None,
    ) -> SearchResult:
        return self._checked(
            scopes, lambda scope: self._answerer(scope, top, around).pictures(title, query)
        )

    def explain(self, moment: Moment, window: Span | None) -> Explanation:
        span, explanations = (moment.start_seconds, moment.end_seconds), []

        def search(scope: Scope) -> SearchResult:
            (video,) = scope.entries
            scores = self._model.answer(moment.query, [video], 1, (0, window or span)).videos[0]
            asked = (each for each in scores.maps if each.bounds == window)
            shown = next(asked, None) or scores.map_for(*span)
            if not (cell := shown.cell(*span)):
                raise RanetError(f"{format_span(*span)} is not one of the model's candidates.")
            explanations.append(self._model.explain(moment.query, video, shown.bounds, cell))
            return SearchResult(moment.query, 0, (), {})

        self._checked({moment.video}, search)
        return explanations[-1]

    def _answerer(self, scope: Scope, top: int, around: Moment | None) -> Answerer:
        return Answerer(self._model, self._speech, scope, top, around)

    def _checked(
        self, scopes: Set[Path] | None, search: Callable[[Scope], SearchResult]
    ) -> SearchResult:
        """Search, and do so again if a file with a hit is no longer as the catalogue has it."""
        has_refreshed = False
        while True:
            scope = self._scope(scopes)
            try:
                result = search(scope)
            except FeaturesLostError:
                continue
            paths = {moment.video for moment in result}
            hits = [e for e in scope.entries.values() if e.video_id and e.path in paths]
            if not self._collection.look_at(hits):
                break
            if not has_refreshed:  # Where one file has moved, many may have.
                self._collection.refresh()
                has_refreshed = True
        offline = {entry.path for entry in hits if entry.presence == "offline"}
        moments = tuple(replace(m, offline=m.video in offline) for m in result)
        if wanted := {
            entry.video_id: [
                (m.start_seconds, m.end_seconds) for m in result if m.video == entry.path
            ]
            for entry in scope.unfinished
        }:
            self.wanted.clear()
            self.wanted.update(wanted)
        return replace(result, moments=moments, notes=(*result.notes, *_gaps(scope)))

    def _scope(self, scopes: Set[Path] | None) -> Scope:
        scope = self._footage.within(scopes)
        if not scope.entries:
            where = "the library" if scopes is None else ", ".join(sorted(map(str, scopes)))
            raise NothingIndexedError(f"Nothing in {where} is indexed. Add a video first.")
        if any(entry.video_id for entry in scope.entries.values()):
            check_extractor(self._model)
        with disk_errors(self._model.text_weights.folder):
            self._model.text_weights.download()
        return scope


def _gaps(scope: Scope) -> Iterator[str]:
    for entry, coverage in list(scope.unfinished.items())[:NAMED_UNFINISHED]:
        share = min(0.99, coverage.done_seconds / coverage.duration_seconds)
        yield f"Only {share:.0%} of {entry.path.name} is fully indexed."
    if count := scope.waiting + max(0, len(scope.unfinished) - NAMED_UNFINISHED):
        yield f"{count:,} {'video is' if count == 1 else 'videos are'} waiting to be indexed."
