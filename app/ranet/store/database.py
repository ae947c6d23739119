"""A SQLite file with a format version, and the migration that brings an older one up to date."""

import os
import shutil
import sqlite3
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import mkdtemp

from ranet.store import disk_errors
from ranet_core.errors import SetupError
from ranet_core.files import replacing

BUSY_SECONDS = 30
JOURNAL_BYTES = 20_000_000
DAMAGED = {sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB}
INDEX_ADVICE = (
    "Delete that file, and add your folders again. Kept moments stay, and pictures need no new "
    "indexing."
)
USER_ADVICE = "Restore it from a backup. To start afresh instead, move it aside."

Migration = str | Callable[[sqlite3.Connection], None]
"""SQL statements, each ending a line with a semicolon; or a function that does not commit."""


class Database:
    """One store's file. Each transaction has its own connection, so threads and processes share it.

    `formats` are the steps that make format 1 from nothing, format 2 from format 1, and so on.
    Where the file cannot be written, a temporary copy stands in, so that it can still be searched.
    """

    def __init__(self, path: Path, formats: Sequence[Migration], is_users: bool = False) -> None:
        self._path = self._file = path
        self._is_users = is_users
        with self._errors():
            with suppress(OSError):
                path.parent.mkdir(parents=True, exist_ok=True)
            if not all(
                os.access(each, os.W_OK) for each in (path.parent, *filter(Path.exists, [path]))
            ):
                self._use_a_copy()
            with closing(self._connect()) as database:
                if self._version(database, len(formats)) < len(formats):
                    self._migrate(database, formats)
            with suppress(OSError):
                self._backup.unlink()

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        with self._errors(), closing(self._connect()) as database:
            yield database

    @contextmanager
    def writing(
        self, is_asked: bool = False, frees_space: bool = False
    ) -> Iterator[sqlite3.Connection]:
        """Make one change, whole or not at all, that no other process can come between.

        One that the user asked for fails on a read-only disk; mere upkeep goes to the copy. One
        that frees space works on a full disk too, where there is no room for its journal.
        """
        if is_asked:
            self.check_writable()
        with self.reading() as database, database:
            if frees_space and shutil.disk_usage(self._file.parent).free < JOURNAL_BYTES:
                database.execute("PRAGMA journal_mode = MEMORY")
            database.execute("BEGIN IMMEDIATE")
            yield database

    @property
    def is_writable(self) -> bool:
        return self._file == self._path

    def check_writable(self) -> None:
        if not self.is_writable:
            raise SetupError(f"Cannot change {self._path}: it or its folder is read-only.")

    @property
    def _backup(self) -> Path:
        return self._file.with_name(f"{self._file.name}.before-upgrade")

    def _connect(self) -> sqlite3.Connection:
        return sqlite3.connect(self._file, BUSY_SECONDS)

    def _version(self, database: sqlite3.Connection, latest: int) -> int:
        (found,) = database.execute("PRAGMA user_version").fetchone()
        if found > latest:
            raise SetupError(
                f"Cannot use {self._path}: a newer RaNet Search wrote it (format {found}). "
                "Upgrade, or set RANET_HOME to another folder."
            )
        return int(found)

    def _migrate(self, database: sqlite3.Connection, formats: Sequence[Migration]) -> None:
        """All steps and the new version number are one transaction, which a kill rolls back."""
        database.execute("PRAGMA auto_vacuum = FULL")  # What is removed gives its space back.
        with database:
            database.execute("BEGIN IMMEDIATE")
            found = self._version(database, len(formats))  # Another process may have been first.
            if self._is_users and 0 < found < len(formats):
                with replacing(self._backup) as temporary:
                    _copy(self._file, temporary)
            for step in formats[found:]:
                if isinstance(step, str):
                    run_script(database, step)
                else:
                    step(database)
            database.execute(f"PRAGMA user_version = {len(formats)}")

    def _use_a_copy(self) -> None:
        folder = mkdtemp(prefix="ranet-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        self._file = Path(folder, self._path.name)
        if self._path.exists():
            _copy(self._path, self._file)

    @contextmanager
    def _errors(self) -> Iterator[None]:
        with disk_errors(self._path):
            try:
                yield
            except sqlite3.DatabaseError as error:
                if getattr(error, "sqlite_errorcode", 0) & 0xFF not in DAMAGED:
                    raise
                advice = USER_ADVICE if self._is_users else INDEX_ADVICE
                raise SetupError(f"Cannot use {self._path}: it is damaged. {advice}") from error


def run_script(database: sqlite3.Connection, script: str) -> None:
    """Unlike `executescript`, this stays within the open transaction."""
    for statement in script.split(";\n"):
        database.execute(statement)


def _copy(source: Path, target: Path) -> None:
    with (
        closing(sqlite3.connect(source, BUSY_SECONDS)) as old,
        closing(sqlite3.connect(target)) as new,
    ):
        old.backup(new)
