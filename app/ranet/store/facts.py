"""What a timeline must know of each video, stored for the times when its drive is offline."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import msgspec

from feature_extractors.video import VideoInfo, VideoReader
from ranet.home import Home
from ranet.identity import KnownFile
from ranet.store.catalogue import Catalogue
from ranet_core import RanetError
from ranet_core.files import replacing


@dataclass(frozen=True, slots=True)
class Facts:
    """One video's description, and its true length."""

    info: VideoInfo
    duration_seconds: float

    @staticmethod
    def read(path: Path) -> "Facts":
        with VideoReader(path) as video:
            return Facts(video.info, video.stored_duration())


_encoder = msgspec.json.Encoder(enc_hook=str)
_decoder = msgspec.json.Decoder(Facts, dec_hook=lambda _, text: Fraction(text))


@dataclass(frozen=True, slots=True)
class FactsFolder:
    """A JSON file for each video. Facts can be read from the video again, so no trouble here is an
    error: those that cannot be written, or no longer decode, are absent."""

    folder: Path

    def names(self) -> set[str]:
        with suppress(OSError):
            return {name for name in os.listdir(self.folder) if not name.startswith(".")}
        return set()

    def get(self, name: str) -> Facts | None:
        with suppress(OSError, msgspec.DecodeError, ValueError, ZeroDivisionError):
            return _decoder.decode((self.folder / name).read_bytes())
        return None

    def put(self, name: str, facts: Facts, durable: bool = False) -> None:
        with suppress(OSError), replacing(self.folder / name, durable) as temporary:
            temporary.write_bytes(_encoder.encode(facts))

    def remove(self, names: Iterable[str]) -> None:
        for name in names:
            with suppress(OSError):
                (self.folder / name).unlink()


class StoredFacts:
    """A home's facts: the index's by video id, and those of kept moments, which outlive it."""

    def __init__(self, home: Home) -> None:
        self.indexed, self.kept = (
            FactsFolder(home.index / "facts"),
            FactsFolder(home.user / "facts"),
        )
        self._index = home.index

    def of(self, file: KnownFile) -> Facts | None:
        """Return those of some footage, wherever it is now."""
        if not file.sample:
            return None
        if file.checksum == file.sample:  # A small video's id is its sample.
            return self.indexed.get(file.sample) or self.kept.get(kept_name(file))
        with suppress(RanetError):
            for entry in Catalogue(self._index).with_sample(file.sample):
                is_same = entry.footage.likeness(file) == "same"
                if is_same and (facts := self.indexed.get(entry.video_id)):
                    return facts
        return self.kept.get(kept_name(file))

    def last_seen_at(self, path: Path) -> Facts | None:
        """Return those of the video that the library has at a path, if it has just one there."""
        with suppress(RanetError):
            entries = Catalogue(self._index).entries([path]) if self._index.is_dir() else []
            ids = {e.video_id for e in entries if e.presence in {"present", "offline"}}
            return self.indexed.get(ids.pop()) if len(ids) == 1 else None
        return None


def kept_name(file: KnownFile) -> str:
    """Until a large file has its checksum, its stamp tells it from others with its sample."""
    return f"{file.sample}-{file.checksum or f'{file.stamp.modified_ns}-{file.stamp.inode}'}"
