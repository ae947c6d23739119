"""Amending the header of an MP4 or QuickTime file that we have just written."""

import io
import struct
from collections.abc import Container, Iterator
from contextlib import contextmanager
from pathlib import Path

from feature_extractors.video.boxes import Box, boxes


def box(kind: bytes, body: bytes) -> bytes:
    return struct.pack(">I4s", 8 + len(body), kind) + body


def extend_picture_entry(path: Path, addition: bytes, in_place_of: Container[bytes] = ()) -> None:
    """Add boxes to the first track's sample description. The header must be the file's last box."""
    with _header(path) as header:
        parents = _find(header, _whole(header), b"trak", b"mdia", b"minf", b"stbl", b"stsd")
        entry = next(boxes(io.BytesIO(header), parents[-1].body + 8, parents[-1].end))
        for each in (*parents, entry):
            struct.pack_into(">I", header, each.start, each.end - each.start + len(addition))
        # Its boxes follow 78 bytes of fields, and QuickTime may close them with four zeros.
        at = entry.body + 78
        for own in boxes(io.BytesIO(header), at, entry.end):
            if own.kind in in_place_of:
                header[own.start + 4 : own.start + 8] = b"free"
            at = own.end
        header[at:at] = addition


def end_at(path: Path, seconds: float) -> None:
    """Shorten each track's edit list, so that what follows a time is stored but not shown."""
    with _header(path) as header:
        movie = _whole(header)
        mvhd = _find(header, movie, b"mvhd")[-1]
        (scale,) = struct.unpack_from(">I", header, mvhd.body + 4 + 2 * _width(header, mvhd))
        limit = round(seconds * scale)

        def cap(own: Box, at: int, most: int) -> int:
            field = slice(at, at + _width(header, own))
            value = min(int.from_bytes(header[field]), max(0, most))
            header[field] = value.to_bytes(field.stop - field.start)
            return value

        cap(mvhd, mvhd.body + 8 + 2 * _width(header, mvhd), limit)
        for track in boxes(io.BytesIO(header), movie.body, movie.end):
            if track.kind == b"trak":
                tkhd = _find(header, track, b"tkhd")[-1]
                cap(tkhd, tkhd.body + 12 + 2 * _width(header, tkhd), limit)
                edits, left = _find(header, track, b"edts", b"elst")[-1], limit
                for at in range(edits.body + 8, edits.end, 2 * _width(header, edits) + 4):
                    left -= cap(edits, at, left)


def _width(header: bytearray, own: Box) -> int:
    """Return the bytes in each of a box's times, which depends on its version."""
    return 8 if header[own.body] else 4


def _whole(header: bytearray) -> Box:
    return Box(b"moov", 0, 8, len(header))


def _find(header: bytearray, parent: Box, *kinds: bytes) -> list[Box]:
    """Return the way from a box down through the first child of each kind."""
    way, file = [parent], io.BytesIO(header)
    for kind in kinds:
        way.append(next(b for b in boxes(file, way[-1].body, way[-1].end) if b.kind == kind))
    return way


@contextmanager
def _header(path: Path) -> Iterator[bytearray]:
    with path.open("r+b") as file:
        movie = next(b for b in boxes(file, 0, path.stat().st_size) if b.kind == b"moov")
        file.seek(movie.start)
        yield (header := bytearray(file.read(movie.end - movie.start)))
        file.seek(movie.start)
        file.write(header)
