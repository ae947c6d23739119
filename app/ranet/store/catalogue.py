"""Which video each known file holds, and how far each video is indexed."""

import json
import os
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Literal

from ranet.identity import KnownFile, Stamp
from ranet.store.database import Database
from ranet.store.formats import CATALOGUE

WITHIN = "(path = :path OR (path > :after AND path < :before))"
ONE_FILE = "path = ? AND drive = ?"
IN_USE = "SELECT video_id FROM files WHERE presence NOT IN ('deleted', 'removed')"
COLUMNS = (
    "path, drive, mount, video_id, checksum, presence, error, is_sure, "
    "size_bytes, modified_ns, changed_ns, inode"
)
LONG_AGO = 1

Presence = Literal["present", "unread", "offline", "deleted", "removed"]
"""An unread file is new or changed. A removed one is remembered so that no scan adds it again."""


@dataclass(frozen=True, slots=True)
class Drive:
    """One drive, at one mount point."""

    name: str = ""
    """Its file system's serial number, or else a made-up name that begins with "?"."""
    mount: Path = Path()


@dataclass(frozen=True, slots=True)
class Entry:
    """A file on a drive, as it was when it was last read. Two drives may each have one path."""

    file: KnownFile
    drive: Drive = Drive()
    video_id: str = ""
    """What the index stores its contents under. Empty until it has been read."""
    presence: Presence = "present"
    error: str = ""
    is_sure: bool = True
    """False while only the sample, size and time say that a large file holds this video."""

    @property
    def path(self) -> Path:
        return self.file.path

    @property
    def footage(self) -> KnownFile:
        """The video's contents, with a stamp that vouches for the file only if it is sure."""
        return self.file if self.is_sure else self.file.doubted()


@dataclass(frozen=True, slots=True)
class Coverage:
    """A summary of one video's features. The feature store has the last word."""

    duration_seconds: float
    done_seconds: float
    is_whole: bool
    settings_id: str = ""
    """Of the encoder that made a whole video's features."""


class Catalogue:
    """The library's files, folders and drives, as they were last seen. It never looks at them."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._database = folder, Database(folder / "catalogue.sqlite3", CATALOGUE)
        self.is_writable = self._database.is_writable
        self.check_writable = self._database.check_writable

    def revision(self) -> int:
        """Return a number that every change raises, whichever process makes it."""
        return int(self._rows("SELECT number FROM revision")[0][0])

    def raise_revision(self) -> None:
        with self._database.writing() as database:
            database.execute("UPDATE revision SET number = number + 1")

    def entries(self, scopes: Iterable[Path] | None = None) -> list[Entry]:
        """Return all files, or those that are or lie under some paths, oldest first."""
        if scopes is None:
            return self._select("true", [()])
        return self._select(WITHIN, map(_range, scopes))

    def entry(self, path: Path, drive: Drive) -> Entry | None:
        return next(iter(self._select(ONE_FILE, [(os.fsencode(path), drive.name)])), None)

    def with_sample(self, sample: str) -> list[Entry]:
        """Return the files that held this sample. A video's id is its sample, or begins with it."""
        return self._select("video_id >= ? AND video_id < ?", [(sample, f"{sample}.")])

    def with_presence(self, presence: Presence) -> list[Entry]:
        return self._select("presence = ?", [(presence,)])

    def on_drive(self, drive: Drive, limit: int = -1) -> list[Entry]:
        """Return a drive's files, or so many picked from all over, deleted ones last."""
        scattered = "presence = 'deleted', rowid * 2654435761 % 4294967296"
        condition = f"drive = ? AND mount = ? ORDER BY {scattered} LIMIT ?"
        return self._select(condition, [(drive.name, os.fsencode(drive.mount), limit)])

    def record(
        self, entries: Iterable[Entry], only_new: bool = False, restore: bool = False
    ) -> None:
        """Add files or replace their entries. Unless `restore`, what was removed stays out."""
        if not (entries := list(entries)):
            return
        with self._writing() as database:
            is_marked = self._marking()  # It reads, which a long write would come to block.
            marked = {entry for entry in entries if is_marked(entry.path, entry.drive)}
            for entry in entries:
                row = _row(entry)
                known = database.execute(
                    f"SELECT * FROM files WHERE {ONE_FILE}", row[:2]
                ).fetchone()
                is_removed = _entry(*known).presence == "removed" if known else entry in marked
                if known != row and not (known and only_new) and (restore or not is_removed):
                    _put(database, entry)

    def amend(self, changes: Mapping[Entry, Entry | None]) -> None:
        """Replace or drop entries, unless another process has changed them since they were read."""
        if changes:
            with self._writing() as database:
                for old, new in changes.items():
                    key = _row(old)[:2]
                    known = database.execute(
                        f"SELECT * FROM files WHERE {ONE_FILE}", key
                    ).fetchone()
                    if known and _entry(*known) == old:
                        if new is None or _row(new)[:2] != key:
                            database.execute(f"DELETE FROM files WHERE {ONE_FILE}", key)
                        if new:
                            _put(database, new)

    def set_checksum(self, video_id: str, checksum: str) -> None:
        with self._writing() as database:
            database.execute(
                "UPDATE files SET checksum = ? WHERE video_id = ? AND checksum = ''",
                (checksum, video_id),
            )

    def has_video(self, video_id: str) -> bool:
        return bool(self._rows("SELECT 1 FROM videos WHERE id = ?", video_id))

    def damage(self, video_id: str | None = None) -> dict[str, str]:
        """Return what is wrong with each video that is cut short or damaged, or with one."""
        only, values = ("AND id = ?", [video_id]) if video_id else ("", [])
        return dict(self._rows(f"SELECT id, damage FROM videos WHERE damage != '' {only}", *values))

    def set_damage(self, video_id: str, damage: str) -> None:
        with self._writing() as database:
            change = "UPDATE videos SET damage = :damage WHERE id = :id AND damage != :damage"
            database.execute(change, {"id": video_id, "damage": damage})

    def drives(self) -> dict[Drive, list[str]]:
        """Return each drive, with the other mount points that it had when it was last seen."""
        rows = self._rows("SELECT * FROM drives ORDER BY rowid")
        return {_drive(name, mount): json.loads(others) for name, mount, others in rows}

    def set_other_mounts(self, drive: Drive, others: Sequence[str]) -> None:
        with self._database.writing() as database:
            values = (json.dumps(others), drive.name, os.fsencode(drive.mount))
            database.execute("UPDATE drives SET others = ? WHERE name = ? AND mount = ?", values)

    def drop_drive_if_empty(self, drive: Drive) -> None:
        with self._database.writing() as database:
            database.execute(
                "DELETE FROM drives WHERE name = :name AND mount = :mount "
                "AND NOT EXISTS (SELECT 1 FROM files WHERE drive = :name AND mount = :mount)",
                {"name": drive.name, "mount": os.fsencode(drive.mount)},
            )

    def folders(self) -> tuple[Path, ...]:
        return _paths(self._rows("SELECT path FROM folders ORDER BY path"))

    def folder_marks(self) -> dict[Path, bool]:
        """Return True for each removed folder, and False for one that was added again inside it."""
        rows = self._rows("SELECT * FROM folder_marks ORDER BY path")
        return {Path(os.fsdecode(path)): bool(is_removed) for path, is_removed in rows}

    def is_removed(self, path: Path, drive: Drive | None = None) -> bool:
        """Tell whether the user has removed a folder or a drive's file, or a folder above it."""
        if drive and (known := self.entry(path, drive)):
            return known.presence == "removed"
        return self._marking()(path, drive)

    def removed_from(self, folder: Path) -> set[Drive]:
        """Return the drives whose files under a folder were removed."""
        return {entry.drive for entry in self.entries([folder]) if entry.presence == "removed"}

    def _marking(self) -> Callable[[Path, Drive | None], bool]:
        """Return a test for lying in a removed folder. Another drive in its place is not meant."""
        marks, drives_of = self.folder_marks(), cache(self.removed_from)

        def is_marked(path: Path, drive: Drive | None) -> bool:
            folder = next(filter(marks.__contains__, (path, *path.parents) if marks else ()), None)
            if folder is None or not marks[folder]:
                return False
            there = {each for each in drives_of(folder) if drive and each.mount == drive.mount}
            return not there or drive in there

        return is_marked

    def add_folder(self, folder: Path) -> None:
        with self._writing() as database:
            database.execute("INSERT OR IGNORE INTO folders VALUES (?)", (os.fsencode(folder),))

    def drop_folder(self, folder: Path) -> None:
        with self._writing() as database:
            database.execute("DELETE FROM folders WHERE path = ?", (os.fsencode(folder),))

    def unreadable(self, scopes: Iterable[Path] | None = None) -> dict[tuple[Path, str], int]:
        """Return how many files in a format that cannot be read each folder has, by suffix."""
        with self._database.reading() as database:
            query = f"SELECT * FROM unreadable WHERE {WITHIN}"
            ranges = map(_range, self.folders() if scopes is None else scopes)
            rows = [row for each in ranges for row in database.execute(query, each)]
        return {(Path(os.fsdecode(path)), suffix): count for path, suffix, count in rows}

    def set_unreadable(self, counts: Mapping[tuple[Path, str], int], top: Path | None) -> None:
        """Replace those counts under one folder, or else everywhere. Removed folders stay out."""
        is_marked = self._marking()
        counts = {key: count for key, count in counts.items() if not is_marked(key[0], None)}
        if counts != self.unreadable([top] if top else None):
            rows = [(os.fsencode(path), suffix, n) for (path, suffix), n in counts.items()]
            with self._writing() as database:
                condition, values = (WITHIN, _range(top)) if top else ("true", {})
                database.execute(f"DELETE FROM unreadable WHERE {condition}", values)
                database.executemany("REPLACE INTO unreadable VALUES (?, ?, ?)", rows)

    def remove(self, entries: Sequence[Entry], folder: Path | None) -> None:
        """Mark files as removed, and the folder that holds them if all of it goes.

        Their videos, if no other file holds them, are then due to be forgotten at once.
        """
        is_watched = folder is None or any(each in folder.parents for each in self.folders())
        change = "UPDATE files SET presence = 'removed'" if is_watched else "DELETE FROM files"
        with self._writing(frees_space=True) as database:
            database.executemany(f"{change} WHERE {ONE_FILE}", (_row(e)[:2] for e in entries))
            if folder:
                for table in ("folders", "unreadable"):
                    database.execute(f"DELETE FROM {table} WHERE {WITHIN}", _range(folder))
                _mark(database, folder, True)
            database.execute(
                "UPDATE videos SET unused_since = ? "
                f"WHERE id IN (SELECT value FROM json_each(?)) AND id NOT IN ({IN_USE})",
                (LONG_AGO, json.dumps([entry.video_id for entry in entries])),
            )

    def mark_folder(self, folder: Path, is_removed: bool) -> None:
        """Keep scans out of a folder and all that is under it, or let them in again."""
        is_needed = is_removed or self.is_removed(folder.parent)
        with self._writing() as database:
            database.execute(f"DELETE FROM folder_marks WHERE {WITHIN}", _range(folder))
            if is_needed:
                _mark(database, folder, is_removed)

    def coverage(self, space: str, video_id: str | None = None) -> dict[str, Coverage]:
        """Return every video's coverage in one encoder's space, or one video's."""
        only, values = ("AND video_id = ?", [video_id]) if video_id else ("", [])
        rows = self._rows(f"SELECT * FROM coverage WHERE extractor = ? {only}", space, *values)
        return {
            key: Coverage(length, done, bool(is_whole), settings_id)
            for key, _, length, done, is_whole, settings_id in rows
        }

    def cover(self, video_id: str, space: str, coverage: Coverage | None) -> None:
        if self.coverage(space, video_id).get(video_id) == coverage:
            return
        with self._writing() as database:
            key = (video_id, space)
            database.execute("DELETE FROM coverage WHERE video_id = ? AND extractor = ?", key)
            if c := coverage:
                row = (*key, c.duration_seconds, c.done_seconds, c.is_whole, c.settings_id)
                database.execute("INSERT INTO coverage VALUES (?, ?, ?, ?, ?, ?)", row)

    def in_use(self) -> set[str]:
        return {video_id for (video_id,) in self._rows(IN_USE)}

    def unused(self) -> dict[str, float]:
        """Return the videos that no file holds, with the time at which that was first seen."""
        with self._database.writing() as database:
            database.execute(
                f"UPDATE videos SET unused_since = iif(id IN ({IN_USE}), NULL, ?) "
                f"WHERE (id IN ({IN_USE})) != (unused_since IS NULL)",
                (time.time(),),
            )
            return dict(database.execute("SELECT id, unused_since FROM videos WHERE unused_since"))

    def forget(self, video_ids: Iterable[str]) -> None:
        rows = [(video_id,) for video_id in video_ids]
        with self._writing(frees_space=True) as database:
            database.executemany("DELETE FROM coverage WHERE video_id = ?", rows)
            database.executemany(
                "DELETE FROM files WHERE video_id = ? AND presence = 'deleted'", rows
            )
            database.executemany("DELETE FROM videos WHERE id = ?", rows)

    @contextmanager
    def _writing(self, frees_space: bool = False) -> Iterator[sqlite3.Connection]:
        with self._database.writing(frees_space=frees_space) as database:
            yield database
            if database.total_changes:
                database.execute("UPDATE revision SET number = number + 1")

    def _rows(self, query: str, *values: object) -> list[Any]:
        with self._database.reading() as database:
            return database.execute(query, values).fetchall()

    def _select(
        self, condition: str, values: Iterable[tuple[object, ...] | dict[str, bytes]]
    ) -> list[Entry]:
        query = f"SELECT rowid, * FROM files WHERE {condition}"
        with self._database.reading() as database:
            rows = sorted({row for each in values for row in database.execute(query, each)})
        return [_entry(*row[1:]) for row in rows]


def _put(database: sqlite3.Connection, entry: Entry) -> None:
    row = _row(entry)
    # Another drive's file at this path is worth remembering only if it was ever read.
    database.execute(
        "DELETE FROM files "
        "WHERE path = ? AND drive != ? AND video_id = '' AND presence != 'removed'",
        row[:2],
    )
    marks = ", ".join("?" * len(row))
    database.execute(
        f"INSERT INTO files VALUES ({marks}) ON CONFLICT DO UPDATE SET ({COLUMNS}) = ({marks})",
        row * 2,
    )
    database.execute("INSERT OR IGNORE INTO drives VALUES (?, ?, '[]')", row[1:3])
    if entry.video_id and entry.presence != "removed":
        database.execute("INSERT OR IGNORE INTO videos (id) VALUES (?)", (entry.video_id,))


def _mark(database: sqlite3.Connection, folder: Path, is_removed: bool) -> None:
    database.execute(f"DELETE FROM folder_marks WHERE {WITHIN}", _range(folder))
    database.execute("INSERT INTO folder_marks VALUES (?, ?)", (os.fsencode(folder), is_removed))


def _row(e: Entry) -> tuple[object, ...]:
    place = os.fsencode(e.path), e.drive.name, os.fsencode(e.drive.mount)
    error = e.error.encode(errors="backslashreplace").decode()
    return *place, e.video_id, e.file.checksum, e.presence, error, e.is_sure, *e.file.stamp


def _entry(
    path: bytes, drive: str, mount: bytes, video_id: str, checksum: str, *rest: Any
) -> Entry:
    presence, error, is_sure, *stamp = rest
    file = KnownFile(Path(os.fsdecode(path)), Stamp(*stamp), video_id.partition("-")[0], checksum)
    return Entry(file, _drive(drive, mount), video_id, presence, error, bool(is_sure))


@lru_cache(256)
def _drive(name: str, mount: bytes) -> Drive:
    return Drive(name, Path(os.fsdecode(mount)))


def _paths(rows: Iterable[tuple[bytes]]) -> tuple[Path, ...]:
    return tuple(Path(os.fsdecode(path)) for (path,) in rows)


def _range(path: Path) -> dict[str, bytes]:
    stem, separator = os.fsencode(path).rstrip(os.fsencode(os.sep)), ord(os.sep)
    return {
        "path": os.fsencode(path),
        "after": stem + bytes([separator]),
        "before": stem + bytes([separator + 1]),
    }
