"""Lines of speech in SQLite, with a full-text index."""

import json
import sqlite3
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise, takewhile
from pathlib import Path

import regex

from feature_extractors.speech import Line
from ranet.store.database import Database
from ranet.store.formats import WORDS

TRANSCRIPT, EMBEDDED, DONE = b"transcript", b"embedded", "done"
TAIL_WORDS = 12
"""A line is indexed with this many of the words that follow, so that a phrase can run over."""
MAX_PAUSE_SECONDS = 4
PASSAGE_LINES = 16
LINE_COLUMNS = "start_seconds, end_seconds, text, lines.words"


@dataclass(frozen=True, slots=True)
class Track:
    video_id: str
    source: bytes
    """A sidecar's path, `EMBEDDED` with a number, or `TRANSCRIPT`."""
    version: str = DONE
    """A sidecar's size and time, or the second that an unfinished transcript has reached."""
    problem: str = ""


class WordStore:
    """Every video's subtitles and transcription, as tracks of timed lines."""

    def __init__(self, folder: Path) -> None:
        self._database = Database(folder / "speech.sqlite3", WORDS)

    def tracks(self, video_id: str | None = None) -> list[Track]:
        where, values = ("WHERE video_id = ?", [video_id]) if video_id else ("", [])
        with self._database.reading() as database:
            rows = database.execute(f"SELECT * FROM tracks {where} ORDER BY id", values)
            return [Track(*row[1:]) for row in rows]

    def finished(self, source: bytes, video_ids: Collection[str]) -> set[str]:
        """Return those of some videos whose track from one source is whole."""
        return self._videos(video_ids, "source = ? AND version = ?", source, DONE)

    def spoken(self, video_ids: Collection[str], subtitled: bool = False) -> set[str]:
        """Return those of some videos that have any lines, or any that are not transcribed."""
        has_lines = "source != ? AND EXISTS (SELECT 1 FROM lines WHERE track = tracks.id)"
        return self._videos(video_ids, has_lines, TRANSCRIPT if subtitled else b"")

    def put(self, track: Track, lines: Sequence[Line], extend: bool = False) -> None:
        """Replace a track's lines, or add to them, in one transaction."""
        problem = track.problem.encode(errors="backslashreplace").decode()
        with self._database.writing() as database:
            ((key,),) = database.execute(
                "INSERT INTO tracks VALUES (NULL, ?, ?, ?, ?) ON CONFLICT DO UPDATE "
                "SET version = excluded.version, problem = excluded.problem RETURNING id",
                (track.video_id, track.source, track.version, problem),
            ).fetchall()
            # The last lines are indexed again, now that words follow them.
            taken = _take_last(database, key, TAIL_WORDS if extend else -1)
            lines = [*taken, *lines] if extend else lines
            words = [words_of(line.text) for line in lines]
            for index, line in enumerate(lines):
                row = (key, line.start_seconds, line.end_seconds, line.text, json.dumps(line.words))
                added = database.execute("INSERT INTO lines VALUES (NULL, ?, ?, ?, ?, ?)", row)
                run = _unbroken(lines[index : index + PASSAGE_LINES])
                tail = (word for own in words[index + 1 : index + len(run)] for word in own)
                passage = " ".join([*words[index], *islice(tail, TAIL_WORDS)])
                database.execute(
                    "INSERT INTO passages (rowid, words) VALUES (?, ?)", (added.lastrowid, passage)
                )

    def remove(self, video_ids: Iterable[str], source: bytes | None = None) -> None:
        with self._database.writing(frees_space=True) as database:
            for video_id in video_ids:
                removed = database.execute(
                    "DELETE FROM tracks WHERE video_id = ? AND source = ifnull(?, source) "
                    "RETURNING id",
                    (video_id, source),
                )
                for (key,) in removed.fetchall():
                    _take_last(database, key, -1)

    def transcript(self, video_id: str) -> list[Line]:
        """Return the lines of the first subtitles that have any, or else of the transcription."""
        with self._database.reading() as database:
            rows = database.execute(
                f"SELECT {LINE_COLUMNS} FROM lines WHERE track = ("
                "SELECT id FROM tracks WHERE video_id = ? "
                "AND EXISTS (SELECT 1 FROM lines WHERE track = tracks.id) "
                "ORDER BY source = ?, length(source), source) ORDER BY id",
                (video_id, TRANSCRIPT),
            )
            return [_line(*row) for row in rows]

    def passages(
        self, groups: Iterable[Iterable[Sequence[str]]], video_ids: Collection[str], limit: int
    ) -> Iterator[tuple[str, list[Line]]]:
        """Yield lines near which some phrase of every group is said, each with those that follow.

        Phrases are lists from `words_of`, which hold no quotes, so none can be read as syntax.
        """
        expression = " AND ".join(
            "(" + " OR ".join(f'"{" ".join(words[:TAIL_WORDS])}"' for words in group) + ")"
            for group in groups
        )
        with self._database.reading() as database:
            rows = database.execute(
                "SELECT video_id, track, lines.id FROM passages "
                "JOIN lines ON lines.id = passages.rowid JOIN tracks ON tracks.id = track "
                "WHERE passages MATCH ? ORDER BY rank",
                (expression,),
            )
            wanted = list(islice((row for row in rows if row[0] in video_ids), limit))
            for video_id, track, key in wanted:
                following = database.execute(
                    f"SELECT {LINE_COLUMNS} FROM lines WHERE track = ? AND id >= ? "
                    f"ORDER BY id LIMIT {PASSAGE_LINES}",
                    (track, key),
                )
                if lines := [_line(*row) for row in following]:
                    yield video_id, _unbroken(lines)

    def _videos(self, video_ids: Collection[str], condition: str, *values: object) -> set[str]:
        with self._database.reading() as database:
            rows = database.execute(
                "SELECT video_id FROM tracks "
                f"WHERE video_id IN (SELECT value FROM json_each(?)) AND {condition}",
                (json.dumps(list(video_ids)), *values),
            )
            return {video_id for (video_id,) in rows}


def _take_last(database: sqlite3.Connection, track: int, count: int) -> list[Line]:
    """Delete and return a track's last lines, or with -1 all of them."""
    chosen = "SELECT id FROM lines WHERE track = ? ORDER BY id DESC LIMIT ?"
    database.execute(f"DELETE FROM passages WHERE rowid IN ({chosen})", (track, count))
    rows = database.execute(
        f"DELETE FROM lines WHERE id IN ({chosen}) RETURNING id, {LINE_COLUMNS}", (track, count)
    )
    return [_line(*row[1:]) for row in sorted(rows)]


def _line(start: float, end: float, text: str, words: str) -> Line:
    return Line(start, end, text, tuple(map(tuple, json.loads(words))))


def _unbroken(lines: Sequence[Line]) -> list[Line]:
    pairs = takewhile(
        lambda pair: pair[1].start_seconds - pair[0].end_seconds <= MAX_PAUSE_SECONDS,
        pairwise(lines),
    )
    return [lines[0], *(line for _, line in pairs)]


ACCENTS = regex.compile(r"[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u0655\p{Cf}]")
PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})  # noqa: RUF001
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
# In scripts that have no spaces, or that join particles to words, each character is a word.
WORD = regex.compile(rf"[{UNSPACED}]|[[\p{{L}}\p{{N}}\p{{M}}]--[{UNSPACED}]]+", regex.V1)


def words_of(text: str) -> list[str]:
    bare = ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold()).translate(PLAIN_LETTERS)
    return WORD.findall(unicodedata.normalize("NFC", bare))
