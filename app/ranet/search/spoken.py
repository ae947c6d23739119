"""Finding where words are said. The full-text index offers passages, and each is checked here."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import pairwise

from feature_extractors.speech import Line
from ranet.store.words import TAIL_WORDS, WordStore, words_of
from ranet_core.records import Span

NEAR_WORDS, NEAR_LIKENESS, NEAR_PASSAGES = 4, 0.8, 20
"""A phrase of so many words still counts where a transcription has it slightly wrong."""
SCATTERED_SCORE = 0.5
TOGETHER_SECONDS = 15
LEAD_SECONDS = 0.1


@dataclass(frozen=True, slots=True)
class Hit:
    video_id: str
    span: Span
    score: float
    text: str


class _Passage:
    """A line and those that follow it. It answers only for phrases that begin in that line."""

    def __init__(self, video_id: str, lines: Sequence[Line], reach: int) -> None:
        self._video_id, self._lines = video_id, lines
        self.words: list[str] = []
        self._places: list[tuple[int, float]] = []
        self.own = 0
        for index, line in enumerate(lines):
            timed = [(start - LEAD_SECONDS, text) for start, _, text in line.words]
            for start, text in timed or [(line.start_seconds, line.text)]:
                words = words_of(text)
                self.words += words
                self._places += [(index, max(0, start))] * len(words)
            self.own = self.own if index else len(self.words)
            if len(self.words) > self.own + reach:
                break

    def hit(self, first: int, count: int, score: float) -> Hit:
        last_line, _ = self._places[min(first + count, len(self.words)) - 1]
        lines = self._lines[: last_line + 1]
        span = self._places[first][1], max(line.end_seconds for line in lines)
        return Hit(self._video_id, span, score, " ".join(line.text for line in lines))

    def exact(self, phrase: list[str]) -> Iterator[Hit]:
        for at in range(self.own):
            if self.words[at : at + len(phrase)] == phrase:
                yield self.hit(at, len(phrase), 1)

    def near(self, phrase: list[str]) -> Iterator[Hit]:
        matcher = SequenceMatcher(b="".join(phrase), autojunk=False)
        for at in range(self.own if self._lines[0].words else 0):
            for count in range(len(phrase) - 1, len(phrase) + 2):
                matcher.set_seq1("".join(self.words[at : at + count]))
                likeness = matcher.ratio() if matcher.quick_ratio() >= NEAR_LIKENESS else 0
                if likeness >= NEAR_LIKENESS:
                    yield self.hit(at, count, 0.99 * likeness)

    def scattered(self, phrase: list[str]) -> Iterator[Hit]:
        if set(phrase) <= set(self.words):
            places = [self.words.index(word) for word in phrase]
            if min(places) < self.own:
                yield self.hit(min(places), max(places) - min(places) + 1, SCATTERED_SCORE)


def find_spoken(
    store: WordStore, phrases: Sequence[str], videos: Collection[str], limit: int, is_loose: bool
) -> list[Hit]:
    """Return where the first phrase is said with the others close by, best first.

    `is_loose` also takes its words in any order, where they are never said as a phrase.
    """
    hits, *others = (_find(store, words_of(text), videos, limit, is_loose) for text in phrases)
    return [
        hit
        for hit in hits
        if all(any(_overlap(hit, other, TOGETHER_SECONDS) for other in own) for own in others)
    ]


def _find(
    store: WordStore, phrase: list[str], videos: Collection[str], limit: int, is_loose: bool
) -> list[Hit]:
    def passages(groups: Iterable[Iterable[Sequence[str]]], count: int) -> Iterator[_Passage]:
        reach = max(TAIL_WORDS, len(phrase))
        return (_Passage(*each, reach) for each in store.passages(groups, videos, count))

    if not phrase:
        return []
    hits = [hit for each in passages([[phrase]], limit) for hit in each.exact(phrase)]
    if not hits and NEAR_WORDS <= len(phrase) <= 2 * TAIL_WORDS:
        offered = passages([pairwise(phrase)], NEAR_PASSAGES)
        hits = [hit for each in offered for hit in each.near(phrase)]
    if not hits and is_loose and len(phrase) <= TAIL_WORDS:
        offered = passages(([[word]] for word in phrase), limit)
        hits = [hit for each in offered for hit in each.scattered(phrase)]
    kept: dict[str, list[Hit]] = {}
    for hit in sorted(hits, key=lambda hit: (-hit.score, hit.span)):
        own = kept.setdefault(hit.video_id, [])
        if not any(_overlap(hit, other) for other in own):  # Two tracks may hold the same line.
            own.append(hit)
    return sorted((hit for own in kept.values() for hit in own), key=lambda hit: -hit.score)


def _overlap(hit: Hit, other: Hit, slack_seconds: float = -2 * LEAD_SECONDS) -> bool:
    gap = max(hit.span[0], other.span[0]) - min(hit.span[1], other.span[1])
    return hit.video_id == other.video_id and (gap < slack_seconds or hit.span == other.span)
