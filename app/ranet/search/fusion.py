"""Making one ranked list of what was seen and what was said. Nothing here reads or stores."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from ranet.results import Moment, SearchResult
from ranet.search.request import Request
from ranet.store.words import words_of

SURE_WORDS = 3
"""So many words in a row are said on purpose. Fewer rank below pictures that match well."""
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
    """How well the picture matches the description at each spoken hit, from 0 to 1."""


def picture_need(request: Request, is_said: bool) -> Literal["pictures", "fits"] | None:
    """Name what `fuse` needs from the model, once it is known whether the words are said."""
    if request.only == "speech" and not request.is_picture_only:
        return None
    if is_said and request.phrases:
        return "fits" if request.described else None
    return "pictures"


def fuse(request: Request, found: Findings) -> SearchResult:
    title, top, spoken, pictures = request.title, request.top, found.spoken, found.pictures
    unsaid = NOT_SAID if found.has_words else NO_WORDS
    if found.fits:
        scored = (replace(m, score=m.score * f) for m, f in zip(spoken, found.fits, strict=True))
        ranked = _best(list(scored), top)
        good = tuple(moment for moment in ranked if moment.score >= 0.5)
        return SearchResult(title, ranked[0].score, good or ranked, {}, () if good else (NOT_SEEN,))
    if pictures is None:
        if not spoken:
            return SearchResult(title, 0, (), {}, (unsaid,))
        return SearchResult(title, spoken[0].score, tuple(spoken[:top]), {})
    if request.phrases and not request.is_picture_only:
        # They may be written on a sign, so the picture still answers.
        match = min(pictures.match, 0.49) if found.has_words else pictures.match
        return replace(pictures, match=match, notes=(*pictures.notes, unsaid))
    if not spoken:
        return pictures
    if not pictures.found:
        return replace(pictures, match=spoken[0].score, moments=tuple(spoken[:top]))
    if len(words_of(title)) < SURE_WORDS:
        spoken = [replace(moment, score=pictures[0].score / 2) for moment in spoken]
    # A phrase that is often said must not crowd out the pictures.
    return replace(pictures, moments=_best([*spoken[: max(1, top // 2)], *pictures], top))


def _best(moments: list[Moment], top: int) -> tuple[Moment, ...]:
    return tuple(sorted(moments, key=lambda moment: -moment.score)[:top])
