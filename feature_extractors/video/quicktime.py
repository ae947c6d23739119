"""The timecode tracks of a MOV or MP4. FFmpeg tells neither their kind nor their rate."""

import re
import struct
from collections.abc import Iterator
from fractions import Fraction
from typing import BinaryIO

from av.stream import Stream

from feature_extractors.video.smpte import Smpte

MAX_BOXES = 200
"""In one parent. A fragmented file has thousands, after all that matters here."""
SONY_START = re.compile(rb'<LtcChange frameCount="0" value="([0-9A-F]{2})')

Box = tuple[int, int]
"""The start and end of its contents."""


def timecode_track(file: BinaryIO, streams: dict[int, Stream]) -> tuple[str, int] | None:
    """Return the first label of a `tmcd` track among some streams, and its labels in a second."""
    for track in _find(file, b"moov", b"trak"):
        header = _read(file, b"tkhd", within=track)
        stream = streams.get(
            int.from_bytes(header[20:24] if header[:1] == b"\1" else header[12:16])
        )
        entry = _read(file, b"mdia", b"minf", b"stbl", b"stsd", within=track) if stream else b""
        if stream and entry[12:16] == b"tmcd" and len(entry) > 40 and len(stream.index_entries):
            flags, scale, duration, base = struct.unpack_from(">IIIB", entry, 28)
            if scale and duration:
                rate, first = Fraction(scale, duration), stream.index_entries[0]
                base = round(rate) if base in {0, int(rate)} else base  # Some write 29 for 29.97.
                file.seek(first.pos)
                count = int.from_bytes(file.read(4), signed=True)
                # An edit list that trims the movie starts it inside the sample.
                trimmed = max(0, -first.timestamp) * (stream.time_base or 0)
                count += round(trimmed * rate * base / max(1, round(rate)))
                smpte = Smpte.flagged(Fraction(base), bool(flags & 1))
                return smpte.label(count), smpte.base
    return None


def sony_drops_frames(file: BinaryIO) -> bool:
    """Tell it from the XML that a Sony camera embeds, since the `rtmd` track may lack the flag."""
    found = SONY_START.search(_read(file, b"meta"))
    return bool(found and int(found[1], 16) & 0x40)


def _read(file: BinaryIO, *names: bytes, within: Box | None = None) -> bytes:
    """Return the beginning of the first box at a path."""
    for start, end in _find(file, *names, within=within):
        file.seek(start)
        return file.read(min(end - start, 8192))
    return b""


def _find(file: BinaryIO, name: bytes, *inner: bytes, within: Box | None = None) -> Iterator[Box]:
    at, end = within or (0, file.seek(0, 2))
    for _ in range(MAX_BOXES):
        file.seek(at)
        header = file.read(16)
        size, skipped = int.from_bytes(header[:4]) or end - at, 8
        if size == 1:
            size, skipped = int.from_bytes(header[8:]), 16
        if not skipped <= size <= end - at:
            return
        if header[4:8] == name:
            box = at + skipped, at + size
            yield from _find(file, *inner, within=box) if inner else [box]
        at += size
