"""Which video each known path holds, and how far each video is indexed."""

import os
import sqlite3
import stat
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from feature_extractors.video.container import cannot_open
from ranet.store.database import Database
from ranet.store.entry import Entry, Presence, volume_of
from ranet_core.fingerprint import WHOLE_UP_TO_BYTES, fingerprint

FORMAT_VERSION = 1
SCHEMA = """
CREATE TABLE IF NOT EXISTS videos (
    id TEXT PRIMARY KEY, fingerprint TEXT NOT NULL, modified_ns INTEGER NOT NULL, unused_since REAL
);
CREATE INDEX IF NOT EXISTS videos_by_fingerprint ON videos (fingerprint);
CREATE TABLE IF NOT EXISTS files (
    path BLOB PRIMARY KEY,
    video_id TEXT NOT NULL,
    size_bytes INTEGER NOT NULL,
    modified_ns INTEGER NOT NULL,
    volume BLOB NOT NULL,
    presence TEXT NOT NULL,
    error TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS files_by_video ON files (video_id);
CREATE TABLE IF NOT EXISTS folders (path BLOB PRIMARY KEY);
CREATE TABLE IF NOT EXISTS coverage (
    video_id TEXT NOT NULL,
    extractor TEXT NOT NULL,
    duration_seconds REAL NOT NULL,
    done_seconds REAL NOT NULL,
    is_whole INTEGER NOT NULL,
    PRIMARY KEY (video_id, extractor)
);
CREATE TABLE IF NOT EXISTS revision AS SELECT 0 AS number;
"""
WITHIN = "(path = :path OR (path > :after AND path < :before))"
IN_USE = "SELECT video_id FROM files WHERE presence NOT IN ('deleted', 'removed')"


@dataclass(frozen=True, slots=True)
class Coverage:
    """A summary of the feature store, which has the last word."""

    duration_seconds: float
    done_seconds: float
    is_whole: bool


class Catalogue:
    def __init__(self, folder: Path) -> None:
        self._reading = Database(folder / "catalogue.sqlite3", SCHEMA, FORMAT_VERSION).transaction

    def revision(self) -> int:
        """Return a number that every change raises, whichever process makes it."""
        with self._reading() as database:
            return int(database.execute("SELECT number FROM revision").fetchone()[0])

    def identify(self, path: Path) -> Entry:
        """Work out which video a file holds. An unchanged, known file is not read."""
        known = next(iter(self._select("path = ?", [(os.fsencode(path),)])), None)
        if known and known.video_id and known.is_current():
            return replace(known, presence="present", error="")
        try:
            status = path.stat()
            if not stat.S_ISREG(status.st_mode):
                raise cannot_open(path, "it is not a file. Choose a video file.")
            video_id, volume = fingerprint(path, status.st_size), volume_of(path)
        except OSError as error:
            raise cannot_open(path, f"{error.strerror}.") from error
        if status.st_size > WHOLE_UP_TO_BYTES:
            was_rewritten = bool(known and known.video_id)
            video_id = self._version_of(video_id, status.st_mtime_ns, was_rewritten)
        return Entry(path, video_id, status.st_size, status.st_mtime_ns, volume)

    def record(self, entries: Iterable[Entry], only_new: bool = False) -> None:
        with self._writing() as database:
            for e in entries:
                path, volume = os.fsencode(e.path), os.fsencode(e.volume)
                error = e.error.encode(errors="backslashreplace").decode()
                row = (path, e.video_id, e.size_bytes, e.modified_ns, volume, e.presence, error)
                known = database.execute("SELECT * FROM files WHERE path = ?", (path,)).fetchone()
                if known != row and not (known and only_new):
                    database.execute("REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?)", row)
                    database.execute(
                        "INSERT OR IGNORE INTO videos SELECT ?, ?, ?, NULL WHERE ? != ''",
                        (e.video_id, e.video_id.partition("-")[0], e.modified_ns, e.video_id),
                    )

    def mark(self, changes: Mapping[Entry, Presence]) -> None:
        """Note what has become of files, unless another process has read them again since."""
        with self._writing() as database:
            database.executemany(
                "UPDATE files SET presence = ? WHERE path = ? AND modified_ns = ? AND presence = ?",
                (
                    (new, os.fsencode(e.path), e.modified_ns, e.presence)
                    for e, new in changes.items()
                ),
            )

    def entries(self, scopes: Iterable[Path] | None = None) -> list[Entry]:
        """Return all files, or those that are or lie under some paths, oldest first."""
        if scopes is None:
            return self._select("true", [()])
        return self._select(WITHIN, map(_range, scopes))

    def copies(self, video_id: str) -> list[Entry]:
        return self._select("video_id = ?", [(video_id,)])

    def folders(self) -> tuple[Path, ...]:
        with self._reading() as database:
            rows = database.execute("SELECT path FROM folders ORDER BY path")
            return tuple(Path(os.fsdecode(path)) for (path,) in rows)

    def add_folder(self, folder: Path) -> None:
        """Watch a folder, in place of any under it, unless one above it is watched already."""
        if not any(folder.is_relative_to(watched) for watched in self.folders()):
            with self._writing() as database:
                database.execute(f"DELETE FROM folders WHERE {WITHIN}", _range(folder))
                database.execute("REPLACE INTO folders VALUES (?)", (os.fsencode(folder),))

    def remove(self, path: Path) -> None:
        """Forget the files and folders at or under a path."""
        is_watched = any(folder in path.parents for folder in self.folders())
        change = "UPDATE files SET presence = 'removed'" if is_watched else "DELETE FROM files"
        with self._writing() as database:
            database.execute(f"DELETE FROM folders WHERE {WITHIN}", _range(path))
            database.execute(f"{change} WHERE {WITHIN}", _range(path))

    def drop(self, path: Path) -> None:
        with self._writing() as database:
            database.execute("DELETE FROM files WHERE path = ?", (os.fsencode(path),))

    def coverage(self, extractor: str) -> dict[str, Coverage]:
        with self._reading() as database:
            rows = database.execute("SELECT * FROM coverage WHERE extractor = ?", (extractor,))
            return {
                key: Coverage(length, done, bool(whole)) for key, _, length, done, whole in rows
            }

    def cover(self, video_id: str, extractor: str, coverage: Coverage | None) -> None:
        with self._writing() as database:
            key, where = (video_id, extractor), "WHERE video_id = ? AND extractor = ?"
            if coverage is None:
                database.execute(f"DELETE FROM coverage {where}", key)
                return
            row = (*key, coverage.duration_seconds, coverage.done_seconds, coverage.is_whole)
            if database.execute(f"SELECT * FROM coverage {where}", key).fetchone() != row:
                database.execute("REPLACE INTO coverage VALUES (?, ?, ?, ?, ?)", row)

    def unused(self) -> dict[str, float]:
        """Return the videos that no file holds, with the time at which that was first seen."""
        with self._reading() as database:
            database.execute(
                f"UPDATE videos SET unused_since = iif(id IN ({IN_USE}), NULL, ?) "
                f"WHERE (id IN ({IN_USE})) != (unused_since IS NULL)",
                (time.time(),),
            )
            return dict(database.execute("SELECT id, unused_since FROM videos WHERE unused_since"))

    def forget(self, video_ids: Iterable[str]) -> None:
        rows = [(video_id,) for video_id in video_ids]
        with self._writing() as database:
            database.executemany("DELETE FROM coverage WHERE video_id = ?", rows)
            database.executemany(
                "DELETE FROM files WHERE video_id = ? AND presence = 'deleted'", rows
            )
            database.executemany("DELETE FROM videos WHERE id = ?", rows)

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        with self._reading() as database:
            yield database
            if database.total_changes:
                database.execute("UPDATE revision SET number = number + 1")

    def _version_of(self, sampled: str, modified_ns: int, was_rewritten: bool) -> str:
        """Tell apart large files that may differ only between the sampled blocks."""
        with self._reading() as database:
            closest = database.execute(
                "SELECT id, modified_ns FROM videos WHERE fingerprint = ? "
                "ORDER BY modified_ns = ? DESC, rowid DESC",
                (sampled, modified_ns),
            ).fetchone()
        if closest is None:
            return sampled
        if was_rewritten and closest[1] != modified_ns:
            return f"{sampled}-{modified_ns}"
        return str(closest[0])

    def _select(
        self, condition: str, values: Iterable[tuple[object, ...] | dict[str, bytes]]
    ) -> list[Entry]:
        query = f"SELECT rowid, * FROM files WHERE {condition}"
        with self._reading() as database:
            rows = sorted({row for each in values for row in database.execute(query, each)})
        volumes = {name: Path(os.fsdecode(name)) for name in {row[5] for row in rows}}
        return [
            Entry(Path(os.fsdecode(path)), video_id, size, modified, volumes[volume], *rest)
            for _, path, video_id, size, modified, volume, *rest in rows
        ]


def _range(path: Path) -> dict[str, bytes]:
    stem, separator = os.fsencode(path).rstrip(os.fsencode(os.sep)), ord(os.sep)
    return {
        "path": os.fsencode(path),
        "after": stem + bytes([separator]),
        "before": stem + bytes([separator + 1]),
    }
