"""Writing videos' features to files."""

import shutil
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Literal

import msgspec
import numpy as np

from feature_extractors.encoders import Encoder, find_encoder
from feature_extractors.video import VideoReader
from ranet.home import Home, StrPath, absolute
from ranet.index.decoder import stop_idle_children
from ranet.index.extraction import Reading
from ranet.index.indexer import Plan, features_indexer
from ranet.results import IndexResult
from ranet.store import disk_errors
from ranet.store.catalogue import Entry
from ranet_core import RanetError
from ranet_core.data.feature_files import (
    MANIFEST,
    PACKED,
    FeatureFile,
    Provenance,
    checksum_of,
    feature_files,
    manifest_lines,
    read_manifest,
)
from ranet_core.errors import SetupError
from ranet_core.files import replacing
from ranet_core.progress import OnProgress, Progress, ignore_progress

WORK_FOLDER = ".ranet-work"


def extract(
    paths: Iterable[StrPath],
    extractor: str,
    out: StrPath,
    *,
    file_format: Literal["npy", "hdf5"] = "npy",
    decoder: Literal["pyav", "decord"] = "pyav",
    home: StrPath | None = None,
    on_progress: OnProgress = ignore_progress,
) -> Iterator[IndexResult]:
    """Write float32 features named after each video, and yield each file's result.

    Running it again skips the finished videos, and resumes within the unfinished one.
    """
    places = Home.locate(home)
    run = _Extraction(find_encoder(extractor, places.weights), places.cache, absolute(out), decoder)
    for each in (found := run.indexer.collection.include(map(absolute, paths))):
        result = (
            run.indexer.attempt(each, run.write, on_progress) if isinstance(each, Path) else each
        )
        yield from map(found.noted, filter(None, [result]))
    stop_idle_children()
    if file_format == "hdf5":
        on_progress(Progress(f"Writing {PACKED}"))
        run.pack()
    shutil.rmtree(run.out / WORK_FOLDER / "features", ignore_errors=True)


def _reader(decoder: str) -> Callable[[Path], VideoReader]:
    if decoder == "pyav":
        return VideoReader
    from feature_extractors.video.decord_reader import DecordReader

    return DecordReader


class _Extraction:
    def __init__(self, encoder: Encoder, cache_folder: Path, out: Path, decoder: str) -> None:
        self.out, self._encoder, self._decoder = out, encoder, decoder
        work, reading = out / WORK_FOLDER, Reading(encoder, cache_folder, _reader(decoder))
        self.indexer = features_indexer(work, work / "features" / decoder, reading, np.float32)
        self._store = self.indexer.pictures.store
        self._made, self._present = read_manifest(out), set(feature_files(out))
        self._owners = {(e.video_id, e.path) for e in self.indexer.collection.catalogue.entries()}

    def write(self, entry: Entry, on_progress: OnProgress) -> IndexResult:
        name, video = entry.path.stem, entry.path
        self._refuse_mixing()
        if name in self._present:
            made = self._made.get(name)
            if made and made.video_id == entry.video_id:
                return IndexResult(video, "unchanged", made.duration)
            if not (made and (made.video_id, video) in self._owners):
                raise RanetError(
                    f"Cannot extract {video}: {self.out} already has other features called {name}. "
                    "Rename the video, or use another folder."
                )
            self._check_ours([feature_files(self.out)[name]])
        result = self.indexer.run_steps(entry, on_progress, Plan(upkeep=True))
        stored = self._store.whole(entry.video_id)
        assert stored is not None
        encoder, duration = self._encoder, stored.end_seconds
        made = Provenance(
            name,
            duration,
            encoder.name,
            encoder.space,
            self._decoder,
            entry.video_id,
            encoder.settings_id,
            checksum_of(stored.vectors),
        )
        with disk_errors(self.out):
            # Features without their line would pass for someone else's, so the line comes first.
            (self.out / f"{name}.npy").unlink(missing_ok=True)
            with (self.out / MANIFEST).open("ab") as manifest:
                manifest.write(b"\n" + msgspec.json.encode(made))
            with replacing(self.out / f"{name}.npy") as temporary, temporary.open("wb") as file:
                np.save(file, stored.vectors)
        del stored
        self.indexer.pictures.forget([entry.video_id])
        self._made[name] = made
        self._owners.add((entry.video_id, video))
        self._present.add(name)
        return IndexResult(video, "indexed", duration, warning=result.warning)

    def pack(self) -> None:
        """Move our loose files into the HDF5 file. It cannot grow safely, so it is copied."""
        import h5py

        files = feature_files(self.out)
        loose = {name: file for name, file in files.items() if file.provenance and not file.dataset}
        if not loose:
            return
        packed_files = feature_files(self.out / PACKED) if (self.out / PACKED).exists() else {}
        self._check_ours([*loose.values(), *(f for n, f in packed_files.items() if n in loose)])
        with disk_errors(self.out), replacing(self.out / PACKED) as temporary:
            if (self.out / PACKED).exists():
                shutil.copyfile(self.out / PACKED, temporary)
            with h5py.File(temporary, "a") as packed:
                for name, file in loose.items():
                    if name in packed:
                        del packed[name]
                    packed[name] = file.read()
        for file in loose.values():
            file.path.unlink()

    def _check_ours(self, files: Iterable[FeatureFile]) -> None:
        """Refuse to replace or delete an array that the user has made or changed."""
        written = {(line.name, line.checksum) for line in manifest_lines(self.out)}
        for file in files:
            name = file.dataset or file.path.stem
            if file.dataset:  # It may be an earlier one, which a loose file is about to replace.
                is_ours = not written.isdisjoint([(name, ""), (name, file.checksum())])
            else:
                is_ours = self._made[name].checksum in {"", file.checksum()}
            if not is_ours:
                raise RanetError(
                    f"Cannot replace {file}: it is not as `ranet extract` wrote it. "
                    "Move it, or use another folder."
                )

    def _refuse_mixing(self) -> None:
        if earlier := next(iter(self._made.values()), None):
            is_same = earlier.extractor == self._encoder.name and earlier.decoder == self._decoder
            if not (is_same and earlier.identity == self._encoder.space):
                raise SetupError(
                    f"{self.out} holds features from {earlier.identity}, decoded by "
                    f"{earlier.decoder}. Use another folder for these."
                )
            if not self._encoder.is_current(earlier.settings_id):
                raise SetupError(
                    f"{self.out} holds features that another version of RaNet Search made with "
                    "other settings. Use another folder for these."
                )
