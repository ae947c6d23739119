"""Reading a video's sound, lined up with its picture."""

from collections.abc import Generator
from contextlib import suppress
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

from feature_extractors.video.container import open_container, read_packets
from feature_extractors.video.info import SoundTrack

SEEK_LEAD_SECONDS = 2.0
SYNC_TOLERANCE_SECONDS = 0.02
CHANNELS = 2


def sound_tracks(container: av.container.InputContainer) -> tuple[SoundTrack, ...]:
    return tuple(
        SoundTrack(
            s.metadata.get("title", (s.language or "").removeprefix("und")),
            c.channels if (c := s.codec_context) else 0,
            c.rate if c else 0,
            bool(c),
            bool(c),
        )
        for s in container.streams.audio
    )


def read_sound(
    path: Path, origin_seconds: float, start_seconds: float, rate: int, track: int = 0
) -> Generator[NDArray[np.int16]]:
    """Yield blocks of (sample, channel) in stereo, the first beginning at `start_seconds`.

    Gaps in the track become silence, so that counting samples always gives the picture's time.
    """
    with open_container(path) as container:
        stream = container.streams.audio[track]
        if stream.codec_context is None:
            return
        start = origin_seconds + start_seconds
        if start_seconds > SEEK_LEAD_SECONDS:
            with suppress(av.FFmpegError):  # Without a seek, it reads from the beginning.
                container.seek(round((start - SEEK_LEAD_SECONDS) * av.time_base))
        given = 0
        for frame in _resampled(container, stream, rate):
            samples = frame.to_ndarray().reshape(-1, CHANNELS).astype(np.int16, copy=False)
            gap = 0 if frame.time is None else round((frame.time - start) * rate) - given
            if given and abs(gap) < SYNC_TOLERANCE_SECONDS * rate:
                gap = 0
            for done in range(0, gap, rate):
                yield np.zeros((min(rate, gap - done), CHANNELS), np.int16)
            samples = samples[max(0, -gap) :]
            given += max(0, gap) + len(samples)
            if len(samples):
                yield samples


def _resampled(
    container: av.container.InputContainer, stream: av.AudioStream, rate: int
) -> Generator[av.AudioFrame]:
    resamplers: dict[tuple[str, str, int], av.AudioResampler] = {}  # Broadcasts change format.
    for packet in read_packets(container, [stream]):
        with suppress(av.FFmpegError):
            for frame in packet.decode():
                kind = (frame.format.name, frame.layout.name, frame.rate)
                if kind not in resamplers:
                    resamplers[kind] = av.AudioResampler("s16", "stereo", rate)
                yield from resamplers[kind].resample(frame)
