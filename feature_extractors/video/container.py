"""Opening a media file safely, with errors that name the file and the cause."""

import stat
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition

from ranet_core import RanetError

# FFmpeg would draw a text file as a film of a terminal.
TEXT_FORMATS = {"tty", "bin", "xbin", "adf", "idf"}


def cannot_open(path: Path, cause: str) -> RanetError:
    return RanetError(f"Cannot open {path}: {cause}")


def open_container(path: Path) -> InputContainer:
    """Open a local file. `path` is absolute, or a name such as `take:2.mp4` would be a URL."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise cannot_open(path, "it is not a file. Choose a video file.")
        if status.st_size == 0:
            raise cannot_open(path, "the file is empty. Copy it from its source again.")
        # The whitelist keeps a playlist from reaching the network.
        return av.open(
            str(path), container_options={"protocol_whitelist": "file"}, metadata_errors="replace"
        )
    except OSError as error:
        raise cannot_open(path, f"{error.strerror}.") from error
    except av.FFmpegError as error:
        raise cannot_open(path, _why_unreadable(path)) from error


def main_video_stream(container: InputContainer, path: Path) -> av.VideoStream:
    """Return the first video stream that is not cover art."""
    if container.format.name in TEXT_FORMATS:
        raise cannot_open(path, "it is not a video. Choose a video file.")
    for stream in container.streams.video:
        if not stream.disposition & Disposition.attached_pic:
            if stream.codec_context is None:
                raise cannot_open(path, "its video codec is not supported. Convert it to H.264.")
            return stream
    raise cannot_open(path, "it has no video stream. Choose a video file.")


def _why_unreadable(path: Path) -> str:
    with path.open("rb") as file:
        if file.read(8)[4:] == b"ftyp":
            return "its index is missing or damaged, as when a recording or a copy is cut short."
    return "it is not a video, or its header is damaged. Choose a video file."
