"""Turning cues into lines that are said once, where captions roll up, grow or are highlighted."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, groupby, pairwise

from feature_extractors.speech import Line
from feature_extractors.speech.cues import Cue

MAX_GAP_SECONDS = 0.5
MAX_LETTERS_A_SECOND = 25
"""Nobody speaks faster, so text that is shown more briefly is not being said."""
ROLLING_SHARE = 0.3
SLIDING_WORDS = 3


def said_once(cues: Iterable[Cue]) -> list[Line]:
    """Return the lines in order. Each style rolls by itself, like a song and its translation."""
    styles = defaultdict(list)
    layers = {(cue.start_seconds, cue.end_seconds, cue.rows): cue for cue in cues if cue.rows}
    for cue in sorted(layers.values(), key=_span):
        styles[cue.style].append(cue)
    lines = (line for own in styles.values() for line in _lines(list(_screens(own))))
    return sorted(lines, key=_span)


def _span(each: Cue | Line) -> tuple[float, float]:
    return each.start_seconds, each.end_seconds


def _screens(cues: Iterable[Cue]) -> Iterator[Cue]:
    """Join cues that come and go together, since some files give each row a cue."""
    for _, (first, *others) in groupby(cues, _span):
        rows = first.rows + tuple(row for cue in others for row in cue.rows)
        yield replace(first, rows=rows) if others else first


def _lines(cues: Sequence[Cue]) -> list[Line]:
    lines = [Line(*_span(cues[0]), cues[0].text)]
    for (before, cue), count in zip(pairwise(cues), _shown_before(cues), strict=True):
        old, new = cue.text[:count], cue.text[count:]
        is_new_row = count + 1 in accumulate(len(row) + 1 for row in cue.rows)
        if not new or (old.endswith(before.rows[-1]) and not is_new_row):  # The last row grows.
            last = lines.pop()
            end_seconds = max(last.end_seconds, cue.end_seconds)
            lines.append(Line(last.start_seconds, end_seconds, last.text + new))
        else:
            if old:  # The line before has been said, however long it stays on screen.
                lines[-1] = replace(
                    lines[-1], end_seconds=min(lines[-1].end_seconds, cue.start_seconds)
                )
            lines.append(Line(*_span(cue), new.strip()))
    return lines


def _shown_before(cues: Sequence[Cue]) -> list[int]:
    """Return how many characters each cue after the first only takes over from the one before.

    A speaker may also repeat words, so an overlap counts only among others, or if it is too quick.
    """
    pairs, repeats = list(pairwise(cues)), list(_repeats(cues))
    counts = [
        len(b.text) if r else _overlap(a, b) for (a, b), r in zip(pairs, repeats, strict=True)
    ]
    overlaps = sum(map(bool, counts))
    is_rolling = overlaps > 1 and overlaps >= ROLLING_SHARE * len(pairs)
    for index, (before, cue) in enumerate(pairs):
        is_in_a_run = sum(map(bool, counts[max(0, index - 1) : index + 2])) > 1
        is_only_pair = len(pairs) == 1 and len(cue.rows) > 1
        if is_rolling and before.rows == cue.rows and len(cue.rows) > 1 and _follows(before, cue):
            counts[index] = counts[index] or len(cue.text)
        elif not (repeats[index] or is_rolling or is_in_a_run or is_only_pair or _is_quick(cue)):
            counts[index] = 0
    return counts


def _repeats(cues: Sequence[Cue]) -> Iterator[bool]:
    """Tell whether each cue after the first is the one before, drawn again."""
    first_highlight = cues[0].highlight
    for before, cue in pairwise(cues):
        is_repeat = before.text == cue.text and _follows(before, cue)
        if before.highlight != cue.highlight:  # If it is back at the start, the line is sung again.
            is_repeat &= not cue.highlight or cue.highlight != first_highlight
        else:
            is_layer = cue.start_seconds - before.start_seconds < 0.05
            is_repeat &= is_layer or _is_quick(before) or _is_quick(cue)
        first_highlight = (first_highlight if is_repeat else "") or cue.highlight
        yield is_repeat


def _overlap(before: Cue, cue: Cue) -> int:
    """Return the length of the end of one cue that the next begins with, but not all of both."""
    old, new, follows = before.text, cue.text, _follows(before, cue)
    for index in range(old == new, len(before.rows)):
        rows = before.rows[index:]
        has_rolled = len(cue.rows) > len(rows) and cue.rows[: len(rows)] == rows
        if has_rolled or (follows and new.startswith(" ".join(rows))):
            return len(" ".join(rows))
    words = old.split()
    for index in range(1, len(words) - SLIDING_WORDS + 1) if follows else ():
        if new.startswith((end := " ".join(words[index:])) + " "):
            return len(end) * (old != new)
    return 0


def _follows(before: Cue, cue: Cue) -> bool:
    return cue.start_seconds - before.end_seconds <= MAX_GAP_SECONDS


def _is_quick(cue: Cue) -> bool:
    return len(cue.text) > MAX_LETTERS_A_SECOND * (cue.end_seconds - cue.start_seconds)
