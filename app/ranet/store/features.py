"""Videos' features on disk, in chunks that are each written whole or not at all."""

import logging
import shutil
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from feature_extractors.catalogue import FeatureSource
from ranet.store import explained
from ranet_core import Snippets
from ranet_core.files import replacing

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class StoredFeatures:
    """A video's features from its start, as far as they reach without a gap."""

    snippets: Snippets
    complete: bool


class FeatureStore:
    """The features that one extractor made."""

    def __init__(
        self, index_folder: Path, source: FeatureSource, dtype: type[np.floating] = np.float16
    ) -> None:
        self._index_folder, self._source, self._dtype = index_folder, source, dtype

    @property
    def _folder(self) -> Path:
        return self._index_folder / "features" / self._source.identity

    def append(self, video_id: str, chunk: Snippets, is_last: bool) -> None:
        path = self._chunk_path(video_id, chunk.start_seconds)
        largest = np.finfo(self._dtype).max
        with explained(path.parent), replacing(path) as temporary, temporary.open("wb") as file:
            np.savez(
                file,
                covered=[chunk.start_seconds, chunk.end_seconds],
                times=chunk.times_seconds,
                vectors=chunk.vectors.clip(-largest, largest).astype(self._dtype),
                cuts=chunk.cuts_seconds,
                is_last=is_last,
            )

    def read(self, video_id: str) -> StoredFeatures | None:
        """Read up to the first missing or damaged chunk, which is where indexing resumes."""
        chunks: list[Snippets] = []
        complete = False
        while not complete:
            path = self._chunk_path(video_id, chunks[-1].end_seconds if chunks else 0)
            try:
                with path.open("rb") as file, np.load(file) as saved:
                    start, end = saved["covered"].tolist()
                    chunk = Snippets(start, end, saved["times"], saved["vectors"], saved["cuts"])
                    complete = bool(saved["is_last"])
            except FileNotFoundError:
                break
            except (OSError, ValueError, KeyError, EOFError, RuntimeError, BadZipFile) as error:
                log.info("%s is damaged, and will be made again: %s", path, error)
                break
            chunks.append(chunk)
        return StoredFeatures(Snippets.join(chunks), complete) if chunks else None

    def remove(self, video_id: str) -> None:
        shutil.rmtree(self._folder / video_id, ignore_errors=True)

    def _chunk_path(self, video_id: str, start_seconds: float) -> Path:
        return self._folder / video_id / f"{round(start_seconds * 1000):010}.npz"
