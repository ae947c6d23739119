"""The moments that the user has kept. Each change is on disk before its call returns."""

import os
from dataclasses import replace
from pathlib import Path

from ranet.results import Moment
from ranet.store.database import Database

FORMAT_VERSION = 1
SCHEMA = """
CREATE TABLE IF NOT EXISTS moments (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    video BLOB NOT NULL,
    start_seconds REAL NOT NULL,
    end_seconds REAL NOT NULL,
    score REAL NOT NULL,
    query TEXT NOT NULL,
    note TEXT NOT NULL,
    text TEXT NOT NULL
);
"""


class KeptMoments:
    def __init__(self, user_folder: Path) -> None:
        self._database = Database(user_folder / "kept.sqlite3", SCHEMA, FORMAT_VERSION)

    def all(self) -> dict[int, Moment]:
        """Return the moments by id, in the order in which they were kept."""
        with self._database.transaction() as database:
            rows = database.execute("SELECT * FROM moments ORDER BY id")
            return {
                key: replace(
                    Moment(Path(os.fsdecode(video)), *rest),
                    source="speech" if rest[-1] else "picture",
                )
                for key, video, *rest in rows
            }

    def put(self, moment: Moment, key: int | None = None) -> int:
        """Keep a moment, or replace the one with this id. Return its id."""
        m = moment
        row = (key, os.fsencode(m.video), m.start_seconds, m.end_seconds, m.score, m.query, m.note)
        with self._database.transaction() as database:
            done = database.execute(
                "INSERT OR REPLACE INTO moments VALUES (?,?,?,?,?,?,?,?)", (*row, m.text)
            )
            return done.lastrowid or 0

    def relink(self, old: Path, new: Path) -> None:
        """Follow a video that has moved."""
        with self._database.transaction() as database:
            paths = (os.fsencode(new), os.fsencode(old))
            database.execute("UPDATE moments SET video = ? WHERE video = ?", paths)

    def remove(self, key: int) -> None:
        with self._database.transaction() as database:
            database.execute("DELETE FROM moments WHERE id = ?", (key,))
