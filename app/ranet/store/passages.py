"""The full-text index of lines: what it holds for each, and how a phrase is asked of it.

A passage is a line's words, the first of those that follow, and a term for each compound, such as
`email·e·mail`. By those terms, a query for "email" learns to ask for "e mail" too.
"""

import sqlite3
from collections.abc import Iterator, Sequence
from itertools import chain, islice, pairwise, product, takewhile
from math import prod

from feature_extractors.speech import Line
from ranet.store.spelling import compounds_of

TAIL_WORDS = 12
"""A line is indexed with this many of the words that follow, so that a phrase can run over."""
MAX_PAUSE_SECONDS = 4
PASSAGE_LINES = 16
COMPOUND_WORDS = 6
MAX_SPELLINGS = 64
MARK, AFTER_MARK = "\u00b7", "\u00b8"
"""The index takes these for letters, and no word holds them."""


def index_lines(database: sqlite3.Connection, keys: Sequence[int], lines: Sequence[Line]) -> None:
    """Add a passage for each of a track's lines, under the line's id."""
    compounds = [compounds_of(line.text) for line in lines]
    words = [list(chain.from_iterable(own)) for own in compounds]
    for index, key in enumerate(keys):
        run = unbroken(lines[index : index + PASSAGE_LINES])
        tail = islice(chain.from_iterable(words[index + 1 : index + len(run)]), TAIL_WORDS)
        terms = (term for own in compounds[index] if len(own) > 1 for term in _terms(own))
        passage = " ".join([*words[index], *tail, *terms])
        database.execute("INSERT INTO passages (rowid, words) VALUES (?, ?)", (key, passage))


def unbroken(lines: Sequence[Line]) -> list[Line]:
    """Return the lines before the first long pause."""
    pairs = takewhile(
        lambda pair: pair[1].start_seconds - pair[0].end_seconds <= MAX_PAUSE_SECONDS,
        pairwise(lines),
    )
    return [lines[0], *(line for _, line in pairs)]


def phrase_expression(database: sqlite3.Connection, compounds: Sequence[list[str]]) -> str:
    """Ask for the start of a phrase, in every spelling that the index may hold.

    Words hold no quotes, so none can be read as syntax.
    """
    choices: list[set[str]] = []
    for compound in compounds[:TAIL_WORDS]:
        own = _spellings(database, compound)
        if choices and len(own) * prod(map(len, choices)) > MAX_SPELLINGS:
            break
        choices.append(own)
    phrases = {" ".join(" ".join(each).split()[:TAIL_WORDS]) for each in product(*choices)}
    return " OR ".join(f'"{phrase}"' for phrase in sorted(phrases))


def _terms(compound: list[str]) -> Iterator[str]:
    """Name every run of its words, so that "obrien" finds "O'Brien's", and the whole of it."""
    runs = (
        compound[first:after]
        for first in range(len(compound))
        for after in range(first + 2, min(first + COMPOUND_WORDS, len(compound)) + 1)
    )
    return iter({MARK.join(["".join(run), *run]) for run in (*runs, compound)})


def _spellings(database: sqlite3.Connection, compound: list[str]) -> set[str]:
    """Return its words joined in every way, and split as any indexed line splits them."""
    joined = "".join(compound)
    terms = database.execute(
        "SELECT term FROM terms WHERE term > ? AND term < ?", (joined + MARK, joined + AFTER_MARK)
    )
    found = {joined, " ".join(compound), *(" ".join(t.split(MARK)[1:]) for (t,) in terms)}
    for cut in range(1, len(compound)) if len(compound) <= COMPOUND_WORDS else ():
        halves = _spellings(database, compound[:cut]), _spellings(database, compound[cut:])
        found.update(map(" ".join, product(*halves)))
    return found
