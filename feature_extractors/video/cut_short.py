"""Telling that a file is cut short. FFmpeg mostly takes such an end for the real one."""

import re
from collections.abc import Callable
from typing import BinaryIO

import av

from feature_extractors.video.boxes import boxes
from feature_extractors.video.container import reading
from feature_extractors.video.demuxer import Demuxer

TAIL_BYTES = 70_000
"""More than any Ogg page or MPEG packet."""
MISSING_SECONDS = 0.25
TRUE_DURATIONS = {"flv", "mxf", "rm"}
EVEN_FRAMES = {"dv", "yuv4mpegpipe"}
ASF_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
MATROSKA_TOP = {0x1A45DFA3, 0x18538067}


def is_cut_short(demuxer: Demuxer) -> bool:
    """Judge a file that has been read to its end.

    One with no header, such as a transport stream, shows nothing if it is cut between two packets.
    """
    container, last = demuxer.container, demuxer.last_packet
    name, size = container.format.name.partition(",")[0], container.size or 0
    with reading(demuxer.path), demuxer.path.open("rb") as file:
        if name in OVERRUNS and OVERRUNS[name](file, size):
            return True
        file.seek(max(0, size - TAIL_BYTES))
        tail = file.read(TAIL_BYTES)
    if name in BROKEN_TAILS:
        return BROKEN_TAILS[name](tail)
    if name in EVEN_FRAMES:
        return last is not None and size % last.size != 0 and _rest(last, size) > 0
    # A download may have been given its whole size before it stopped.
    if name in TRUE_DURATIONS or not any(tail[-4096:]):
        claimed = (container.duration or 0) / av.time_base
        if claimed - demuxer.end_seconds > MISSING_SECONDS:
            return True
    return last is not None and last.is_corrupt


def _rest(last: av.Packet, size: int) -> int:
    """Return the bytes after the last whole frame, apart from that frame's own heading."""
    return abs(size - (last.pos or 0) - last.size) - len("FRAME\n")


def _mp4_overruns(file: BinaryIO, size: int) -> bool:
    # Phones and cameras append data of their own, which is no box.
    return any(b.end > size and b.kind in {b"mdat", b"moof", b"moov"} for b in boxes(file, 0, size))


def _avi_overruns(file: BinaryIO, size: int) -> bool:
    end = 0
    while (head := file.read(8)).startswith(b"RIFF") and head[4:] != b"\xff" * 4:
        end = file.seek(int.from_bytes(head[4:], "little"), 1)
    return end > size + 8  # Some writers count the heading too.


def _asf_overruns(file: BinaryIO, size: int) -> bool:
    properties = file.read(TAIL_BYTES).partition(ASF_PROPERTIES)[2][:80].ljust(80, b"\0")
    is_live = properties[72] & 1
    return not is_live and int.from_bytes(properties[24:32], "little") > size


def _matroska_overruns(file: BinaryIO, size: int) -> bool:
    """Step over each element of known size, and into each that a live recorder left open."""

    def number() -> tuple[int, int]:
        first = file.read(1) or b"\0"
        length = 9 - first[0].bit_length()
        return int.from_bytes(first + file.read(length - 1)), 1 << 7 * length

    is_live = False
    while file.tell() < size:
        (name, _), (length, marker) = number(), number()
        if name < 0x80 or not (is_live or name in MATROSKA_TOP):
            return False
        if length == 2 * marker - 1:
            is_live = True
        elif length < marker or file.seek(length - marker, 1) > size:
            return True
    return False


def _transport_is_broken(tail: bytes) -> bool:
    """Packets are 188 bytes from a sync byte on, with 4 more before them or 16 after."""
    shapes = ((188, 188), (188, 192), (204, 204))
    return not any(set(tail[-last::-size][:8]) == {0x47} for last, size in shapes)


def _program_is_broken(tail: bytes) -> bool:
    starts = [found.end() for found in re.finditer(rb"\0\0\x01[\xbb-\xef]", tail)]
    return any(at + 2 + int.from_bytes(tail[at : at + 2]) > len(tail) for at in starts[-1:])


def _ogg_is_broken(tail: bytes) -> bool:
    page = tail[tail.rfind(b"OggS\0") :]
    if len(page) < 27:
        return True
    is_last, sizes = page[5] & 4, page[27 : 27 + page[26]]
    return not is_last or len(page) < 27 + page[26] + sum(sizes)


OVERRUNS: dict[str, Callable[[BinaryIO, int], bool]] = {
    "mov": _mp4_overruns,
    "avi": _avi_overruns,
    "asf": _asf_overruns,
    "matroska": _matroska_overruns,
}
BROKEN_TAILS: dict[str, Callable[[bytes], bool]] = {
    "mpegts": _transport_is_broken,
    "mpeg": _program_is_broken,
    "ogg": _ogg_is_broken,
    "gif": lambda tail: b"\0;" not in tail[-2:],
}
