"""Videos' features on disk. Every file is written whole or not at all."""

import json
import logging
import shutil
import zlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from filelock import BaseFileLock, FileLock, Timeout
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from feature_extractors.encoders import Encoder
from ranet.store import disk_errors
from ranet.store.catalogue import Coverage
from ranet_core import Snippets
from ranet_core.files import replacing

WHOLE, GLANCE = "whole.safetensors", "glance.safetensors"

log = logging.getLogger(__name__)


class Maker(NamedTuple):
    """What made a file's vectors, beside the weights that its folder names. Empty in format 1."""

    settings_id: str = ""
    precision: str = ""


@dataclass(frozen=True, slots=True)
class Unfinished:
    """What is stored of a video that is not whole."""

    chunks: list[Snippets]
    """In order. Without a glance, they follow one another from the start."""
    glance: Snippets | None
    """A row for each part of the video, at the time when the part starts."""

    def searchable(self) -> Snippets | None:
        """Join the chunks, with the glance standing in for each second that they lack."""
        if self.glance is None:
            return Snippets.join(self.chunks) if self.chunks else None
        parts, reached, glance = [], 0.0, self.glance
        for chunk in [*self.chunks, None]:
            until = chunk.start_seconds if chunk else glance.end_seconds
            if len(times := np.arange(reached + 0.5, until, dtype=np.float64)):
                rows = glance.vectors[np.searchsorted(glance.times_seconds, times) - 1]
                parts.append(Snippets(reached, until, times, rows, np.zeros(0)))
            if chunk:
                parts.append(chunk)
                reached = chunk.end_seconds
        return Snippets.join(parts)


class FeatureStore:
    """The features that one extractor made. Only the holder of a video's lock writes to it."""

    def __init__(
        self, index_folder: Path, encoder: Encoder, dtype: type[np.floating] = np.float16
    ) -> None:
        self._index_folder, self._encoder, self._dtype = index_folder, encoder, dtype

    def whole(self, video_id: str, verify: bool = True) -> Snippets | None:
        """Return a finished video's features, mapped from the disk."""
        return _mapped(self._folder(video_id) / WHOLE, verify)

    def maker(self, video_id: str) -> Maker:
        """Return what made a whole video's features."""
        return _maker(self._folder(video_id) / WHOLE)

    def unfinished(self, video_id: str) -> Unfinished:
        folder, chunks = self._folder(video_id), list[Snippets]()
        glance = _read(folder / GLANCE)
        for chunk in filter(None, map(_read, sorted(folder.glob("[0-9]*.safetensors")))):
            reached = chunks[-1].end_seconds if chunks else 0
            if chunk.start_seconds == reached or (glance and chunk.start_seconds > reached):
                chunks.append(chunk)
        return Unfinished(chunks, glance)

    def searchable(self, video_id: str) -> Snippets | None:
        """Return all that there is, even if another process finishes the video meanwhile."""
        so_far = self.unfinished(video_id)
        return self.whole(video_id) or so_far.searchable()

    def add_chunk(self, video_id: str, chunk: Snippets, maker: Maker) -> None:
        self._write(video_id, f"{round(chunk.start_seconds * 1000):010}.safetensors", chunk, maker)

    def add_glance(self, video_id: str, glance: Snippets, maker: Maker) -> None:
        self._write(video_id, GLANCE, glance, maker)

    def finish(self, video_id: str, snippets: Snippets, maker: Maker) -> None:
        self._write(video_id, WHOLE, snippets, maker)
        self.clear_unfinished(video_id)

    def clear_unfinished(self, video_id: str, but: Maker | None = None) -> None:
        """Delete a video's chunks and glance: all of them, or those that another maker made."""
        for path in self._folder(video_id).glob("*"):
            if path.name not in {WHOLE, "lock"} and (but is None or _maker(path) != but):
                with suppress(OSError):
                    path.unlink()

    def lock(self, video_id: str) -> BaseFileLock:
        """The system releases it when its process ends, in whatever way."""
        return FileLock(self._folder(video_id) / "lock")

    def is_locked(self, video_id: str) -> bool:
        try:
            if (self._folder(video_id) / "lock").exists():
                with self.lock(video_id).acquire(blocking=False):
                    pass
        except Timeout:
            return True
        except OSError:
            pass
        return False

    def _folder(self, video_id: str) -> Path:
        return self._index_folder / "features" / self._encoder.space / video_id

    def _write(self, video_id: str, name: str, snippets: Snippets, maker: Maker) -> None:
        with disk_errors(self._folder(video_id)):
            write_features(self._folder(video_id) / name, snippets, self._dtype, maker)


class FeaturesLostError(Exception):
    """The features of the video with this id are damaged or gone."""


class Footage:
    """A video to search, with features that are in memory."""

    is_outdated = False
    """True once it will not be searched again, so that what was made from it can go."""

    def __init__(self, snippets: Snippets) -> None:
        self.duration_seconds, self._snippets = snippets.end_seconds, snippets

    def load(self) -> Snippets:
        return self._snippets


class StoredFootage(Footage):
    """A video whose features are read when they are needed, since a library may not fit."""

    def __init__(self, store: FeatureStore, video_id: str, coverage: Coverage) -> None:
        self._store, self._video_id, self.coverage = store, video_id, coverage
        self.duration_seconds, self._is_verified = coverage.duration_seconds, False
        self._unfinished: Snippets | None = None

    def load(self) -> Snippets:
        if self.coverage.is_whole:
            snippets = self._store.whole(self._video_id, verify=not self._is_verified)
        else:  # It goes on changing, so one reading has to serve.
            snippets = self._unfinished = self._unfinished or self._store.searchable(self._video_id)
        if snippets is None:
            raise FeaturesLostError(self._video_id)
        self._is_verified = True
        return snippets


def remove_features(index_folder: Path, video_id: str) -> None:
    """Delete what every extractor made of a video."""
    for folder in index_folder.glob(f"features/*/{video_id}"):
        shutil.rmtree(folder, ignore_errors=True)


def _maker(path: Path) -> Maker:
    with suppress(OSError, SafetensorError, ValueError), safe_open(path, "np") as file:
        return Maker(*file.get_tensor("maker").tobytes().decode().split(" ", 1))
    return Maker()


def _mapped(path: Path, verify: bool = True) -> Snippets | None:
    with disk_errors(path):
        try:
            return map_features(path, verify)
        except FileNotFoundError:
            return None
        except ValueError as error:
            log.info("%s is damaged, and will be made again: %s", path, error)
            return None


def _read(path: Path) -> Snippets | None:
    snippets = _mapped(path)
    return snippets and snippets.copy()


DTYPES = {"F16": "<f2", "F32": "<f4", "F64": "<f8", "U8": "u1"}
ARRAYS = ("covered", "times", "vectors", "cuts", "thumbnails", "maker")


def write_features(path: Path, snippets: Snippets, dtype: type[np.floating], maker: Maker) -> None:
    largest = np.finfo(dtype).max
    arrays = {
        "covered": np.array([snippets.start_seconds, snippets.end_seconds], np.float64),
        "times": snippets.times_seconds.astype(np.float64),
        "vectors": snippets.vectors.clip(-largest, largest).astype(dtype, "C"),
        "cuts": snippets.cuts_seconds.astype(np.float64),
        "maker": np.frombuffer(" ".join(maker).encode(), np.uint8),
    }
    if snippets.thumbnails is not None:
        arrays["thumbnails"] = np.ascontiguousarray(snippets.thumbnails)
    with replacing(path) as temporary:
        temporary.write_bytes(save(arrays, {"crc32": _checksum(arrays)}))


def map_features(path: Path, verify: bool = True) -> Snippets:
    """Raise ValueError if the file is damaged. It stays open while its vectors are in use."""
    data = np.memmap(path, np.uint8, "c").view(np.ndarray)
    body = 8 + int.from_bytes(data[:8].tobytes(), "little")
    try:
        header = json.loads(data[8:body].tobytes())
        arrays = {
            name: data[body:][slice(*about["data_offsets"])]
            .view(DTYPES[about["dtype"]])
            .reshape(about["shape"])
            for name, about in ((name, header[name]) for name in ARRAYS if name in header)
        }
        if verify and header["__metadata__"]["crc32"] != _checksum(arrays):
            raise ValueError("its checksum is wrong")
        start, end = arrays["covered"].tolist()
        times, cuts = arrays["times"].copy(), arrays["cuts"].copy()
        return Snippets(start, end, times, arrays["vectors"], cuts, arrays.get("thumbnails"))
    except (KeyError, TypeError) as error:
        raise ValueError("its header is wrong") from error


def _checksum(arrays: Mapping[str, np.ndarray]) -> str:
    crc = 0
    for name in filter(arrays.__contains__, ARRAYS):
        crc = zlib.crc32(arrays[name].ravel().view(np.uint8).data, crc)
    return f"{crc:08x}"
