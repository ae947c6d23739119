"""Lines of speech in SQLite, with a full-text index."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple, TypeVar

from feature_extractors.speech import Line
from ranet.store.database import Database
from ranet.store.formats import WORDS
from ranet.store.passages import PASSAGE_LINES, TAIL_WORDS, index_lines, phrase_expression, unbroken
from ranet_core.records import Span

T = TypeVar("T")

TRANSCRIPT, EMBEDDED, DONE = b"transcript", b"embedded", "done"
LINE_COLUMNS = "start_seconds, end_seconds, text, lines.words"
MATCHING = (
    "SELECT video_id, lines.id, start_seconds, end_seconds FROM passages "
    "CROSS JOIN lines ON lines.id = passages.rowid CROSS JOIN tracks ON tracks.id = track "
    "WHERE passages MATCH ?"
)


class Offer(NamedTuple):
    """A line in which a phrase may begin."""

    line_id: int
    span: Span


Offers = Mapping[str, Sequence[Offer]]
"""By video id."""


@dataclass(frozen=True, slots=True)
class Track:
    video_id: str
    source: bytes
    """A sidecar's path, `EMBEDDED` with a number, or `TRANSCRIPT`."""
    version: str = DONE
    """A sidecar's size and time, or the second that an unfinished transcript has reached."""
    problem: str = ""
    is_stale: bool = False
    """An earlier release read these subtitles. They serve until they have been read again."""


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

    def stale(self, video_ids: Collection[str]) -> set[str]:
        """Return those of some videos whose embedded subtitles are to be read again."""
        return self._videos(video_ids, "source = ? AND is_stale", EMBEDDED)

    def problems(self) -> dict[str, list[str]]:
        """Return, by video id, what was wrong with subtitles when they were read."""
        with self._database.reading() as database:
            query = "SELECT video_id, problem FROM tracks WHERE problem != '' AND source != ?"
            return _by_video(database.execute(f"{query} ORDER BY id", (TRANSCRIPT,)))

    def spoken(self, video_ids: Collection[str], subtitled: bool = False) -> set[str]:
        """Return those of some videos that have any lines, or any that are not transcribed."""
        has_lines = "source != ? AND EXISTS (SELECT 1 FROM lines WHERE track = tracks.id)"
        return self._videos(video_ids, has_lines, TRANSCRIPT if subtitled else b"")

    def put(self, track: Track, lines: Sequence[Line], extend: bool = False) -> None:
        """Replace a track's lines, or add to them, in one transaction."""
        problem = track.problem.encode(errors="backslashreplace").decode()
        with self._database.writing() as database:
            ((key,),) = database.execute(
                "INSERT INTO tracks VALUES (NULL, ?, ?, ?, ?, 0) ON CONFLICT DO UPDATE SET "
                "version = excluded.version, problem = excluded.problem, is_stale = 0 RETURNING id",
                (track.video_id, track.source, track.version, problem),
            ).fetchall()
            # The last lines are indexed again, now that words follow them.
            taken = _take_last(database, key, TAIL_WORDS if extend else -1)
            lines = [*taken, *lines] if extend else lines
            insert = "INSERT INTO lines VALUES (NULL, ?, ?, ?, ?, ?) RETURNING id"
            rows = (
                (key, n.start_seconds, n.end_seconds, n.text, json.dumps(n.words)) for n in lines
            )
            index_lines(
                database, [database.execute(insert, row).fetchone()[0] for row in rows], lines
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

    def offers(self, phrases: Iterable[Sequence[list[str]]], video_ids: Collection[str]) -> Offers:
        """Return every line near which all of some phrases, given as compounds, may be said."""
        with self._database.reading() as database:
            expression = " AND ".join(f"({phrase_expression(database, p)})" for p in phrases)
            rows = database.execute(MATCHING, (expression,))
            return _by_video(_offers(rows, video_ids))

    def closest_offers(self, words: list[str], video_ids: Collection[str], limit: int) -> Offers:
        """Return the transcribed lines that share the most pairs of words with a phrase."""
        expression = " OR ".join(f'"{word} {following}"' for word, following in pairwise(words))
        with self._database.reading() as database:
            query = f"{MATCHING} AND lines.words != '[]' ORDER BY rank"
            rows = database.execute(query, (expression,))
            return _by_video(islice(_offers(rows, video_ids), limit))

    def passages(self, offers: Iterable[Offer]) -> Iterator[list[Line]]:
        """Yield each of some lines with those that follow it."""
        with self._database.reading() as database:
            for key, _ in offers:
                following = database.execute(
                    f"SELECT {LINE_COLUMNS} FROM lines WHERE id >= :id AND track = "
                    f"(SELECT track FROM lines WHERE id = :id) ORDER BY id LIMIT {PASSAGE_LINES}",
                    {"id": key},
                )
                if lines := [_line(*row) for row in following]:
                    yield unbroken(lines)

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
    return Line(start, end, text, () if words == "[]" else tuple(map(tuple, json.loads(words))))


def _offers(rows: sqlite3.Cursor, video_ids: Collection[str]) -> Iterator[tuple[str, Offer]]:
    return (
        (video, Offer(key, (start, end))) for video, key, start, end in rows if video in video_ids
    )


def _by_video(rows: Iterable[tuple[str, T]]) -> dict[str, list[T]]:
    grouped = defaultdict(list)
    for video_id, value in rows:
        grouped[video_id].append(value)
    return dict(grouped)
