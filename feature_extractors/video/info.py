"""The records that describe a video."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

from feature_extractors.video.tags import CameraTags

FieldOrder = Literal["progressive", "upper", "lower"]


@dataclass(frozen=True, slots=True)
class SoundTrack:
    """One of a file's sound streams."""

    title: str
    channels: int
    rate: int
    is_decodable: bool
    is_heard: bool
    """It is part of what a person expects to hear, and not another language or a commentary."""
    layout: str
    """FFmpeg's name for its channels."""


@dataclass(frozen=True, slots=True)
class StoredPicture:
    """The picture as the file holds it, before it is stretched, mirrored and turned."""

    width_pixels: int
    height_pixels: int
    pixel_aspect: Fraction
    rotation_degrees: int
    """Anticlockwise, from 0 to 270."""
    is_mirrored: bool
    """It is flipped from top to bottom before it is turned."""
    field_order: FieldOrder


@dataclass(frozen=True, slots=True)
class VideoInfo:
    """What is known of a video once its first frame is decoded."""

    width_pixels: int
    height_pixels: int
    """Both as displayed."""
    stored: StoredPicture
    duration_seconds: float
    """The header's claim, good for progress bars only: the file may be cut short."""
    frame_rate: Fraction
    origin_seconds: float
    """The first frame's time on the container's clock, which lines up the sound."""
    lead_seconds: float
    """How long the sound runs before the first frame. Players count subtitles' times from there."""
    container: str
    codec: str
    sound_tracks: tuple[SoundTrack, ...]
    camera: CameraTags
    is_plain: bool
    """It needs no turning, stretching, deinterlacing or care with its colours, its frames come
    evenly, and it is the file's only video stream."""

    @property
    def sound_choices(self) -> list[int | None]:
        """The tracks that can be played, the expected sound first. None is a mix of several."""
        tracks = self.sound_tracks
        heard = [number for number, track in enumerate(tracks) if track.is_heard]
        others = [n for n, track in enumerate(tracks) if track.is_decodable and not track.is_heard]
        return [*([None] if len(heard) > 1 else []), *heard, *others]

    @property
    def timecode(self) -> str:
        """The camera's label for the first frame, or empty."""
        return self.camera.timecode
