"""What PyAV does not tell of a MOV or MP4: its timecode tracks' kind and rate, and its crop."""

import re
import struct
from collections.abc import Iterator
from fractions import Fraction
from itertools import islice
from typing import BinaryIO

from av.stream import Stream

from feature_extractors.video.boxes import Box, boxes
from feature_extractors.video.smpte import Smpte

MAX_BOXES = 200
"""In one parent. A fragmented file has thousands, after all that matters here."""
DESCRIPTION = b"mdia", b"minf", b"stbl", b"stsd"
SONY_START = re.compile(rb'<LtcChange frameCount="0" value="([0-9A-F]{2})')


def timecode_track(file: BinaryIO, streams: dict[int, Stream]) -> tuple[str, int] | None:
    """Return the first label of a `tmcd` track among some streams, and its labels in a second."""
    for number, track in _tracks(file):
        stream = streams.get(number)
        if not (stream and len(stream.index_entries)):
            continue
        entry = _read(file, *DESCRIPTION, within=track)
        flags, scale, duration, base = struct.unpack_from(">IIIB", entry.ljust(41, b"\0"), 28)
        if entry[12:16] == b"tmcd" and 0 < duration <= scale:
            rate = Fraction(scale, duration)
            base = round(rate) if base in {0, int(rate)} else base  # Some write 29 for 29.97.
            trimmed = _trimmed_seconds(file, track, stream) * rate * base / round(rate)
            file.seek(stream.index_entries[0].pos)
            count = int.from_bytes(file.read(4), signed=True) + round(trimmed)
            return Smpte.flagged(Fraction(base), bool(flags & 1)).label(count), base
    return None


def clean_aperture(file: BinaryIO, track_id: int) -> list[int]:
    """Return the width and height to show, and how far right and down of centre; or nothing."""
    for number, track in _tracks(file):
        entry = _read(file, *DESCRIPTION, within=track) if number == track_id else b""
        if len(fields := entry.partition(b"\0\0\0\x28clap")[2]) >= 32:
            return [
                round(top / (under or 1)) for top, under in struct.iter_unpack(">iI", fields[:32])
            ]
    return []


def sony_drops_frames(file: BinaryIO) -> bool:
    """Tell it from the XML that a Sony camera embeds, since the `rtmd` track may lack the flag."""
    found = SONY_START.search(_read(file, b"meta"))
    return bool(found and int(found[1], 16) & 0x40)


def _tracks(file: BinaryIO) -> Iterator[tuple[int, Box]]:
    """Yield each track with its id."""
    for track in _find(file, b"moov", b"trak"):
        header = _read(file, b"tkhd", within=track)
        yield int.from_bytes(header[20 if _is_wide(header) else 12 :][:4]), track


def _trimmed_seconds(file: BinaryIO, track: Box, stream: Stream) -> Fraction:
    """An edit list may start the movie inside the track's one sample."""
    edits = _read(file, b"edts", b"elst", within=track) if stream.frames == 1 else b""
    start = int.from_bytes(edits[16:24] if _is_wide(edits) else edits[12:16], signed=True)
    return max(0, start) * (stream.time_base or Fraction(0))


def _is_wide(box: bytes) -> bool:
    """Tell whether a box is of the version whose times have 64 bits."""
    return box[:1] == b"\1"


def _read(file: BinaryIO, *names: bytes, within: Box | None = None) -> bytes:
    """Return the beginning of the first box at a path."""
    for box in _find(file, *names, within=within):
        file.seek(box.body)
        return file.read(min(max(0, box.end - box.body), 8192))
    return b""


def _find(file: BinaryIO, name: bytes, *inner: bytes, within: Box | None = None) -> Iterator[Box]:
    start, end = (within.body, within.end) if within else (0, file.seek(0, 2))
    for box in islice(boxes(file, start, end), MAX_BOXES):
        if box.kind == name:
            yield from _find(file, *inner, within=box) if inner else [box]
