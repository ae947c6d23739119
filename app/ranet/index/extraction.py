"""Extracting one video: a glance first, then what is asked about, then the rest."""

import math
import pickle
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from feature_extractors.encoders import Encoder
from feature_extractors.extractor import CoarseToFine, Extractor, precision_of
from feature_extractors.video import VideoReader
from ranet.identity import changed_while_read
from ranet.index import decoder
from ranet.index.steps import Outcome, setting_up
from ranet.store import disk_errors
from ranet.store.catalogue import Coverage, Entry
from ranet.store.features import FeatureStore, Maker
from ranet.timecode import format_time
from ranet_core import RanetError, Snippets
from ranet_core.errors import SetupError
from ranet_core.files import holding
from ranet_core.progress import OnProgress, Progress, ignore_progress
from ranet_core.records import Span

CHUNK_SECONDS = 32
"""For an extractor that has no parts of its own."""
GLANCE_FROM_SECONDS = 300


@dataclass(frozen=True)
class Reading:
    """How videos become vectors. Its methods run in a decoder's process, so it must pickle."""

    encoder: Encoder
    cache_folder: Path
    open_video: Callable[[Path], VideoReader] = VideoReader

    def probe(self, path: Path) -> tuple[float, bool]:
        """Return the duration that a video claims, and whether it is worth a glance."""
        with self.open_video(path) as video:
            seconds = video.info.duration_seconds
            return seconds, seconds >= GLANCE_FROM_SECONDS and video.can_seek

    def load(self) -> tuple[Maker, int]:
        """Return the maker, and the length of the parts that can be taken in any order, or 0."""
        extractor = self._extractor()
        part_seconds = extractor.part_seconds if isinstance(extractor, CoarseToFine) else 0
        return Maker(self.encoder.settings_id, precision_of(extractor)), part_seconds

    def glance(self, path: Path) -> Generator[tuple[float, np.ndarray]]:
        """Yield a vector for each part, each with the video's true duration."""
        extractor = self._extractor()
        assert isinstance(extractor, CoarseToFine)
        with self.open_video(path) as video:
            duration, size = video.measure_duration(), extractor.part_seconds
            # The keyframe before a late point of a part is most likely to lie within that part.
            times = np.minimum(np.arange(0, duration, size) + 0.7 * size, duration).tolist()
            with closing(extractor.glance(video, times)) as vectors:
                yield from ((duration, vector) for vector in vectors)

    def extract(self, path: Path, start: float, end: float) -> Generator[tuple[Snippets, str]]:
        """Yield stretches, each with what is wrong with the file, as far as it has been read."""
        extractor = self._extractor()
        with self.open_video(path) as video:
            if isinstance(extractor, CoarseToFine):
                stretches = extractor.extract(video, start, end)
            else:
                stretches = extractor.extract(video, start)
            with closing(stretches):
                yield from ((stretch, _damage(video)) for stretch in stretches)

    def _extractor(self) -> Extractor:
        encoder = self.encoder
        key = pickle.dumps(
            (encoder.load_video, encoder.space, encoder.settings_id, str(self.cache_folder))
        )
        if key not in _loaded:
            _loaded.clear()
            _loaded[key] = encoder.load_video(encoder.weights, self.cache_folder)
        return _loaded[key]


def _damage(video: VideoReader) -> str:
    if video.is_cut_short:
        end = format_time(video.end_seconds)
        return f"is cut short, as when a recording or a copy is stopped. It ends at {end}."
    return "is damaged in places. The rest was indexed." if video.is_damaged else ""


_loaded: dict[bytes, Extractor] = {}
"""In a decoder's process: the extractor that was last used."""


@dataclass
class Extraction:
    """Filling the feature store for one video. It needs no catalogue, so a cluster can run it."""

    entry: Entry
    store: FeatureStore
    reading: Reading
    on_progress: OnProgress = ignore_progress
    on_stored: Callable[[Coverage | None], None] = lambda _: None
    wanted: Callable[[], Sequence[Span]] = tuple
    """Gives the spans that the user is looking at, the most urgent first."""

    def run(self, upkeep: bool) -> Outcome:
        """Extract whatever is missing. Each finished chunk is searchable at once, and is kept.

        As upkeep, features with other settings are made again. They answer until that is done.
        """
        path, weights = self.entry.path, self.reading.encoder.weights
        if weights.installed and (done := self._already_done(upkeep)):
            return done
        self._total, wants_glance = decoder.call(self.reading.probe, path)
        with setting_up():  # A bad file should not cost a download.
            weights.download(self.on_progress)
        waiting = Progress(f"Waiting for another program that is indexing {path.name}")
        lock = self.store.lock(self.entry.video_id)
        with disk_errors(Path(lock.lock_file).parent), holding(lock, waiting, self.on_progress):
            return self._already_done(upkeep) or self._extract(wants_glance)

    def _already_done(self, upkeep: bool) -> Outcome | None:
        whole = self.store.whole(self.entry.video_id)
        self._is_remake = whole is not None
        is_current = self.reading.encoder.is_current(
            self.store.maker(self.entry.video_id).settings_id
        )
        return Outcome(False, whole.end_seconds) if whole and (is_current or not upkeep) else None

    def _extract(self, wants_glance: bool) -> Outcome:
        path, video_id, store = self.entry.path, self.entry.video_id, self.store
        self.on_progress(Progress(f"Indexing {path.name}"))
        with setting_up():
            self._maker, part_seconds = decoder.call(self.reading.load)
        store.clear_unfinished(video_id, but=self._maker)
        if self._is_remake:
            self.on_stored = lambda _: None
        self.on_stored(None)  # Whatever the catalogue says, it is not whole.
        so_far = store.unfinished(video_id)
        glance, ending = so_far.glance, None
        self._done = [(chunk.start_seconds, chunk.end_seconds) for chunk in so_far.chunks]
        del so_far
        if part_seconds and wants_glance and not (glance or self._is_remake):
            glance = self._glance(part_seconds)
        self._chunk_seconds, self._damage = part_seconds or CHUNK_SECONDS, ""
        self._part_seconds = part_seconds if glance else 0
        self._total = glance.end_seconds if glance else self._total
        self._report_stored()
        while (start := self._next_start(ending)) is not None:
            end = min((first for first, _ in self._done if first > start), default=math.inf)
            with closing(decoder.stream(self.reading.extract, path, start, end)) as stretches:
                ending = self._take(stretches, end) or ending
        assert ending is not None
        self._report([(0, ending.end_seconds)])
        chunks = store.unfinished(video_id).chunks
        chunks = [chunk for chunk in chunks if chunk.start_seconds < ending.start_seconds]
        self._check([*chunks, ending])
        store.finish(video_id, Snippets.join([*chunks, ending]), self._maker)
        return Outcome(True, ending.end_seconds, damage=self._damage)

    def _glance(self, part_seconds: int) -> Snippets:
        path, rows = self.entry.path, []
        with closing(decoder.stream(self.reading.glance, path)) as vectors:
            for duration, vector in vectors:
                rows.append(vector)
                total = math.ceil(duration / part_seconds)
                self.on_progress(Progress(f"Taking a first look at {path.name}", len(rows), total))
        starts = np.arange(len(rows), dtype=np.float64) * part_seconds
        glance = Snippets(0, duration, starts, np.stack(rows), np.zeros(0))
        self._check_file()
        self.store.add_glance(self.entry.video_id, glance, self._maker)
        return glance

    def _next_start(self, ending: Snippets | None) -> float | None:
        if (urgent := self._urgent_start()) is not None:
            return urgent
        spans = _merged(self._done)
        reached = spans[0][1] if spans and spans[0][0] == 0 else 0
        return None if ending and reached >= ending.start_seconds else reached

    def _urgent_start(self) -> float | None:
        """The last parts wait their turn, since only decoding shows where the video ends."""
        size = self._part_seconds
        for first, last in self.wanted() if size else ():
            for start in range(int(first // size) * size, math.ceil(last), size):
                is_done = any(a <= start < b for a, b in self._done)
                if not is_done and start + 2 * size < self._total:
                    return start
        return None

    def _take(
        self, stretches: Iterator[tuple[Snippets, str]], end_seconds: float
    ) -> Snippets | None:
        """Store chunks until another place is more urgent. Return the one that ends the video."""
        chunk: list[Snippets] = []
        encoder = self.reading.encoder
        for stretch, damage in stretches:
            if (width := stretch.vectors.shape[1]) != encoder.width:
                raise SetupError(f"{encoder.name} gave vectors {width} wide, not {encoder.width}.")
            self._damage = damage or self._damage
            if chunk and stretch.start_seconds - chunk[0].start_seconds >= self._chunk_seconds:
                self._store_chunk(Snippets.join(chunk))
                chunk = []
                if self._urgent_start() not in {None, stretch.start_seconds}:
                    return None
            chunk.append(stretch)
            self._report([*self._done, (chunk[0].start_seconds, stretch.end_seconds)])
        if not chunk or (end_seconds < math.inf and chunk[-1].end_seconds != end_seconds):
            raise self._spoilt()
        if end_seconds == math.inf:
            return Snippets.join(chunk)
        self._store_chunk(Snippets.join(chunk))
        return None

    def _store_chunk(self, chunk: Snippets) -> None:
        self._check_file()
        self.store.add_chunk(self.entry.video_id, chunk, self._maker)
        self._done = _merged([*self._done, (chunk.start_seconds, chunk.end_seconds)])
        self._report_stored()

    def _report_stored(self) -> None:
        if self._done or self._part_seconds:
            self.on_stored(Coverage(self._total, sum(b - a for a, b in self._done), False))
        self._report(self._done)

    def _report(self, spans: Sequence[Span]) -> None:
        done, task = sum(b - a for a, b in spans), f"Indexing {self.entry.path.name}"
        self.on_progress(Progress(task, done, max(done, self._total), tuple(_merged(spans))))

    def _check_file(self) -> None:
        """Call this before storing anything, so that all that is stored is of the one video."""
        self.entry.file.check_unmodified()

    def _check(self, chunks: Sequence[Snippets]) -> None:
        self._check_file()
        spans = _merged([(chunk.start_seconds, chunk.end_seconds) for chunk in chunks])
        if spans != [(0, chunks[-1].end_seconds)]:
            raise self._spoilt()

    def _spoilt(self) -> RanetError:
        """The chunks do not fit together, so going on from them would fail again."""
        self._check_file()
        self.store.clear_unfinished(self.entry.video_id)
        self.on_stored(None)
        return changed_while_read(self.entry.path)


def _merged(spans: Sequence[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and merged[-1][1] == start:
            start = merged.pop()[0]
        merged.append((start, end))
    return merged
