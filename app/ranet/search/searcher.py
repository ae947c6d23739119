"""Answering a request from what is indexed, and keeping the answer true to the files on disk."""

import os
import sys
import threading
from collections.abc import Callable, Sequence, Set
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import numpy as np

from ranet.index.collection import Collection
from ranet.models.model import Model, Query
from ranet.results import Explanation, Moment, SearchResult
from ranet.search.fusion import Findings, fuse, picture_need
from ranet.search.gaps import gaps
from ranet.search.request import Example, Request, check_query
from ranet.search.scope import Scope, Scopes
from ranet.search.spoken import find_spoken
from ranet.store.features import FeaturesLostError
from ranet.store.words import WordStore
from ranet.timecode import format_span
from ranet_core import RanetError
from ranet_core.errors import NothingIndexedError
from ranet_core.records import Span

T = TypeVar("T")


class Searcher:
    """The owner of a search: it asks the model and the spoken words, and fuses their answers.

    Threads take turns, since searches share the model and its caches.
    """

    def __init__(
        self, model: Model, scopes: Scopes, collection: Collection, words: WordStore
    ) -> None:
        self._model, self.scopes = model, scopes
        self._collection, self._words = collection, words
        self._lock = threading.RLock()
        self.wanted: dict[str, Sequence[Span]] = {}
        """By video id, the latest search's moments in videos that are still being indexed."""

    def search(self, request: Request) -> SearchResult:
        """Search, and do so again if a file with a hit is no longer as the catalogue has it."""
        request.check()
        with self._lock:
            return self._search(request)

    def _search(self, request: Request) -> SearchResult:
        query, has_refreshed = self._query(request), False
        while True:
            scope, result = self._using(request.within, lambda s: self._answer(request, query, s))
            paths = {moment.video for moment in result}
            hits = [e for e in scope.entries if e.video_id and e.path in paths]
            if not self._collection.look_at(hits):
                break
            if not has_refreshed:  # Where one file has moved, many may have.
                self._collection.refresh()
                has_refreshed = True
        if wanted := {
            entry.video_id: [m.span for m in result if m.video == entry.path]
            for entry in scope.unfinished
        }:
            self.wanted.clear()
            self.wanted.update(wanted)
        notes = gaps(request, scope, self._collection.catalogue, self._words)
        return replace(result, notes=(*result.notes, *notes))

    def explain(self, moment: Moment, window: Span | None) -> Explanation:
        check_query(moment.query)

        def work(scope: Scope) -> Explanation:
            ranker, video = self._model.ranker, scope.videos[0]
            scores = ranker.answer(moment.query, [video], 1, (0, window or moment.span)).videos[0]
            asked = (each for each in scores.maps if each.bounds == window)
            shown = next(asked, None) or scores.map_for(*moment.span)
            if not (cell := shown.cell(*moment.span)):
                span = format_span(*moment.span)
                raise RanetError(f"{span} is not one of the model's candidates.")
            return ranker.explain(moment.query, video, shown, cell)

        with self._lock:
            self._check_footage(moment)
            return self._using({moment.video}, work)[1]

    def _check_footage(self, moment: Moment) -> None:
        """A moment stands for its own footage, whatever is at its path now."""
        self._collection.look_at(self._collection.catalogue.entries([moment.video]))
        if moment.footage and os.path.lexists(moment.video):
            moment.check_footage()

    def _query(self, request: Request) -> Query:
        if isinstance(asked := request.query, Moment):
            self._check_footage(asked)
            _, mean = self._using(
                {asked.video}, lambda s: s.videos[0].load().mean_over(*asked.span)
            )
            return mean / np.linalg.norm(mean)
        return asked.picture if isinstance(asked, Example) else asked

    def _using(self, paths: Set[Path] | None, work: Callable[[Scope], T]) -> tuple[Scope, T]:
        """Work on a scope, and do so again without any video whose features turn out lost."""
        while True:
            scope = self.scopes.within(paths)
            if not scope.entries:
                where = "the library" if paths is None else ", ".join(sorted(map(str, paths)))
                raise NothingIndexedError(f"Nothing in {where} is indexed. Add a video first.")
            if scope.has_stored_features:
                self._model.check_encoder()
            self._model.download_text_weights()
            try:
                return scope, work(scope)
            except FeaturesLostError as lost:
                self.scopes.lose(*lost.args)

    def _answer(self, request: Request, query: Query, scope: Scope) -> SearchResult:
        found, places = Findings(), []
        if not request.is_picture_only:
            numbers = {entry.video_id: number for number, entry in enumerate(scope.entries)}
            is_loose = request.only == "speech" and not request.phrases
            phrases = request.phrases or [request.title]
            # Where the picture ranks the hits, any of them may turn out to be the best.
            is_ranked = picture_need(request, is_said=True) == "fits"
            limit = request.top if request.top and not is_ranked else sys.maxsize
            hits = find_spoken(self._words, phrases, numbers, limit, is_loose)
            places = [(numbers[hit.video_id], hit.span) for hit in hits]
            spoken = [
                replace(_moment(request, scope, *place, hit.score), text=hit.text, source="speech")
                for place, hit in zip(places, hits, strict=True)
            ]
            is_asked = bool(request.phrases or request.only)  # Only then is it worth finding out.
            has_words = is_asked and bool(self._words.spoken(numbers))
            found = Findings(spoken, has_words)
        need = picture_need(request, bool(places))
        if need == "fits":
            fits = self._model.ranker.fit(request.described, scope.videos, places)
            found = replace(found, fits=fits)
        elif need == "pictures":
            found = replace(found, pictures=self._pictures(request, query, scope))
        return fuse(request, found)

    def _pictures(self, request: Request, query: Query, scope: Scope) -> SearchResult:
        model, around, paths = self._model, request.around, [entry.path for entry in scope.entries]
        numbers = scope.numbers
        place = (numbers[around.video], around.span) if around and around.video in numbers else None
        answer = model.ranker.answer(query, scope.videos, request.top, place)
        best = tuple(_moment(request, scope, s.video, s.span, s.score) for s in answer.spans)
        shown = {span.video for span in answer.spans} | ({place[0]} if place else set())
        maps = {paths[n]: answer.videos[n] for n in sorted(shown) if numbers[paths[n]] == n}
        caveat = (model.video_note,) if model.video_note and scope.has_stored_features else ()
        return SearchResult(request.title, best, maps, answer.notes + caveat)


def _moment(request: Request, scope: Scope, video: int, span: Span, score: float) -> Moment:
    entry = scope.entries[video]
    is_offline, file = entry.presence == "offline", entry.footage if entry.file.sample else None
    moment = Moment(entry.path, *span, score, request.title, offline=is_offline, file=file)
    return replace(moment, by_example=not isinstance(request.query, str))
