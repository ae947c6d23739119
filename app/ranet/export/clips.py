"""Moments as H.264 and AAC, re-encoded so that they are exact to the frame and upright."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import chain, repeat
from pathlib import Path

import av
import numpy as np
from av.container import OutputContainer
from av.video.reformatter import Colorspace, VideoReformatter
from numpy.typing import NDArray

from feature_extractors.video import Frame, VideoReader
from feature_extractors.video.sound import CHANNELS, read_sound
from ranet.export.timeline import Media
from ranet.results import Moment
from ranet_core import RanetError
from ranet_core.progress import OnProgress, Progress

TICK = Fraction(1, 120_000)
"""Every standard frame lasts a whole number of these."""
SOUND_RATE = 48_000
TOLERANCE_SECONDS = 0.001
"""Times that were rounded to a millisecond still mean their own frame."""
BT709 = 1


def write(
    moments: Sequence[Moment],
    media: Mapping[Path, Media],
    path: Path,
    task: str,
    on_progress: OnProgress,
) -> None:
    """Join moments into one file the size of the first. Others get black bars where they must."""
    total = sum(moment.end_seconds - moment.start_seconds for moment in moments)
    has_sound = any(media[moment.video].info.sound_tracks for moment in moments)
    try:
        with av.open(str(path), "w", "mp4", options={"movflags": "faststart"}) as out:
            reel = _Reel(out, media[moments[0].video], has_sound)
            for moment in moments:
                for seconds in reel.append(moment):
                    on_progress(Progress(task, min(seconds, total), total))
            reel.finish()
    except av.FFmpegError as error:
        raise RanetError(f"Cannot export {moments[0].video}: {error.strerror}.") from error


class _Reel:
    def __init__(self, out: OutputContainer, first: Media, has_sound: bool) -> None:
        self._out, self._scaler = out, VideoReformatter()
        self._size = tuple(n + n % 2 for n in (first.info.width_pixels, first.info.height_pixels))
        options = {"crf": "18", "preset": "veryfast"}
        self._video = out.add_stream("libx264", first.smpte.rate, options, time_base=TICK)
        encoder = self._video.codec_context
        encoder.width, encoder.height = self._size
        encoder.time_base, encoder.thread_type = TICK, "AUTO"
        encoder.colorspace = encoder.color_primaries = encoder.color_trc = BT709
        self._audio = out.add_stream("aac", SOUND_RATE, bit_rate=192_000) if has_sound else None
        self._ticks = self._samples = 0
        self._durations: dict[int, int] = {}
        self._unsent = np.zeros((0, CHANNELS), np.int16)

    def append(self, moment: Moment) -> Iterator[float]:
        """Encode a moment, yielding the reel's length as it grows."""
        with VideoReader(moment.video) as video:
            frames = video.frames(moment.start_seconds + TOLERANCE_SECONDS)
            frame: Frame | None = next(frames)
            assert frame is not None
            # Begin with the frame, unless it has been held on screen for a while.
            is_held = moment.start_seconds - frame.time_seconds > frame.duration_seconds
            began = moment.start_seconds if is_held else frame.time_seconds
            sound, first_tick = self._sound(video, began), self._ticks
            while frame:
                following = next(frames, None)
                until = following.time_seconds if following else video.end_seconds
                if until >= moment.end_seconds - TOLERANCE_SECONDS:
                    own_end = frame.time_seconds + frame.duration_seconds
                    until, following = min(until, max(moment.end_seconds, own_end)), None
                self._show(frame, first_tick + round((until - began) / TICK))
                self._catch_up(sound)
                yield float(self._ticks * TICK)
                frame = following

    def finish(self) -> None:
        self._mux_video(None)
        if self._audio:
            self._out.mux(self._audio.encode(None))

    def _sound(self, video: VideoReader, start_seconds: float) -> Iterator[NDArray[np.int16]]:
        self._unsent = self._unsent[:0]
        silence = repeat(np.zeros((SOUND_RATE, CHANNELS), np.int16))
        if not video.info.sound_tracks:
            return silence
        origin = video.info.origin_seconds
        return chain(read_sound(video.path, origin, start_seconds, SOUND_RATE), silence)

    def _show(self, frame: Frame, until_tick: int) -> None:
        width, height = self._size
        scale = min(width / frame.size[0], height / frame.size[1])
        own_width, own_height = (max(1, round(n * scale)) for n in frame.size)
        if width - own_width <= 2 and height - own_height <= 2:
            picture = frame.rgb((width, height))
        else:
            picture = np.zeros((height, width, 3), np.uint8)
            left, top = (width - own_width) // 2, (height - own_height) // 2
            picture[top:, left:][:own_height, :own_width] = frame.rgb((own_width, own_height))
        coded = self._scaler.reformat(
            av.VideoFrame.from_numpy_buffer(picture, "rgb24"),
            format="yuv420p",
            dst_colorspace=Colorspace.ITU709,
            dst_color_range="MPEG",
        )
        coded.pts, coded.time_base = self._ticks, TICK
        self._durations[self._ticks] = duration = max(1, until_tick - self._ticks)
        self._ticks += duration
        self._mux_video(coded)

    def _mux_video(self, frame: av.VideoFrame | None) -> None:
        for packet in self._video.encode(frame):
            packet.duration = self._durations.pop(packet.pts or 0)
            self._out.mux(packet)

    def _catch_up(self, sound: Iterator[NDArray[np.int16]]) -> None:
        """Encode sound up to where the picture has reached, so that the two cannot drift."""
        while self._audio and (owed := round(self._ticks * TICK * SOUND_RATE) - self._samples) > 0:
            block = self._unsent if len(self._unsent) else next(sound)
            block, self._unsent = block[:owed], block[owed:]
            frame = av.AudioFrame.from_ndarray(block.reshape(1, -1), "s16", "stereo")
            frame.sample_rate, frame.pts = SOUND_RATE, self._samples
            self._samples += len(block)
            self._out.mux(self._audio.encode(frame))
