"""What a clip says of itself: its timecode, reel, date and 360-degree projection."""

import struct
from pathlib import Path

import av
from av.container import OutputContainer
from av.stream import Stream

from feature_extractors.video import VideoInfo
from ranet.export.clips.movie_file import box, extend_picture_entry
from ranet.timecode import camera_time

EQUIRECTANGULAR, CUBEMAP, TILE = 0, 1, 2
STEREO_MODES = {1: 2, 2: 1}
"""From FFmpeg's side by side and top and bottom, to the numbers of an `st3d` box."""


def label(out: OutputContainer, picture: Stream, info: VideoInfo, seconds: float | None) -> None:
    """Label a clip whose first frame is the source's at a time. With no time, give no timecode."""
    if info.timecode and seconds is not None:
        out.metadata["timecode"] = picture.metadata["timecode"] = camera_time(info, seconds)
    if info.camera.reel:
        picture.metadata["reel_name"] = info.camera.reel
    if info.camera.created:
        out.metadata["creation_time"] = info.camera.created


def projection_of(coded: av.VideoFrame) -> bytes:
    """Return the boxes of Google's Spherical Video V2 that describe a frame, or nothing."""
    if (mapping := coded.side_data.get("SPHERICAL")) is None:
        return b""
    kind, *pose, left, top, right, bottom, padding = struct.unpack_from("4i5I", bytes(mapping))
    if kind not in {EQUIRECTANGULAR, CUBEMAP, TILE}:
        return b""
    shape = (
        box(b"cbmp", struct.pack(">3I", 0, 0, padding))
        if kind == CUBEMAP
        else box(b"equi", struct.pack(">5I", 0, top, bottom, left, right))
    )
    projection = box(b"proj", box(b"prhd", struct.pack(">4i", 0, *pose)) + shape)
    stereo = coded.side_data.get("STEREO3D")
    mode = STEREO_MODES.get(struct.unpack_from("i", bytes(stereo))[0], 0) if stereo else 0
    eyes = box(b"st3d", struct.pack(">IB", 0, mode)) if mode else b""
    return eyes + box(b"sv3d", box(b"svhd", bytes(4) + b"RaNet Search\0") + projection)


def add_projection(path: Path, boxes: bytes) -> None:
    """Add it to the finished file: PyAV cannot give one to an encoder, and FFmpeg's copy of it
    loses which way is forward."""
    if boxes:
        extend_picture_entry(path, boxes, in_place_of={b"sv3d", b"st3d", b"vexu"})
