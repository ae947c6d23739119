"""Ranking the moments of indexed videos for a query."""

from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import replace
from pathlib import Path

import numpy as np

from ranet.collection import Collection
from ranet.footage import FeaturesLostError, FootageSource, Scope
from ranet.models.model import Model, Query, check_extractor
from ranet.queries import Only, split_quotes
from ranet.results import Explanation, Moment, SearchResult
from ranet.speech.matching import find_spoken
from ranet.speech.store import SpeechStore
from ranet.speech.words import words_of
from ranet.store import explained
from ranet.timecode import format_span
from ranet_core import RanetError
from ranet_core.data.records import Window
from ranet_core.errors import NothingIndexedError
from ranet_core.ranking import best_spans

MAX_SPOKEN = 1000
SURE_WORDS = 3
"""So many words in a row are said on purpose. Fewer rank below pictures that match well."""
NAMED_UNFINISHED = 3


class Searcher:
    def __init__(
        self, model: Model, footage: FootageSource, collection: Collection, speech: SpeechStore
    ) -> None:
        self._model, self._footage = model, footage
        self._collection, self._speech = collection, speech
        self.wanted: dict[str, Sequence[Window]] = {}
        """By video id, the latest search's moments in videos that are still being indexed."""

    def find(
        self, query: str, scopes: Set[Path] | None, top: int, only: Only, around: Moment | None
    ) -> SearchResult:
        return self._checked(scopes, lambda scope: self._find(query, scope, top, only, around))

    def find_like(
        self,
        title: str,
        vector: np.ndarray,
        scopes: Set[Path] | None,
        top: int,
        around: Moment | None,
    ) -> SearchResult:
        return self._checked(
            scopes, lambda scope: self._pictures(title, vector, scope, top, around)
        )

    def explain(self, moment: Moment, window: Window | None) -> Explanation:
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
        with explained(self._model.text_weights.folder):
            self._model.text_weights.download()
        return scope

    def _find(
        self, query: str, scope: Scope, top: int, only: Only, around: Moment | None
    ) -> SearchResult:
        if only == "picture":
            return self._pictures(query, query, scope, top, around)
        described, phrases = split_quotes(query)
        paths = {entry.video_id: entry.path for entry in scope.entries.values()}
        is_loose = only == "speech" and not phrases
        spoken = [
            Moment(paths[hit.video_id], *hit.span, hit.score, query, text=hit.text)
            for hit in find_spoken(self._speech, phrases or [query], paths, MAX_SPOKEN, is_loose)
        ]
        if spoken and phrases and described and only != "speech":
            return self._where_both_hold(query, described, spoken, scope, top)
        if spoken and (phrases or only == "speech"):
            return SearchResult(query, spoken[0].score, tuple(spoken[:top]), {})
        has_words = bool(phrases or only) and not self._speech.spoken_videos().isdisjoint(paths)
        unsaid = "Those words are not spoken here." if has_words else NO_WORDS
        if only == "speech":
            return SearchResult(query, 0, (), {}, (unsaid,))
        result = self._pictures(query, query, scope, top, around)
        if phrases:  # They may be written on a sign, so the picture still answers.
            match = min(result.match, 0.49) if has_words else result.match
            return replace(result, match=match, notes=(*result.notes, unsaid))
        return _mixed(result, spoken, top) if spoken else result

    def _pictures(
        self, title: str, query: Query, scope: Scope, top: int, around: Moment | None
    ) -> SearchResult:
        model, paths = self._model, [entry.path for entry in scope.entries.values()]
        place = None
        if around and around.video in paths:
            place = paths.index(around.video), (around.start_seconds, around.end_seconds)
        answer = model.answer(query, list(scope.entries), top, place)
        moments = [
            Moment(paths[index], span.start_seconds, span.end_seconds, span.score, title)
            for index, scores in answer.videos.items()
            for span in best_spans(scores.maps, model.nms_threshold, top)
        ]
        best = tuple(sorted(moments, key=lambda moment: -moment.score)[:top])
        shown = {moment.video for moment in (*best, *filter(None, [around]))}
        maps = {paths[i]: scores for i, scores in answer.videos.items() if paths[i] in shown}
        is_remade = model.video_note and not all(map(self._footage.is_supplied, paths))
        notes = (*answer.notes, *filter(None, [model.video_note] if is_remade else []))
        return SearchResult(title, answer.match, best, maps, notes)

    def _where_both_hold(
        self, query: str, described: str, spoken: Sequence[Moment], scope: Scope, top: int
    ) -> SearchResult:
        indices = {entry.path: index for index, entry in enumerate(scope.entries.values())}
        places = [(indices[m.video], (m.start_seconds, m.end_seconds)) for m in spoken]
        fits = self._model.fit(described, list(scope.entries), places)
        scored = (replace(m, score=m.score * fit) for m, fit in zip(spoken, fits, strict=True))
        ranked = sorted(scored, key=lambda moment: -moment.score)[:top]
        good = [moment for moment in ranked if moment.score >= 0.5]
        return SearchResult(query, ranked[0].score, tuple(good or ranked), {})


NO_WORDS = "No subtitles or transcript here to search for spoken words."


def _mixed(pictures: SearchResult, spoken: Sequence[Moment], top: int) -> SearchResult:
    if not pictures.found:
        return replace(pictures, match=spoken[0].score, moments=tuple(spoken[:top]))
    if len(words_of(pictures.query)) < SURE_WORDS:
        spoken = [replace(moment, score=pictures[0].score / 2) for moment in spoken]
    # A phrase that is often said must not crowd out the pictures.
    both = [*spoken[: max(1, top // 2)], *pictures]
    return replace(pictures, moments=tuple(sorted(both, key=lambda m: -m.score)[:top]))


def _gaps(scope: Scope) -> Iterator[str]:
    for entry, coverage in list(scope.unfinished.items())[:NAMED_UNFINISHED]:
        share = min(0.99, coverage.done_seconds / coverage.duration_seconds)
        yield f"Only {share:.0%} of {entry.path.name} is fully indexed."
    if count := scope.waiting + max(0, len(scope.unfinished) - NAMED_UNFINISHED):
        yield f"{count:,} {'video is' if count == 1 else 'videos are'} waiting to be indexed."
