"""Which of a file's sound tracks belong together, and which are alternatives."""

import re

import av
from av.container import InputContainer
from av.stream import Disposition

from feature_extractors.video.container import is_movie
from feature_extractors.video.info import SoundTrack

EXTRA = Disposition.comment | Disposition.visual_impaired | Disposition.descriptions
EXTRA_TITLE = re.compile(r"comment|descri", re.IGNORECASE)


def sound_tracks(container: InputContainer) -> tuple[SoundTrack, ...]:
    heard = {stream.index for stream in heard_streams(container)}
    return tuple(
        SoundTrack(
            stream.metadata.get("title", _language(stream)),
            stream.channels if stream.codec_context else 0,
            stream.rate if stream.codec_context else 0,
            is_decodable(stream),
            stream.index in heard,
            stream.layout.name if is_decodable(stream) else "",
        )
        for stream in container.streams.audio
    )


def heard_streams(container: InputContainer) -> list[av.AudioStream]:
    """Return the main track, and those that were recorded with it.

    Cameras and recorders write a microphone to each track, as mono or uncompressed. Other tracks
    are alternatives, unless an MP4 or QuickTime file enables several.
    """
    streams = list(filter(is_decodable, container.streams.audio))
    streams = [stream for stream in streams if not _is_extra(stream)] or streams
    if (main := max(streams, key=_is_default, default=None)) is None:
        return []

    def belongs(stream: av.AudioStream) -> bool:
        if _language(stream) != _language(main) and _language(stream) and _language(main):
            return False
        is_mono = stream.channels == main.channels == 1 and stream.name == main.name
        is_enabled = is_movie(container) and _is_default(stream) and stream.name == main.name
        return is_mono or is_enabled or (is_uncompressed(stream) and is_uncompressed(main))

    return [stream for stream in streams if stream is main or belongs(stream)]


def is_decodable(stream: av.AudioStream) -> bool:
    """A broadcast may list a track that it never sends, which then has no channels."""
    return bool(stream.codec_context and stream.channels and stream.rate)


def is_uncompressed(stream: av.AudioStream) -> bool:
    return stream.codec_context.name.startswith(("pcm_", "s302m"))


def _is_default(stream: av.AudioStream) -> bool:
    return bool(stream.disposition & Disposition.default)


def _is_extra(stream: av.AudioStream) -> bool:
    return bool(stream.disposition & EXTRA or EXTRA_TITLE.search(stream.metadata.get("title", "")))


def _language(stream: av.AudioStream) -> str:
    return (stream.language or "").removeprefix("und")
