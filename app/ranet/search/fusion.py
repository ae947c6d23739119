"""Answering one query over some videos, from their pictures and from what is said."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ranet.models.model import Model, Query
from ranet.results import Moment, SearchResult
from ranet.search.request import Only, split_quotes
from ranet.search.scope import Scope
from ranet.search.spoken import find_spoken
from ranet.store.words import WordStore, words_of
from ranet_core.ranking import best_spans

MAX_SPOKEN = 1000
SURE_WORDS = 3
"""So many words in a row are said on purpose. Fewer rank below pictures that match well."""
NO_WORDS = "No subtitles or transcript here to search for spoken words."


@dataclass(frozen=True)
class Answerer:
    model: Model
    speech: WordStore
    scope: Scope
    top: int
    around: Moment | None

    def sentence(self, query: str, only: Only) -> SearchResult:
        scope, top = self.scope, self.top
        if only == "picture":
            return self.pictures(query, query)
        described, phrases = split_quotes(query)
        paths = {entry.video_id: entry.path for entry in scope.entries.values()}
        is_loose = only == "speech" and not phrases
        spoken = [
            Moment(paths[hit.video_id], *hit.span, hit.score, query, text=hit.text)
            for hit in find_spoken(self.speech, phrases or [query], paths, MAX_SPOKEN, is_loose)
        ]
        if spoken and phrases and described and only != "speech":
            return self._where_both_hold(query, described, spoken)
        if spoken and (phrases or only == "speech"):
            return SearchResult(query, spoken[0].score, tuple(spoken[:top]), {})
        has_words = bool(phrases or only) and not self.speech.spoken_videos().isdisjoint(paths)
        unsaid = "Those words are not spoken here." if has_words else NO_WORDS
        if only == "speech":
            return SearchResult(query, 0, (), {}, (unsaid,))
        result = self.pictures(query, query)
        if phrases:  # They may be written on a sign, so the picture still answers.
            match = min(result.match, 0.49) if has_words else result.match
            return replace(result, match=match, notes=(*result.notes, unsaid))
        return _mixed(result, spoken, top) if spoken else result

    def pictures(self, title: str, query: Query) -> SearchResult:
        scope, top, around = self.scope, self.top, self.around
        model, paths = self.model, [entry.path for entry in scope.entries.values()]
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
        is_stored = any(entry.video_id for entry in scope.entries.values())
        caveat = (model.video_note,) if model.video_note and is_stored else ()
        return SearchResult(title, answer.match, best, maps, answer.notes + caveat)

    def _where_both_hold(
        self, query: str, described: str, spoken: Sequence[Moment]
    ) -> SearchResult:
        scope, top = self.scope, self.top
        indices = {entry.path: index for index, entry in enumerate(scope.entries.values())}
        places = [(indices[m.video], (m.start_seconds, m.end_seconds)) for m in spoken]
        fits = self.model.fit(described, list(scope.entries), places)
        scored = (replace(m, score=m.score * fit) for m, fit in zip(spoken, fits, strict=True))
        ranked = sorted(scored, key=lambda moment: -moment.score)[:top]
        good = [moment for moment in ranked if moment.score >= 0.5]
        notes = (
            () if good else ("The words are said here, but the picture may not be as described.",)
        )
        return SearchResult(query, ranked[0].score, tuple(good or ranked), {}, notes)


def _mixed(pictures: SearchResult, spoken: Sequence[Moment], top: int) -> SearchResult:
    if not pictures.found:
        return replace(pictures, match=spoken[0].score, moments=tuple(spoken[:top]))
    if len(words_of(pictures.query)) < SURE_WORDS:
        spoken = [replace(moment, score=pictures[0].score / 2) for moment in spoken]
    # A phrase that is often said must not crowd out the pictures.
    both = [*spoken[: max(1, top // 2)], *pictures]
    return replace(pictures, moments=tuple(sorted(both, key=lambda m: -m.score)[:top]))
