"""The steps that store what is said: subtitles, and transcriptions."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Generator, Iterable, Sequence
from contextlib import closing
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock

from feature_extractors.speech import Line, whisper_weights
from feature_extractors.speech.subtitles import Subtitled, read_embedded, read_sidecar
from feature_extractors.video.reader import read_info
from feature_extractors.weights import Weights
from ranet.home import Home
from ranet.identity import Stamp
from ranet.index import decoder
from ranet.index.sidecars import Owners, owner_key, possible_homes, sidecars_in
from ranet.index.steps import Need, Outcome, setting_up
from ranet.store import disk_errors
from ranet.store.catalogue import Catalogue, Entry
from ranet.store.words import DONE, EMBEDDED, TRANSCRIPT, Track, WordStore
from ranet_core import RanetError
from ranet_core.errors import SetupError
from ranet_core.files import holding
from ranet_core.progress import OnProgress, Progress

if TYPE_CHECKING:
    from feature_extractors.speech.whisper import Transcriber

Finder = Callable[[Path], Owners]


class Subtitles:
    """The step that reads subtitles, from inside a video and from the files beside it."""

    def __init__(self, store: WordStore, catalogue: Catalogue) -> None:
        self._store, self._catalogue = store, catalogue

    def problems(self) -> dict[str, list[str]]:
        """Return, by video id, the messages about lines that could not be taken as they were."""
        return self._store.problems()

    def needs(self, entries: Sequence[Entry]) -> dict[str, Need]:
        ids = {entry.video_id for entry in entries}
        needs: dict[str, Need] = dict.fromkeys(self._store.stale(ids), "upkeep")
        return needs | dict.fromkeys(ids - self._store.finished(EMBEDDED, ids), "missing")

    def run(self, entry: Entry, on_progress: OnProgress, upkeep: bool) -> Outcome:
        tracks = self._store.tracks(entry.video_id)
        self._read_sidecars(entry, tracks, sidecars_in, retry=True)
        mark = next((track for track in tracks if track.source == EMBEDDED), None)
        if mark is None or mark.is_stale:
            self._read_embedded(entry, tracks)
        own = self._store.tracks(entry.video_id)
        return Outcome(
            not mark, None, [t.problem for t in own if t.problem and t.source != TRANSCRIPT]
        )

    def forget(self, video_ids: Collection[str]) -> None:
        self._store.remove(video_ids)

    def read_sidecars(self, entries: Iterable[Entry]) -> None:
        """Take in what has been edited, added or deleted beside videos that are indexed."""
        tracks, find = defaultdict(list), cache(sidecars_in)
        for track in self._store.tracks():
            tracks[track.video_id].append(track)
        for entry in entries:
            if entry.video_id in tracks:
                self._read_sidecars(entry, tracks[entry.video_id], find)

    def _read_embedded(self, entry: Entry, tracks: Sequence[Track]) -> None:
        found = decoder.call(_embedded, entry.path)
        entry.file.check_unmodified()
        sources = {b"%s %d" % (EMBEDDED, n): each for n, each in enumerate(found, start=1)}
        for source, each in sources.items():
            self._store.put(Track(entry.video_id, source, DONE, each.problem), each.lines)
        for track in tracks:
            if track.source.startswith(EMBEDDED + b" ") and track.source not in sources:
                self._store.remove([entry.video_id], track.source)
        self._store.put(Track(entry.video_id, EMBEDDED), [])  # This marks the step as done.
        self._catalogue.raise_revision()

    def _read_sidecars(
        self, entry: Entry, tracks: Sequence[Track], find: Finder, retry: bool = False
    ) -> None:
        known = {t.source: t for t in tracks if not t.source.startswith((EMBEDDED, TRANSCRIPT))}
        for path in find(entry.path.parent).get(owner_key(entry.path), ()):
            if version := _version(path):
                old = known.pop(os.fsencode(path), None)
                if not old or old.version != version or old.is_stale or (retry and old.problem):
                    self._read_sidecar(entry, path, version, old)
        for track in known.values():
            path = Path(os.fsdecode(track.source))
            if not self._still_belongs(track, path, entry, find):
                self._store.remove([entry.video_id], track.source)
                self._catalogue.raise_revision()
            elif track.is_stale and _version(path) == track.version:
                self._read_sidecar(entry, path, track.version, track)

    def _still_belongs(self, track: Track, path: Path, entry: Entry, find: Finder) -> bool:
        """Tell whether a sidecar is with a copy of the video, or was left behind as it was."""
        homes = possible_homes(path)
        for copy in self._catalogue.with_sample(entry.file.sample):
            if copy.video_id == entry.video_id and copy.path.parent in homes:
                if copy.presence == "offline":
                    return True
                owned = find(copy.path.parent).get(owner_key(copy.path), ())
                if copy.presence == "present" and path in owned:
                    return True
        return _version(path) == track.version and not any(
            path in owned for home in homes for owned in find(home).values()
        )

    def _read_sidecar(self, entry: Entry, path: Path, version: str, old: Track | None) -> None:
        try:
            found = decoder.call(_sidecar, path, entry.path)
        except SetupError:
            raise
        except RanetError as error:
            found = Subtitled([], str(error))
        except decoder.DecoderError as error:
            found = Subtitled([], f"Cannot read {path}: {error}.")
        if (track := Track(entry.video_id, os.fsencode(path), version, found.problem)) != old:
            self._store.put(track, found.lines)
            self._catalogue.raise_revision()


class Transcription:
    """The step that transcribes videos that have no subtitles. It runs only when asked for."""

    def __init__(self, store: WordStore, home: Home) -> None:
        self._store, self._home = store, home

    def needs(self, entries: Sequence[Entry]) -> dict[str, Need]:
        video_ids = {entry.video_id for entry in entries}
        heard = self._store.finished(TRANSCRIPT, video_ids) | self._store.spoken(
            video_ids, subtitled=True
        )
        return {key: "missing" for key in video_ids if key not in heard}

    def run(self, entry: Entry, on_progress: OnProgress, upkeep: bool) -> Outcome:
        if is_new := bool(self.needs([entry])):
            self._transcribe(entry, on_progress)
        own = self._store.tracks(entry.video_id)
        return Outcome(
            is_new, None, [t.problem for t in own if t.source == TRANSCRIPT and t.problem]
        )

    def forget(self, video_ids: Collection[str]) -> None:
        self._store.remove(video_ids, TRANSCRIPT)

    def _transcribe(self, entry: Entry, on_progress: OnProgress) -> None:
        info, video_id = decoder.call(read_info, entry.path), entry.video_id
        if not info.sound_choices:
            cause = "its sound cannot be decoded" if info.sound_tracks else "it has no sound track"
            problem = f"Cannot transcribe {entry.path}: {cause}."
            self._store.put(Track(video_id, TRANSCRIPT, DONE, problem), [])
            return
        task, weights = f"Transcribing {entry.path.name}", whisper_weights(self._home.weights)
        lock = FileLock(self._home.cache / "transcribing" / video_id)
        with disk_errors(self._home.cache), holding(lock, Progress(task), on_progress):
            with setting_up():
                weights.download(on_progress)
            on_progress(Progress(task))
            tracks = self._store.tracks(video_id)
            reached = next((t.version for t in tracks if t.source == TRANSCRIPT), "0")
            if reached == DONE:
                return
            with setting_up():
                decoder.call(_load_transcriber, weights, self._home.cache)
            place = entry.path, info.origin_seconds, float(reached)
            with closing(decoder.stream(_transcribed, weights, self._home.cache, *place)) as heard:
                for lines, seconds in heard:
                    entry.file.check_unmodified()
                    self._store.put(Track(video_id, TRANSCRIPT, str(seconds)), lines, extend=True)
                    on_progress(Progress(task, seconds, max(seconds, info.duration_seconds)))
            entry.file.check_unmodified()
            self._store.put(Track(video_id, TRANSCRIPT), [], extend=True)


# The next five run in a decoder's process.


@lru_cache(1)
def _transcriber(weights: Weights, cache_folder: Path) -> "Transcriber":
    from feature_extractors.speech.whisper import Transcriber

    return Transcriber(weights, cache_folder)


def _load_transcriber(weights: Weights, cache_folder: Path) -> None:
    _transcriber(weights, cache_folder)


def _transcribed(
    weights: Weights, cache_folder: Path, video: Path, origin_seconds: float, start_seconds: float
) -> Generator[tuple[list[Line], float]]:
    yield from _transcriber(weights, cache_folder).transcribe(video, origin_seconds, start_seconds)


def _embedded(video: Path) -> list[Subtitled]:
    return read_embedded(video, read_info(video))


def _sidecar(path: Path, video: Path) -> Subtitled:
    return read_sidecar(path, video, read_info(video))


def _version(sidecar: Path) -> str:
    """Return nothing for what is not a file: reading a pipe would never end."""
    stamp = Stamp.at(sidecar) if os.path.isfile(sidecar) else None
    return f"{stamp.size_bytes} {stamp.modified_ns}" if stamp else ""
