"""Which video each known path holds."""

import os
import stat
from dataclasses import dataclass
from pathlib import Path

from feature_extractors.video.container import cannot_open
from ranet.store.database import Database
from ranet_core.fingerprint import WHOLE_UP_TO_BYTES, fingerprint

FORMAT_VERSION = 1
SCHEMA = """
CREATE TABLE IF NOT EXISTS videos (
    id TEXT PRIMARY KEY, fingerprint TEXT NOT NULL, modified_ns INTEGER NOT NULL
);
CREATE INDEX IF NOT EXISTS videos_by_fingerprint ON videos (fingerprint);
CREATE TABLE IF NOT EXISTS files (
    path BLOB PRIMARY KEY,
    video_id TEXT NOT NULL REFERENCES videos,
    size_bytes INTEGER NOT NULL,
    modified_ns INTEGER NOT NULL
);
"""


@dataclass(frozen=True, slots=True)
class Entry:
    """A file as it was when the catalogue last looked at it."""

    path: Path
    video_id: str
    size_bytes: int
    modified_ns: int

    def is_current(self) -> bool:
        """Tell whether the file is still there, and unchanged."""
        try:
            status = self.path.stat()
        except OSError:
            return False
        return (status.st_size, status.st_mtime_ns) == (self.size_bytes, self.modified_ns)


class Catalogue:
    def __init__(self, folder: Path) -> None:
        self._transaction = Database(
            folder / "catalogue.sqlite3", SCHEMA, FORMAT_VERSION
        ).transaction

    def identify(self, path: Path) -> Entry:
        """Work out which video a file holds. An unchanged, known file is not read."""
        known = next(iter(self._select("path = ?", os.fsencode(path))), None)
        if known and known.is_current():
            return known
        try:
            status = path.stat()
            if not stat.S_ISREG(status.st_mode):
                raise cannot_open(path, "it is not a file. Choose a video file.")
            sampled = fingerprint(path, status.st_size)
        except OSError as error:
            raise cannot_open(path, f"{error.strerror}.") from error
        video_id = sampled
        if status.st_size > WHOLE_UP_TO_BYTES:
            video_id = self._version_of(sampled, status.st_mtime_ns, was_rewritten=bool(known))
        return Entry(path, video_id, status.st_size, status.st_mtime_ns)

    def record(self, entry: Entry) -> None:
        with self._transaction() as database:
            database.execute(
                "INSERT OR IGNORE INTO videos VALUES (?, ?, ?)",
                (entry.video_id, entry.video_id.partition("-")[0], entry.modified_ns),
            )
            database.execute(
                "INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?)",
                (os.fsencode(entry.path), entry.video_id, entry.size_bytes, entry.modified_ns),
            )

    def entries(self) -> list[Entry]:
        return self._select("true")

    def _version_of(self, sampled: str, modified_ns: int, was_rewritten: bool) -> str:
        """Tell apart large files that may differ only between the sampled blocks."""
        with self._transaction() as database:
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

    def _select(self, condition: str, *values: bytes) -> list[Entry]:
        with self._transaction() as database:
            rows = database.execute(f"SELECT * FROM files WHERE {condition} ORDER BY path", values)
            return [Entry(Path(os.fsdecode(path)), *rest) for path, *rest in rows]
