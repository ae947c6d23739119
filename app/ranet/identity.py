"""Telling whether a file holds the footage that was seen before. A path proves nothing."""

import hashlib
import os
import stat
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, NamedTuple

from feature_extractors.video.container import cannot_open, reading
from ranet_core import RanetError
from ranet_core import fingerprint as sampling
from ranet_core.progress import OnProgress, Progress

UNKNOWN, DOUBTED = 0, -1
"""In place of a change time: format 1 did not store it, or the file is still to be checked."""
BLOCK_BYTES = 16 * 1024 * 1024

Likeness = Literal["same", "likely", "unknown", "other"]


class Stamp(NamedTuple):
    """What the file system says of a file. While none of it changes, the contents have not."""

    size_bytes: int = 0
    modified_ns: int = 0
    changed_ns: int = UNKNOWN
    """Moves on every write, even one that puts the modification time back. Not so on Windows."""
    inode: int = 0

    @staticmethod
    def of(status: os.stat_result) -> "Stamp":
        numbers = status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino
        # SQLite holds 64 bits, and a camera with a flat battery may date a file beyond them.
        return Stamp(*((number + 2**63) % 2**64 - 2**63 for number in numbers))

    @staticmethod
    def at(path: Path) -> "Stamp | None":
        try:
            return Stamp.of(path.stat())
        except OSError:
            return None

    def has_size_and_time_of(self, other: "Stamp | None") -> bool:
        return other is not None and self[:2] == other[:2]

    def vouches_for(self, now: "Stamp | None") -> bool:
        return self == now or (self.changed_ns == UNKNOWN and self.has_size_and_time_of(now))


NO_STAMP = Stamp()


@dataclass(frozen=True, slots=True)
class KnownFile:
    """Some footage, known by its contents, and the file in which it was last seen."""

    path: Path
    stamp: Stamp = NO_STAMP
    sample: str = ""
    """A hash of the size and of blocks spread over the file. Empty if it has never been read."""
    checksum: str = ""
    """A hash of every byte. Empty for a large file that has not been read in whole."""

    @staticmethod
    def read(path: Path) -> "KnownFile":
        """Take a file's sample, which is quick whatever its size."""
        with reading(path):
            status = path.stat()
            if not stat.S_ISREG(status.st_mode):
                raise cannot_open(path, "it is not a file. Choose a video file.")
            sample = sampling.fingerprint(path, status.st_size)
        is_whole = status.st_size <= sampling.WHOLE_UP_TO_BYTES
        return KnownFile(path, Stamp.of(status), sample, sample if is_whole else "")

    def is_untouched(self) -> bool:
        """Tell, without reading it, that the file is there and has not changed."""
        return self.stamp.vouches_for(Stamp.at(self.path))

    def has_its_size_and_time(self) -> bool:
        return self.stamp.has_size_and_time_of(Stamp.at(self.path))

    def check_unmodified(self) -> None:
        """Call this after reading the file, since what was read may otherwise be a mixture."""
        with reading(self.path):
            if not self.stamp.has_size_and_time_of(Stamp.of(self.path.stat())):
                raise changed_while_read(self.path)

    def doubted(self) -> "KnownFile":
        return replace(self, stamp=self.stamp._replace(changed_ns=DOUBTED))

    def with_checksum(self, on_progress: OnProgress) -> "KnownFile":
        """Read the whole file, unless that has been done."""
        if self.checksum:
            return self
        if (checksum := _checksums.get(self)) is None:
            digest, task = hashlib.sha256(), f"Checking {self.path.name}"
            for done, block in enumerate(_blocks(self.path)):
                on_progress(Progress(task, done * BLOCK_BYTES, self.stamp.size_bytes))
                digest.update(block)
            self.check_unmodified()
            checksum = _checksums[self] = digest.hexdigest()[:32]
        return replace(self, checksum=checksum)

    def likeness(self, found: "KnownFile") -> Likeness:
        """Say whether a file that was just read holds this footage, reading no more of it.

        It is likely to if it has taken this file's place, and agrees in sample, size and time.
        """
        if self.sample != found.sample:
            return "other"
        if self.checksum and found.checksum:
            return "same" if self.checksum == found.checksum else "other"
        was, now = self.stamp, found.stamp
        if was == now or (self.path == found.path and was[:3] == now[:3]):
            return "same"
        if not was.has_size_and_time_of(now) or (self.path != found.path and self.is_untouched()):
            return "unknown"
        return "same" if was.changed_ns == UNKNOWN and self.path == found.path else "likely"

    def confirm(self, found: "KnownFile", on_progress: OnProgress) -> "KnownFile | None":
        """Return `found` if it holds this footage. Where the sample cannot tell, read all of it.

        Only if this file has gone before it was ever read in whole is a likely one accepted.
        """
        likeness = self.likeness(found)
        if likeness == "other":
            return None
        if likeness == "same":
            return replace(found, checksum=found.checksum or self.checksum)
        if not (self.checksum or self.is_untouched()):
            return found if likeness == "likely" else None
        found = found.with_checksum(on_progress)
        return found if found.checksum == self.with_checksum(on_progress).checksum else None


_checksums: dict[KnownFile, str] = {}
"""So that the index, the kept moments and an export do not each read one large file."""


def changed_while_read(path: Path) -> RanetError:
    return RanetError(
        f"Cannot use {path}: it changed while it was being read. "
        "Try again when it has been written in full."
    )


def _blocks(path: Path) -> Iterator[bytes]:
    with reading(path), path.open("rb") as file:
        while block := file.read(BLOCK_BYTES):
            yield block
