"""The steps that store what is said: subtitles, and transcriptions."""

import os
import time
from collections import defaultdict
from collections.abc import Collection, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock

from feature_extractors.speech import Line, whisper_weights
from feature_extractors.speech.subtitles import SIDECAR_SUFFIXES, read_embedded, read_sidecar
from feature_extractors.video.reader import read_info
from feature_extractors.weights import Weights
from ranet.home import Home
from ranet.identity import Stamp
from ranet.index import decoder
from ranet.index.steps import Need, Outcome, setting_up
from ranet.store import disk_errors
from ranet.store.catalogue import Catalogue, Entry
from ranet.store.words import DONE, EMBEDDED, TRANSCRIPT, Track, WordStore
from ranet_core import RanetError
from ranet_core.errors import SetupError
from ranet_core.files import holding
from ranet_core.progress import OnProgress, Progress
from ranet_core.suffixes import VIDEO_SUFFIXES

if TYPE_CHECKING:
    from feature_extractors.speech.whisper import Transcriber

SETTLED_SECONDS = 3
"""A folder's time is coarse, so a change this soon after another may not show in it."""


class Subtitles:
    """The step that reads subtitles, from inside a video and from the files beside it."""

    def __init__(self, store: WordStore, catalogue: Catalogue) -> None:
        self._store, self._catalogue = store, catalogue

    def needs(self, entries: Sequence[Entry]) -> dict[str, Need]:
        ids = {entry.video_id for entry in entries}
        return dict.fromkeys(ids - self._store.finished(EMBEDDED, ids), "missing")

    def run(self, entry: Entry, on_progress: OnProgress, upkeep: bool) -> Outcome:
        tracks = self._store.tracks(entry.video_id)
        problems = list(self._read_sidecars(entry, tracks, retry=True))
        if is_new := not any(track.source == EMBEDDED for track in tracks):
            embedded = decoder.call(_embedded, entry.path)
            entry.file.check_unmodified()
            for number, lines in enumerate(embedded, start=1):
                self._store.put(Track(entry.video_id, b"%s %d" % (EMBEDDED, number)), lines)
            self._store.put(Track(entry.video_id, EMBEDDED), [])  # This marks the step as done.
        return Outcome(is_new, None, problems)

    def forget(self, video_ids: Collection[str]) -> None:
        self._store.remove(video_ids)

    def read_sidecars(self, entries: Iterable[Entry]) -> None:
        """Take in what has been edited, added or deleted beside videos that are indexed."""
        tracks = defaultdict(list)
        for track in self._store.tracks():
            tracks[track.video_id].append(track)
        for entry in entries:
            if entry.video_id in tracks:
                list(self._read_sidecars(entry, tracks[entry.video_id]))

    def _read_sidecars(
        self, entry: Entry, tracks: Sequence[Track], retry: bool = False
    ) -> Iterator[str]:
        known = {t.source: t for t in tracks if not t.source.startswith((EMBEDDED, TRANSCRIPT))}
        for path in _sidecars(entry.path):
            if version := _version(path):
                track = known.pop(os.fsencode(path), None)
                if track is None or track.version != version or (retry and track.problem):
                    track = self._read_sidecar(entry, path, version, track)
                yield from filter(None, [track.problem])
        for track in known.values():
            if not self._still_belongs(track, entry):
                self._store.remove([entry.video_id], track.source)

    def _still_belongs(self, track: Track, entry: Entry) -> bool:
        """Tell whether a sidecar is beside a copy of the video, or was left behind as it was."""
        path = Path(os.fsdecode(track.source))
        for copy in self._catalogue.with_sample(entry.file.sample):
            if copy.video_id == entry.video_id and copy.path.parent == path.parent:
                if copy.presence == "offline":
                    return True
                if copy.presence == "present" and path in _sidecars(copy.path):
                    return True
        return _version(path) == track.version and not any(
            path in owned for owned in _sidecars_in(path.parent).values()
        )

    def _read_sidecar(self, entry: Entry, path: Path, version: str, old: Track | None) -> Track:
        lines: list[Line] = []
        try:
            lines, problem = decoder.call(_sidecar, path, entry.path), ""
        except SetupError:
            raise
        except RanetError as error:
            problem = str(error)
        except decoder.DecoderError as error:
            problem = f"Cannot read {path}: {error}."
        if (track := Track(entry.video_id, os.fsencode(path), version, problem)) != old:
            self._store.put(track, lines)
        return track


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
        if not info.sound_tracks:
            problem = f"Cannot transcribe {entry.path}: it has no sound track."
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


def _embedded(video: Path) -> list[list[Line]]:
    return read_embedded(video, read_info(video))


def _sidecar(path: Path, video: Path) -> list[Line]:
    return read_sidecar(path, read_info(video))


def _sidecars(video: Path) -> Sequence[Path]:
    """Return files such as `talk.srt`, `talk.en.vtt` and `talk.mp4.srt`, for `talk.mp4`."""
    return _sidecars_in(video.parent).get(video.stem.lower(), ())


def _version(sidecar: Path) -> str:
    """Return nothing for what is not a file: reading a pipe would never end."""
    stamp = Stamp.at(sidecar) if os.path.isfile(sidecar) else None
    return f"{stamp.size_bytes} {stamp.modified_ns}" if stamp else ""


def _sidecars_in(folder: Path) -> Mapping[str, list[Path]]:
    try:
        changed, now = folder.stat().st_mtime, time.time()
        return _sidecars_by_stem(folder, changed if abs(now - changed) > SETTLED_SECONDS else now)
    except OSError:
        return {}


@lru_cache(16)
def _sidecars_by_stem(folder: Path, version: float) -> Mapping[str, list[Path]]:
    """Give each file to the video with the longest name that fits, so `a.2.srt` is not `a`'s."""
    names = [(name, *os.path.splitext(name.lower())) for name in sorted(os.listdir(folder))]
    stems = {stem for _, stem, suffix in names if suffix in VIDEO_SUFFIXES}
    others = {stem for _, stem, suffix in names if suffix not in SIDECAR_SUFFIXES}
    found = defaultdict(list)
    for name, stem, suffix in names:
        if suffix in SIDECAR_SUFFIXES:
            while stem not in stems and "." in stem:
                stem = stem.rpartition(".")[0]
            if stem in others:
                found[stem].append(folder / name)
    return found
