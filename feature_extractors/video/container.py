"""Opening a media file safely, with errors that name the file and the cause."""

import errno
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
from av.container import Container, InputContainer
from av.stream import Disposition

from ranet_core import RanetError
from ranet_core.suffixes import UNREADABLE_SUFFIXES

# FFmpeg would draw a text file as a film of a terminal.
TEXT_FORMATS = {"tty", "bin", "xbin", "adf", "idf"}
PLAYLIST_FORMATS = {"concat", "dash", "hls", "imf", "rtp", "rtsp", "sdp"}
MAX_PIXELS = 16384 * 9216
MAX_HOURS = 100
STILLS = Disposition.still_image | Disposition.timed_thumbnails
STILLS_SHARE = 0.1
"""A track with fewer frames than this share of another's holds stills, as in a motion photo."""


def cannot_open(path: Path, cause: str) -> RanetError:
    return RanetError(f"Cannot open {path}: {cause}")


def is_system_error(error: av.FFmpegError) -> bool:
    """Tell a failing drive from bad data, for which FFmpeg may give EPERM, as it is -1."""
    return isinstance(error, OSError) and error.errno != errno.EPERM


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Give the system's errors a message that names the file."""
    try:
        yield
    except OSError as error:
        raise cannot_open(path, f"{error.strerror}.") from error


def open_container(path: Path) -> InputContainer:
    """Open a local file. `path` is absolute, or a name such as `take:2.mp4` would be a URL."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise cannot_open(path, "it is not a file. Choose a video file.")
        if status.st_size == 0:
            raise cannot_open(path, "the file is empty. Copy it from its source again.")
        if path.suffix.lower() in UNREADABLE_SUFFIXES:
            raise cannot_open(path, "only its maker's programs decode it. Convert it to ProRes.")
        # The whitelists keep a playlist from reaching the network, or other files.
        formats = ",".join(av.formats_available - PLAYLIST_FORMATS)
        return av.open(
            str(path),
            container_options={"protocol_whitelist": "file", "format_whitelist": formats},
            options={"max_pixels": str(MAX_PIXELS)},
            metadata_errors="replace",
        )
    except OSError as error:
        raise cannot_open(path, f"{error.strerror}.") from error
    except av.FFmpegError as error:
        raise cannot_open(path, _why_unreadable(path)) from error


def is_movie(container: Container) -> bool:
    """Tell whether an open file is MP4 or QuickTime, which FFmpeg reads as one format."""
    return container.format.name.startswith("mov")


def main_video_stream(container: InputContainer, path: Path) -> av.VideoStream:
    """Return the moving stream that is marked as the default, or else the largest."""
    if container.format.name in TEXT_FORMATS:
        raise cannot_open(path, "it is not a video. Choose a video file.")
    streams = [s for s in container.streams.video if not s.disposition & Disposition.attached_pic]
    if not streams:
        raise cannot_open(path, "it has no video stream. Choose a video file.")
    if not (decodable := [stream for stream in streams if stream.codec_context]):
        raise cannot_open(path, "its video codec is not supported. Convert it to H.264.")
    most = max(map(_frame_count, decodable))

    def merit(stream: av.VideoStream) -> tuple[bool, bool, int]:
        is_still = stream.disposition & STILLS or 0 < _frame_count(stream) < STILLS_SHARE * most
        is_default = bool(stream.disposition & Disposition.default)
        return not is_still, is_default, stream.width * stream.height

    stream = max(decodable, key=merit)
    if stream.width * stream.height > MAX_PIXELS:
        raise cannot_open(path, "its picture is larger than 16384 x 9216. Scale it down.")
    return stream


def _frame_count(stream: av.VideoStream) -> int:
    """Return 0 where the header does not say. Matroska says so only in tags."""
    tagged = stream.metadata.get("NUMBER_OF_FRAMES", "")
    return stream.frames or (int(tagged) if tagged.isdecimal() else 0)


def check_length(path: Path, seconds: float) -> None:
    if seconds > MAX_HOURS * 3600:
        raise cannot_open(path, f"it is longer than {MAX_HOURS} hours. Split it.")


def _why_unreadable(path: Path) -> str:
    with path.open("rb") as file:
        if file.read(8)[4:] == b"ftyp":
            return "its index is missing or damaged, as when a recording or a copy is cut short."
    return "it is not a video, or its header is damaged. Choose a video file."
