"""A SQLite file with a format version."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ranet.store import disk_errors
from ranet_core import RanetError

BUSY_SECONDS = 30


class Database:
    """Safe to use from several threads and processes: each transaction has its own connection."""

    def __init__(self, path: Path, schema: str, version: int) -> None:
        self._path = path
        with disk_errors(path.parent):
            path.parent.mkdir(parents=True, exist_ok=True)
        with self.transaction() as database:
            (found,) = database.execute("PRAGMA user_version").fetchone()
            if found > version:
                raise RanetError(
                    f"Cannot use {path}: a newer RaNet Search wrote it (format {found}). "
                    "Upgrade, or set RANET_HOME to another folder."
                )
            if found == 0:  # With auto-vacuum, what is removed gives its space back.
                database.executescript(
                    f"PRAGMA auto_vacuum = FULL; BEGIN IMMEDIATE; {schema} "
                    f"PRAGMA user_version = {version}; COMMIT;"
                )

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with (
            disk_errors(self._path),
            closing(sqlite3.connect(self._path, BUSY_SECONDS)) as database,
            database,
        ):
            yield database
