"""Ready-made features: `.npy` files, or datasets in an HDF5 file. Each is (snippet, feature)."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from ranet_core.errors import RanetError

HDF5_SUFFIXES = {".hdf5", ".h5"}
MANIFEST, PACKED = "features.jsonl", "features.hdf5"


class Provenance(msgspec.Struct, frozen=True):
    """A line of the manifest that `ranet extract` keeps beside the features."""

    name: str
    duration: float
    extractor: str
    identity: str
    decoder: str
    video_id: str
    settings_id: str = ""
    checksum: str = ""
    """Of the array as it was written. Version 0.1.0 recorded none."""


def checksum_of(array: NDArray[Any]) -> str:
    return f"{array.dtype} {array.shape} {zlib.crc32(array.tobytes()):08x}"


@dataclass(frozen=True, slots=True)
class FeatureFile:
    """Where one video's features lie."""

    path: Path
    dataset: str | None = None
    provenance: Provenance | None = None

    def __str__(self) -> str:
        return f"{self.dataset} in {self.path}" if self.dataset else str(self.path)

    def width(self) -> int:
        with self._array() as array:
            return int(array.shape[1])

    def read(self) -> NDArray[np.float32]:
        with self._array() as array:
            rows = np.array(array, dtype=np.float32)
        if not np.isfinite(rows).all():
            raise RanetError(f"Cannot use {self}: some of its numbers are NaN or infinite.")
        return rows

    def checksum(self) -> str:
        with self._array() as array:
            return checksum_of(np.asarray(array))

    @contextmanager
    def _array(self) -> Iterator[Any]:
        if self.dataset is None:
            with _read_errors(self.path):
                yield self._checked(np.load(self.path, mmap_mode="r"))
        else:
            with _hdf5(self.path) as file:
                node = file[self.dataset]
                yield self._checked(node.get("c3d_features") if hasattr(node, "keys") else node)

    def _checked(self, array: Any) -> Any:
        shape = getattr(array, "shape", ())
        if len(shape) != 2 or not all(shape):
            raise RanetError(f"Cannot use {self}: its shape is {shape}, not (snippets, width).")
        return array


def feature_files(path: Path) -> dict[str, FeatureFile]:
    """List the videos in a folder of `.npy` files, in an HDF5 file, or in one `.npy` file."""
    folder = path if path.is_dir() else path.parent
    made = read_manifest(folder)
    if not path.exists():
        raise RanetError(f"Cannot read {path}: No such file or directory.")
    if path.is_dir():
        found = {p.stem: FeatureFile(p, None, made.get(p.stem)) for p in path.glob("[!.]*.npy")}
        return {**feature_files(path / PACKED), **found} if (path / PACKED).exists() else found
    if path.suffix.lower() in HDF5_SUFFIXES:
        made = made if path.name == PACKED else {}
        with _hdf5(path) as file:
            return {name: FeatureFile(path, name, made.get(name)) for name in file}
    return {path.stem: FeatureFile(path, None, made.get(path.stem))}


def read_manifest(folder: Path) -> dict[str, Provenance]:
    """Return the latest line for each name."""
    return {line.name: line for line in manifest_lines(folder)}


def manifest_lines(folder: Path) -> list[Provenance]:
    lines = []
    with suppress(OSError):
        for line in (folder / MANIFEST).read_bytes().splitlines():
            with suppress(msgspec.DecodeError):  # A killed run can leave half a line.
                lines.append(msgspec.json.decode(line, type=Provenance))
    return lines


@contextmanager
def _read_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, EOFError) as error:
        cause = getattr(error, "strerror", None) or "it is not a `.npy` or HDF5 file of numbers"
        raise RanetError(f"Cannot read {path}: {cause}.") from error


@contextmanager
def _hdf5(path: Path) -> Iterator[Any]:
    import h5py

    with _read_errors(path), h5py.File(path, "r", locking=False) as file:
        yield file
