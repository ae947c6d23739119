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
from ranet.index.indexer import Indexer, for_each_video
from ranet.index.pictures import Pictures
from ranet.results import IndexResult
from ranet.store import disk_errors
from ranet.store.catalogue import Catalogue
from ranet_core import RanetError
from ranet_core.data.feature_files import (
    MANIFEST,
    PACKED,
    Provenance,
    feature_files,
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
    yield from for_each_video(map(absolute, paths), lambda video: run.write(video, on_progress))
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
        self._catalogue = Catalogue(out / WORK_FOLDER)
        folder = out / WORK_FOLDER / "features" / decoder
        pictures = Pictures(
            self._catalogue, folder, encoder, cache_folder, np.float32, _reader(decoder)
        )
        self._store, self._indexer = pictures.store, Indexer(self._catalogue, [pictures])
        self._made, self._present = read_manifest(out), set(feature_files(out))
        self._videos = {entry.video_id: entry for entry in self._catalogue.entries()}

    def write(self, video: Path, on_progress: OnProgress) -> IndexResult:
        name, entry = video.stem, self._catalogue.identify(video)
        self._refuse_mixing()
        if name in self._present:
            made = self._made.get(name)
            if made and made.video_id == entry.video_id:
                return IndexResult(video, "unchanged", made.duration)
            owner = self._videos.get(made.video_id) if made else None
            if owner is None or owner.path != video:
                raise RanetError(
                    f"Cannot extract {video}: {self.out} already has other features called {name}. "
                    "Rename the video, or use another folder."
                )
        result = self._indexer.index(video, on_progress)
        stored = self._store.whole(entry.video_id)
        assert stored is not None
        encoder, duration = self._encoder, stored.end_seconds
        made = Provenance(
            name, duration, encoder.name, encoder.space, self._decoder, entry.video_id
        )
        with disk_errors(self.out):
            # Features without their line would pass for someone else's, so the line comes first.
            (self.out / f"{name}.npy").unlink(missing_ok=True)
            with (self.out / MANIFEST).open("ab") as manifest:
                manifest.write(b"\n" + msgspec.json.encode(made))
            with replacing(self.out / f"{name}.npy") as temporary, temporary.open("wb") as file:
                np.save(file, stored.vectors)
        del stored
        self._store.clear(entry.video_id)
        self._made[name], self._videos[entry.video_id] = made, entry
        self._present.add(name)
        return IndexResult(video, "indexed", duration, warning=result.warning)

    def pack(self) -> None:
        """Move our loose files into the HDF5 file. It cannot grow safely, so it is copied."""
        import h5py

        files = feature_files(self.out)
        loose = {name: file for name, file in files.items() if file.provenance and not file.dataset}
        if not loose:
            return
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

    def _refuse_mixing(self) -> None:
        if earlier := next(iter(self._made.values()), None):
            is_same = earlier.extractor == self._encoder.name and earlier.decoder == self._decoder
            if not (is_same and earlier.identity == self._encoder.space):
                raise SetupError(
                    f"{self.out} holds features from {earlier.identity}, decoded by "
                    f"{earlier.decoder}. Use another folder for these."
                )
