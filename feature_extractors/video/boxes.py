"""The boxes that MP4 and QuickTime files are made of."""

import struct
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple


class Box(NamedTuple):
    kind: bytes
    start: int
    body: int
    end: int
    """As its header claims, which may be past the end of the file."""


def boxes(file: BinaryIO, start: int, end: int) -> Iterator[Box]:
    """Yield the boxes that follow each other between two offsets."""
    while start + 8 <= end:
        file.seek(start)
        size, kind, large = struct.unpack(">I4sQ", file.read(16).ljust(16, b"\0"))
        body, size = (start + 16, large) if size == 1 else (start + 8, size or end - start)
        yield Box(kind, start, body, start + size)
        start += max(size, 8)
