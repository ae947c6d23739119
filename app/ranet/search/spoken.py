"""Finding where words are said. The full-text index offers passages, and each is checked here."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import accumulate
from typing import TypeVar

from feature_extractors.speech import Line
from ranet.store.passages import TAIL_WORDS
from ranet.store.spelling import Letters, compounds_of, words_of
from ranet.store.words import Offer, Offers, WordStore
from ranet_core.records import Span

NEAR_WORDS, NEAR_LIKENESS, NEAR_PASSAGES = 4, 0.8, 20
"""A phrase of so many words still counts where a transcription has it slightly wrong."""
SCATTERED_SCORE = 0.5
TOGETHER_SECONDS = 15
AROUND_SECONDS = 120
"""Of several phrases, the commoner ones are checked only this near to the rarest."""
LEAD_SECONDS = 0.1

_compounds = lru_cache(64)(compounds_of)  # Passages overlap.


@dataclass(frozen=True, slots=True)
class Hit:
    video_id: str
    span: Span
    score: float
    text: str


Timed = TypeVar("Timed", Hit, Offer)


class _Passage:
    """A line and those that follow it. It answers only for phrases that begin in that line."""

    def __init__(self, video_id: str, lines: Sequence[Line], reach_words: int) -> None:
        self._video_id, self._lines = video_id, lines
        compounds, counts = list[list[str]](), list[int]()
        for line in lines:
            compounds += _compounds(line.text)
            counts.append(sum(map(len, compounds)))
            if counts[-1] > counts[0] + reach_words:
                break
        self._letters = Letters.of(compounds)
        self._starts = self._letters.breaks[: counts[0]]
        self._line_ends = [self._letters.breaks[count] for count in counts]

    def exact(self, phrase: Letters) -> Iterator[Hit]:
        for start in self._starts:
            if self._letters.has_at(start, phrase):
                yield self._hit(start, start + len(phrase.text), 1)

    def near(self, phrase: Letters) -> Iterator[Hit]:
        matcher, breaks = SequenceMatcher(b=phrase.text, autojunk=False), self._letters.breaks
        count = len(phrase.breaks) - 1
        for index, start in enumerate(self._starts):
            for end in breaks[index + count - 1 : index + count + 2] or breaks[-1:]:
                matcher.set_seq1(self._letters.text[start:end])
                likeness = matcher.ratio() if matcher.quick_ratio() >= NEAR_LIKENESS else 0
                if likeness >= NEAR_LIKENESS:
                    yield self._hit(start, end, 0.99 * likeness)

    def scattered(self, words: Sequence[Letters]) -> Iterator[Hit]:
        letters, places = self._letters, []
        for word in words:
            if (start := next((at for at in letters.breaks if letters.has_at(at, word)), -1)) < 0:
                return
            places += [start, start + len(word.text)]
        if min(places) in self._starts:
            yield self._hit(min(places), max(places), SCATTERED_SCORE)

    def _hit(self, start: int, end: int, score: float) -> Hit:
        lines = self._lines[: bisect_left(self._line_ends, end) + 1]
        start_seconds, timed = lines[0].start_seconds, lines[0].words
        if timed:
            ends = list(accumulate(len("".join(words_of(text))) for *_, text in timed[:-1]))
            start_seconds = max(0, timed[bisect_right(ends, start)][0] - LEAD_SECONDS)
        span = start_seconds, max(line.end_seconds for line in lines)
        return Hit(self._video_id, span, score, " ".join(line.text for line in lines))


class _Phrase:
    """The places of one phrase, worked out for one video at a time.

    It is taken exactly if it is said so anywhere, or else nearly, or else in any order.
    """

    def __init__(
        self, store: WordStore, text: str, videos: Collection[str], is_loose: bool
    ) -> None:
        compounds, words = compounds_of(text), words_of(text)
        letters, each_word = Letters.of(compounds), [Letters.of([each]) for each in compounds]
        self._store, self._reach_words = store, max(TAIL_WORDS, 2 * len(words))
        self._check = lambda passage: passage.exact(letters)
        self.offers: Offers = store.offers([compounds], videos) if words else {}
        if NEAR_WORDS <= len(words) <= 2 * TAIL_WORDS and not self._is_said():
            self._check = lambda passage: passage.near(letters)
            self.offers = store.closest_offers(words, videos, NEAR_PASSAGES)
        if is_loose and 1 < len(compounds) <= TAIL_WORDS and not self._is_said():
            self._check = lambda passage: passage.scattered(each_word)
            self.offers = store.offers([[each] for each in compounds], videos)

    def hits(self, video_id: str, around: Sequence[Offer]) -> list[Hit]:
        """Return its hits in one video, in order of time. Two tracks may hold the same line."""
        kept: list[Hit] = []
        offers = _close_to(self.offers[video_id], around, AROUND_SECONDS)
        for hit in sorted(self._found(video_id, offers), key=lambda hit: (-hit.score, hit.span)):
            at = bisect_left(kept, hit.span, key=lambda other: other.span)
            if not any(_overlap(hit, other) for other in kept[max(0, at - 1) : at + 1]):
                kept.insert(at, hit)
        return kept

    def _found(self, video_id: str, offers: Iterable[Offer]) -> Iterator[Hit]:
        for lines in self._store.passages(offers):
            yield from self._check(_Passage(video_id, lines, self._reach_words))

    def _is_said(self) -> bool:
        return any(next(self._found(*each), None) for each in self.offers.items())


def find_spoken(
    store: WordStore, phrases: Sequence[str], videos: Collection[str], limit: int, is_loose: bool
) -> list[Hit]:
    """Return the best places where the first phrase is said with the others close by.

    `is_loose` also takes its words in any order, where they are never said as a phrase.
    """
    first, *others = (_Phrase(store, text, videos, is_loose) for text in phrases)
    found: list[Hit] = []
    for video_id in videos:
        if all(video_id in phrase.offers for phrase in (first, *others)):
            rarest = min((phrase.offers[video_id] for phrase in (first, *others)), key=len)
            hits = first.hits(video_id, rarest)
            for other in others:
                hits = hits and _close_to(hits, other.hits(video_id, rarest), TOGETHER_SECONDS)
            found += hits
            if len(found) >= limit and found[0].score in {1, SCATTERED_SCORE}:  # All score alike.
                break
    return sorted(found, key=lambda hit: -hit.score)[:limit]


def _close_to(some: Iterable[Timed], others: Iterable[Timed], seconds: float) -> list[Timed]:
    spans = sorted(other.span for other in others)
    latest_ends = list(accumulate((end for _, end in spans), max))

    def is_close(start: float, end: float) -> bool:
        count = bisect_left(spans, (end + seconds,))
        return count > 0 and latest_ends[count - 1] > start - seconds

    return [each for each in some if is_close(*each.span)]


def _overlap(hit: Hit, other: Hit) -> bool:
    gap = max(hit.span[0], other.span[0]) - min(hit.span[1], other.span[1])
    return gap < -2 * LEAD_SECONDS or hit.span == other.span
