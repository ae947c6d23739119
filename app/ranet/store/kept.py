"""The moments that the user has kept, each tied to its video's contents and not to a path."""

import os
import re
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, Literal

from ranet.home import Home, StrPath, absolute
from ranet.identity import KnownFile, Stamp
from ranet.results import Moment
from ranet.store.catalogue import Catalogue, Entry
from ranet.store.database import Database, run_script
from ranet.store.facts import Facts, StoredFacts, kept_name
from ranet.store.formats import KEPT
from ranet_core import RanetError
from ranet_core.progress import OnProgress, ignore_progress

FILE = "video, sample, checksum, size_bytes, modified_ns, changed_ns, inode"
FILE_MARKS = "?, ?, ?, ?, ?, ?, ?"
OWN = "start_seconds, end_seconds, score, query, note, text, source"
EXAMPLE_TITLE = re.compile(
    r"like (the picture|.+, [\d:.]+ to [\d:.]+|.+ at [\d:.]+|.+\.(jpe?g|png|webp|bmp|gif|tiff?))",
    re.I,
)
"""How a moment that was found by example is known, where its source does not say so."""

Presence = Literal["present", "offline", "missing"]
Whereabouts = tuple[KnownFile, Presence]


class OtherFootageError(RanetError):
    """A kept moment was pointed at a file that does not hold its footage."""


class KeptMoments:
    """The user's kept moments, by id. Each change is on disk before its call returns.

    They need no index. Where there is one, it helps to find footage that has moved.
    `describe` reads the facts of a video for which the index has none.
    """

    def __init__(
        self, home: Home, describe: Callable[[KnownFile], Facts | None] = lambda _: None
    ) -> None:
        self._home, self._path = home, home.user / "kept.sqlite3"
        self._facts, self._describe = StoredFacts(home), describe
        self._described: set[KnownFile] = set()

    def all(self, on_progress: OnProgress = ignore_progress) -> dict[int, Moment]:
        """Return the moments in the order in which they were kept, each in a file that holds its
        footage now, or else marked as `missing`. A large file is read in whole when it is first
        seen here, and when it has changed."""
        moments = self.stored()
        found = self._locate((moment.file for moment in moments.values()), on_progress)
        return {key: _placed(m, *found[m.file]) for key, m in moments.items() if m.file}

    def stored(self) -> dict[int, Moment]:
        """Return the moments as they were last seen, without looking at any video."""
        if not self._path.exists():
            return {}
        with self._database.reading() as database:
            rows = database.execute(f"SELECT id, presence, {OWN}, {FILE} FROM moments ORDER BY id")
            return {key: _moment(self._home, *rest) for key, *rest in rows}

    def put(self, moment: Moment, key: int | None = None, *, quick: bool = False) -> int:
        """Keep a moment, or replace the one with this id. Return its id.

        A large video that has no checksum yet is read in whole, and one that is not indexed is read
        for its facts. `quick` leaves both for later.
        """
        known = file = moment.footage or self._footage_at(absolute(moment.video))
        if file.sample and not (file.checksum or quick):
            file = self._find(file, ignore_progress, ())[0]
        presence = "offline" if moment.offline else "missing" if moment.missing else "present"
        with self._database.writing(is_asked=True) as database:
            done = database.execute(
                f"REPLACE INTO moments (id, presence, {OWN}, {FILE}) "
                f"VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, {FILE_MARKS})",
                (key, presence, *_own(moment), *_file_row(file)),
            )
        self._keep_facts(known, file, may_read=not quick)
        return done.lastrowid or 0

    def edit(self, key: int, moment: Moment) -> None:
        """Change a kept moment's span and words, and leave it with its footage."""
        with self._database.writing(is_asked=True) as database:
            change = f"UPDATE moments SET ({OWN}) = (?, ?, ?, ?, ?, ?, ?) WHERE id = ?"
            database.execute(change, (*_own(moment), key))

    def remove(self, key: int, *, may_undo: bool = False) -> None:
        """Discard a moment. If it may be put back, its video's facts stay until the next start."""
        with self._database.writing(is_asked=True) as database:
            database.execute("DELETE FROM moments WHERE id = ?", (key,))
        if not may_undo:
            self._drop_unused_facts()

    def relink(
        self,
        key: int,
        video: StrPath,
        force: bool = False,
        on_progress: OnProgress = ignore_progress,
    ) -> None:
        """Point a moment, and the others of its video, at a file.

        One that holds other footage, such as a converted copy, needs `force`. Other missing videos
        are then looked for in that file's folder.
        """
        moments = self.stored()
        if key not in moments:
            raise RanetError(f"There is no kept moment with the id {key}.")
        self._database.check_writable()
        known, found = moments[key].file, KnownFile.read(absolute(video))
        assert known
        is_same = known.sample in {"", found.sample} and (
            not known.checksum or known.confirm(found, on_progress)
        )
        if not (is_same or force):
            raise OtherFootageError(
                f"{found.path} is not the footage that was kept from {known.path.name}."
            )
        files = {m.file for m in moments.values() if m.file}
        own = {f for f in files if f == known or (f.sample and f.likeness(known) == "same")}
        found = found.with_checksum(on_progress)
        self._save(dict.fromkeys(own, (found, "present")))
        self._keep_facts(found, found, may_read=True)
        lost = {m.file for m in moments.values() if m.missing} - own
        self._locate(lost, on_progress, found.path.parent)

    def follow(self, sample: str | None = None) -> None:
        """Note where all the footage now is, or that with one sample, reading no file in whole.

        This is upkeep for the index to call, so no trouble here stops it.
        """
        with suppress(RanetError):
            if self._path.exists():
                only, values = ("WHERE sample = ?", [sample]) if sample else ("", [])
                with self._database.reading() as database:
                    rows = database.execute(f"SELECT {FILE} FROM moments {only}", values).fetchall()
                self._locate((_file(*row) for row in rows), None)

    def upgrade(self) -> None:
        """Migrate now, while the catalogue still says what each path held when it was kept."""
        with suppress(RanetError):
            if self._path.exists():
                self._drop_unused_facts()  # This opens the database.

    def _keep_facts(self, was: KnownFile, now: KnownFile, may_read: bool) -> None:
        """Store a copy of some footage's facts, under the name that it now has."""
        if not now.sample or self._facts.kept.get(kept_name(now)):
            return
        facts = self._facts.of(was) or self._facts.of(now)
        if not facts and may_read and now.is_untouched() and now not in self._described:
            self._described.add(now)
            facts = self._describe(now)
        if facts:
            self._facts.kept.put(kept_name(now), facts, durable=True)

    def _drop_unused_facts(self) -> None:
        names = self._facts.kept.names()  # First, since another process may be keeping a moment.
        used = {kept_name(moment.file) for moment in self.stored().values() if moment.file}
        self._facts.kept.remove(names - used)

    @cached_property
    def _database(self) -> Database:
        return Database(self._path, (KEPT[0], self._tie_to_contents, *KEPT[2:]), is_users=True)

    def _tie_to_contents(self, database: sqlite3.Connection) -> None:
        """Format 1 kept only paths. A file that is nowhere stays missing until it is relinked."""
        run_script(database, KEPT[1])
        for (name,) in database.execute("SELECT DISTINCT video FROM moments").fetchall():
            path = Path(os.fsdecode(name))
            entries = [entry for entry in self._entries_at(path) if entry.video_id]
            file = entries[0].footage if entries else KnownFile(path)
            if not entries:
                with suppress(RanetError):
                    file = KnownFile.read(path)
            change = f"UPDATE moments SET ({FILE}) = ({FILE_MARKS}) WHERE video = ?"
            database.execute(change, (*_file_row(file), name))

    @cached_property
    def _catalogue(self) -> Catalogue:
        return Catalogue(self._home.index)

    def _entries_at(self, path: Path) -> list[Entry]:
        with suppress(RanetError):
            return self._catalogue.entries([path])
        return []

    def _footage_at(self, path: Path) -> KnownFile:
        """Return what a path holds, or what the library saw there if it is offline."""
        known = [entry.footage for entry in self._entries_at(path) if entry.video_id]
        if not os.path.isfile(path):
            return known[-1] if known else KnownFile(path)
        found = KnownFile.read(path)
        checksum = next((each.checksum for each in known if each.likeness(found) == "same"), "")
        return replace(found, checksum=found.checksum or checksum).with_checksum(ignore_progress)

    def _locate(
        self, files: Iterable[KnownFile | None], on_progress: OnProgress | None, *folders: Path
    ) -> dict[KnownFile, Whereabouts]:
        found = {file: self._find(file, on_progress, folders) for file in set(files) if file}
        with suppress(RanetError):  # On a full disk the answer is still right.
            self._save(found)
        for was, (now, _) in found.items():
            self._keep_facts(was, now, may_read=on_progress is not None)
        return found

    def _find(
        self, known: KnownFile, on_progress: OnProgress | None, folders: Iterable[Path]
    ) -> Whereabouts:
        """Without `on_progress`, a likely file is taken, in doubt, and none is read in whole."""
        if not known.sample:
            return known, "missing"
        if known.checksum and known.stamp == Stamp.at(known.path):
            return known, "present"
        entries: list[Entry] = []
        with suppress(RanetError):
            entries = self._catalogue.with_sample(known.sample)
        sure = [entry.file for entry in entries if entry.is_sure]
        if not known.checksum:  # The index may have read the whole file since.
            sums = (each.checksum for each in sure if known.likeness(each) == "same")
            known = replace(known, checksum=next(filter(None, sums), ""))
        for path in _once(chain([known.path], self._places(known, entries, folders))):
            if (stamp := Stamp.at(path)) and stamp.size_bytes == known.stamp.size_bytes:
                with suppress(RanetError):
                    read = (
                        each for each in (known, *sure) if (each.path, each.stamp) == (path, stamp)
                    )
                    found = next(read, None) or KnownFile.read(path)
                    likeness = known.likeness(found)
                    if on_progress or likeness == "same":
                        if own := known.confirm(found, on_progress or ignore_progress):
                            # Only with its checksum is a copy recognised once this file has gone.
                            return own.with_checksum(on_progress) if on_progress else own, "present"
                    elif likeness == "likely":
                        return replace(found, checksum=known.checksum).doubted(), "present"
        is_offline = any(entry.presence == "offline" for entry in entries)
        return known, "offline" if is_offline else "missing"

    def _places(
        self, known: KnownFile, entries: list[Entry], folders: Iterable[Path]
    ) -> Iterator[Path]:
        """Yield the library's copies, the files that it has yet to read, and the old neighbours."""
        yield from (entry.path for entry in entries)
        with suppress(RanetError):
            yield from (entry.path for entry in self._catalogue.with_presence("unread"))
        for folder in (*folders, known.path.parent):
            with suppress(OSError):
                yield from sorted(folder.iterdir())

    def _save(self, found: dict[KnownFile, Whereabouts]) -> None:
        if found:
            with self._database.writing() as database:
                for old, (new, presence) in found.items():
                    now = (*_file_row(new), presence)
                    database.execute(
                        f"UPDATE moments SET ({FILE}, presence) = ({FILE_MARKS}, ?) "
                        f"WHERE ({FILE}) = ({FILE_MARKS}) "
                        f"AND ({FILE}, presence) != ({FILE_MARKS}, ?)",
                        (*now, *_file_row(old), *now),
                    )


def _once(paths: Iterable[Path]) -> Iterator[Path]:
    seen = set()
    for path in paths:
        if path not in seen:
            seen.add(path)
            yield path


def _own(m: Moment) -> tuple[object, ...]:
    source = "example" if m.by_example else m.source
    return m.start_seconds, m.end_seconds, m.score, m.query, m.note, m.text, source


def _file_row(file: KnownFile) -> tuple[object, ...]:
    return os.fsencode(file.path), file.sample, file.checksum, *file.stamp


def _file(video: bytes, sample: str, checksum: str, *stamp: int) -> KnownFile:
    return KnownFile(Path(os.fsdecode(video)), Stamp(*stamp), sample, checksum)


def _moment(home: Home, presence: Presence, *row: Any) -> Moment:
    start, end, score, query, note, text, source, *file = row
    moment = Moment(Path(), start, end, score, query, note, text, home=home)
    if source == "speech":
        moment = replace(moment, source="speech")
    elif source == "example" or EXAMPLE_TITLE.fullmatch(query):
        moment = replace(moment, by_example=True)
    return _placed(moment, _file(*file), presence)


def _placed(moment: Moment, file: KnownFile, presence: Presence) -> Moment:
    is_offline, is_missing = presence == "offline", presence != "present"
    return replace(moment, video=file.path, file=file, offline=is_offline, missing=is_missing)
