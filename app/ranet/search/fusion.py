"""Making one ranked list of what was seen and what was said. Nothing here reads or stores."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from ranet.results import Moment, SearchResult
from ranet.search.request import Request
from ranet.store.spelling import compounds_of
from ranet_core.records import MATCH_SCORE

SURE_WORDS = 3
"""So many words in a row are said on purpose. Fewer, without quotes, are only just a match."""
UNSAID_FACTOR = 0.49
"""Quoted words that are never said may be written on a sign, but that is not a match."""
NO_WORDS = "No subtitles or transcript here to search for spoken words."
NOT_SAID = "Those words are not spoken here."
NOT_SEEN = "The words are said here, but the picture may not be as described."


@dataclass(frozen=True, slots=True)
class Findings:
    """What the two kinds of search gave for one request."""

    spoken: Sequence[Moment] = ()
    """Best first."""
    has_words: bool = False
    """Whether any video in the scope has subtitles or a transcription."""
    pictures: SearchResult | None = None
    fits: Sequence[float] = ()
    """The chance that the picture is as described, at each spoken hit."""


def picture_need(request: Request, is_said: bool) -> Literal["pictures", "fits"] | None:
    """Name what `fuse` needs from the model, once it is known whether the words are said."""
    if request.only == "speech" and not request.is_picture_only:
        return None
    if is_said and request.phrases:
        return "fits" if request.described else None
    return "pictures"


def fuse(request: Request, found: Findings) -> SearchResult:
    result = _joined(request, found)
    ranked = sorted(result, key=lambda moment: -moment.score)
    return replace(
        result, moments=tuple(ranked[: request.top] if request.top else _matches(ranked))
    )


def _joined(request: Request, found: Findings) -> SearchResult:
    title, top, spoken, pictures = request.title, request.top, found.spoken, found.pictures
    unsaid = NOT_SAID if found.has_words else NO_WORDS
    if found.fits:
        scored = [replace(m, score=m.score * f) for m, f in zip(spoken, found.fits, strict=True)]
        good = _matches(scored)
        return SearchResult(title, tuple(good or scored), {}, () if good else (NOT_SEEN,))
    if pictures is None:
        return SearchResult(title, tuple(spoken), {}, () if spoken else (unsaid,))
    if request.phrases and not request.is_picture_only:
        pictures = pictures.scaled(UNSAID_FACTOR) if found.has_words else pictures
        return replace(pictures, notes=(*pictures.notes, unsaid))
    if sum(len(compounds_of(part)) for part in title.split()) < SURE_WORDS:
        spoken = [replace(moment, score=moment.score * MATCH_SCORE) for moment in spoken]
    if top:  # A phrase that is often said must not crowd out the pictures that match.
        spoken = spoken[: max(1, top // 2, top - len(_matches(pictures.moments)))]
    return replace(pictures, moments=(*pictures, *spoken))


def _matches(moments: Sequence[Moment]) -> list[Moment]:
    return [moment for moment in moments if moment.score >= MATCH_SCORE]
