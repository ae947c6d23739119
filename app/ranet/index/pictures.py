"""Filling the feature store for one video: a glance first, then what is asked about, then the rest.

It does not touch the catalogue, so that it can run on another machine.
"""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import numpy as np

from feature_extractors.encoders import Encoder
from feature_extractors.extractor import CoarseToFine, Extractor
from feature_extractors.video import VideoReader
from ranet.index.steps import Need, Outcome, setting_up
from ranet.store import disk_errors
from ranet.store.catalogue import Catalogue, Coverage
from ranet.store.entry import Entry
from ranet.store.features import FeatureStore, remove_features
from ranet_core import RanetError, Snippets
from ranet_core.files import holding
from ranet_core.progress import OnProgress, Progress, ignore_progress
from ranet_core.records import Span

CHUNK_SECONDS = 32
GLANCE_FROM_SECONDS = 300


@dataclass
class Pictures:
    """The step that stores one encoder's features. A model that reads no video has no encoder."""

    catalogue: Catalogue
    folder: Path
    encoder: Encoder | None
    cache_folder: Path
    dtype: type[np.floating] = np.float16
    open_video: Callable[[Path], VideoReader] = VideoReader
    wanted: dict[str, Sequence[Span]] = field(default_factory=dict)
    """By video id, the spans to refine first. Another thread may change it at any time."""

    @property
    def store(self) -> FeatureStore:
        assert self.encoder
        return FeatureStore(self.folder, self.encoder, self.dtype)

    def coverage(self) -> dict[str, Coverage]:
        is_usable = self.encoder and self.encoder.weights.installed
        return self.catalogue.coverage(self.encoder.space) if self.encoder and is_usable else {}

    def needs(self, video_ids: Collection[str]) -> dict[str, Need]:
        whole = {key for key, own in self.coverage().items() if own.is_whole}
        return {key: "missing" for key in video_ids if key not in whole}

    def run(self, entry: Entry, on_progress: OnProgress) -> Outcome:
        encoder = self.encoder
        assert encoder

        def cover(coverage: Coverage | None) -> None:
            self.catalogue.cover(entry.video_id, encoder.space, coverage)

        outcome = Extraction(
            *(entry, self.store, encoder, self.cache_folder, on_progress, cover),
            lambda: self.wanted.get(entry.video_id, ()),
            self.open_video,
        ).run()
        seconds = outcome.duration_seconds or 0
        cover(Coverage(seconds, seconds, is_whole=True))
        return outcome

    def forget(self, video_ids: Collection[str]) -> None:
        for video_id in video_ids:
            remove_features(self.folder, video_id)


@dataclass
class Extraction:
    entry: Entry
    store: FeatureStore
    encoder: Encoder
    cache_folder: Path
    on_progress: OnProgress = ignore_progress
    on_stored: Callable[[Coverage | None], None] = lambda _: None
    wanted: Callable[[], Sequence[Span]] = tuple
    """Gives the spans that the user is looking at, the most urgent first."""
    open_video: Callable[[Path], VideoReader] = VideoReader

    def run(self) -> Outcome:
        """Extract whatever is missing. Each finished chunk is searchable at once, and is kept."""
        path, video_id = self.entry.path, self.entry.video_id
        if self.encoder.weights.installed and (whole := self.store.whole(video_id)):
            return Outcome(False, whole.end_seconds)
        with self.open_video(path) as video:
            with setting_up():  # A bad file should not cost a download.
                self.encoder.weights.download(self.on_progress)
            waiting = Progress(f"Waiting for another program that is indexing {path.name}")
            lock = self.store.lock(video_id)
            with disk_errors(Path(lock.lock_file).parent), holding(lock, waiting, self.on_progress):
                if whole := self.store.whole(video_id):
                    return Outcome(False, whole.end_seconds)
                duration_seconds = self._extract(video)
        warning = f"Parts of {path} are damaged; the rest was indexed."
        return Outcome(True, duration_seconds, [warning] if video.damaged_packets else [])

    def _extract(self, video: VideoReader) -> float:
        self.on_progress(Progress(f"Indexing {video.path.name}"))
        with setting_up():
            extractor = load_extractor(self.encoder, self.cache_folder)
        self.on_stored(None)  # Whatever the catalogue says, it is not whole.
        so_far = self.store.unfinished(self.entry.video_id)
        glance, ending = so_far.glance, None
        self._done = [(chunk.start_seconds, chunk.end_seconds) for chunk in so_far.chunks]
        self._total = video.info.duration_seconds
        del so_far
        jumper = extractor if isinstance(extractor, CoarseToFine) else None
        if jumper and not glance and self._total >= GLANCE_FROM_SECONDS and video.can_seek:
            glance = self._glance(jumper, video)
        self._part_seconds = jumper.part_seconds if jumper and glance else 0
        self._total = glance.end_seconds if glance else self._total
        self._report_stored()
        while (start := self._next_start(ending)) is not None:
            end = min((first for first, _ in self._done if first > start), default=math.inf)
            stretches = (
                jumper.extract(video, start, end) if jumper else extractor.extract(video, start)
            )
            with closing(stretches):
                ending = self._take(stretches, end) or ending
        assert ending is not None
        self._report([(0, ending.end_seconds)])
        chunks = self.store.unfinished(self.entry.video_id).chunks
        chunks = [chunk for chunk in chunks if chunk.start_seconds < ending.start_seconds]
        self._check([*chunks, ending])
        self.store.finish(self.entry.video_id, Snippets.join([*chunks, ending]))
        return ending.end_seconds

    def _glance(self, extractor: CoarseToFine, video: VideoReader) -> Snippets:
        duration, rows = video.measure_duration(), []
        starts = np.arange(0, duration, extractor.part_seconds, dtype=np.float64)
        # The keyframe before a late point of a part is most likely to lie within that part.
        times = np.minimum(starts + 0.7 * extractor.part_seconds, duration).tolist()
        with closing(extractor.glance(video, times)) as vectors:
            for vector in vectors:
                rows.append(vector)
                task = f"Taking a first look at {video.path.name}"
                self.on_progress(Progress(task, len(rows), len(starts)))
        glance = Snippets(0, duration, starts, np.stack(rows), np.zeros(0))
        self.store.add_glance(self.entry.video_id, glance)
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

    def _take(self, stretches: Iterator[Snippets], end_seconds: float) -> Snippets | None:
        """Store chunks until another place is more urgent. Return the one that ends the video."""
        chunk: list[Snippets] = []
        for stretch in stretches:
            if chunk and stretch.start_seconds - chunk[0].start_seconds >= CHUNK_SECONDS:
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
        self.store.add_chunk(self.entry.video_id, chunk)
        self._done = _merged([*self._done, (chunk.start_seconds, chunk.end_seconds)])
        self._report_stored()

    def _report_stored(self) -> None:
        if self._done or self._part_seconds:
            self.on_stored(Coverage(self._total, sum(b - a for a, b in self._done), False))
        self._report(self._done)

    def _report(self, spans: Sequence[Span]) -> None:
        done, task = sum(b - a for a, b in spans), f"Indexing {self.entry.path.name}"
        self.on_progress(Progress(task, done, max(done, self._total), tuple(_merged(spans))))

    def _check(self, chunks: Sequence[Snippets]) -> None:
        spans = _merged([(chunk.start_seconds, chunk.end_seconds) for chunk in chunks])
        if spans != [(0, chunks[-1].end_seconds)] or not self.entry.is_current():
            raise self._spoilt()

    def _spoilt(self) -> RanetError:
        if self.entry.path.exists():  # Its chunks may mix the old contents with the new.
            self.store.clear(self.entry.video_id)
            self.on_stored(None)
        return RanetError(
            f"Cannot index {self.entry.path}: it changed while it was being read. "
            "Try again when it has been written in full."
        )


@lru_cache(1)
def load_extractor(encoder: Encoder, cache_folder: Path) -> Extractor:
    return encoder.load_video(encoder.weights, cache_folder)


def _merged(spans: Sequence[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and merged[-1][1] == start:
            start = merged.pop()[0]
        merged.append((start, end))
    return merged
