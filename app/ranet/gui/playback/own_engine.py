"""Playing through the decoder that indexes, so that whatever was indexed can be seen."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtGui import QImage

from feature_extractors.video import Frame, VideoReader
from ranet.gui.background import Background
from ranet.gui.images import to_image
from ranet.gui.playback.engine import TOLERANCE_SECONDS, Request, Tick
from ranet.gui.playback.feed import Feed
from ranet.gui.playback.speaker import Speaker

LATE_SECONDS = 0.1
BOX_PIXELS = (1920, 1080)
"""Pictures are shrunk to fit this while they are converted."""


@dataclass(frozen=True, slots=True)
class _Decoded:
    time_seconds: float
    end_seconds: float
    image: QImage


class OwnEngine(QObject):
    """Owns the reader, which only its decoding thread touches."""

    def __init__(self, video: VideoReader, parent: QObject) -> None:
        super().__init__(parent)
        self.is_large = video.info.width_pixels * video.info.height_pixels > 1920 * 1088
        self._video = video
        self._decoder = Background(self)
        has_sound, origin = video.info.sound_tracks, video.info.origin_seconds
        self._speaker = Speaker(video.path, origin, self) if has_sound else None
        self._frames: Feed[_Decoded] = Feed(1)
        self._request, self._shown_until = Request(), 0.0
        self._cursor: tuple[Frame, Iterator[Frame]] | None = None
        self._began_at: float | None = None

    def still(self, seconds: float, on_done: Callable[[QImage], None]) -> None:
        """Decode the one picture that is on screen at a time."""

        def decode() -> QImage:
            self._cursor = None
            return self._image(self._video.frame_at(seconds))

        self.stop()
        self._decoder.run(decode, on_done)

    def step(
        self, seconds: float, frames: int, on_done: Callable[[tuple[float, QImage]], None]
    ) -> None:
        """Decode the frame that lies some frames after or before the one on screen at a time."""
        self.stop()
        self._decoder.run(partial(self._stepped, seconds, frames), on_done)

    def start(self, request: Request) -> None:
        self.stop()
        self._request, self._began_at = request, None
        self._frames = Feed(6)
        frames = self._decode(request.start_seconds, request.end_seconds)
        self._decoder.run(partial(self._frames.fill, frames))
        if self._speaker:
            self._speaker.cue(request)

    def poll(self) -> Tick:
        if self._began_at is None:
            first = self._frames.peek()
            if first is None or (self._speaker and not self._speaker.ready):
                image = first.image if first else None
                return Tick(self._request.start_seconds, image, finished=self._frames.exhausted)
            self._began_at = time.monotonic()
        if self._speaker:
            self._speaker.pump()
        position, image = self._position(), None
        while (frame := self._frames.peek()) and frame.time_seconds <= position + TOLERANCE_SECONDS:
            image, self._shown_until = frame.image, frame.end_seconds
            self._frames.pop()
        ran_out = self._frames.exhausted and position >= self._shown_until
        return Tick(position, image, finished=ran_out or position >= self._request.end_seconds)

    def stop(self) -> None:
        self._decoder.forget()
        self._frames.stop()
        if self._speaker:
            self._speaker.stop()

    def set_muted(self, muted: bool) -> None:
        if self._speaker:
            self._speaker.set_muted(muted)

    def close(self) -> None:
        self.stop()
        self._decoder.close()
        self._video.close()
        if self._speaker:
            self._speaker.close()
        self.deleteLater()

    def _position(self) -> float:
        began_at = self._began_at
        elapsed = time.monotonic() - began_at if began_at else 0
        return self._request.start_seconds + elapsed * self._request.speed

    def _image(self, frame: Frame) -> QImage:
        return to_image(frame.rgb_within(*BOX_PIXELS))

    def _stepped(self, seconds: float, count: int) -> tuple[float, QImage]:
        """Stepping forward carries on decoding, rather than going back to the keyframe."""
        if self._cursor and self._cursor[0].time_seconds == seconds:
            frame, later = self._cursor
        else:
            frame = next(later := self._video.frames(seconds))
        for _ in range(count):
            frame = next(later, frame)
        for _ in range(-count):
            frame = next(
                later := self._video.frames(max(0, frame.time_seconds - TOLERANCE_SECONDS))
            )
        self._cursor = frame, later
        return frame.time_seconds, self._image(frame)

    def _decode(self, start_seconds: float, end_seconds: float) -> Iterator[_Decoded]:
        """Yield the span's frames, and the one after, whose time says that the video goes on."""
        converted_at, self._cursor = 0.0, None
        for frame in self._video.frames(start_seconds):
            if frame.time_seconds >= end_seconds - TOLERANCE_SECONDS:
                yield _Decoded(float("inf"), float("inf"), QImage())
                return
            is_late = frame.time_seconds < self._position() - LATE_SECONDS
            if not is_late or time.monotonic() > converted_at + LATE_SECONDS:
                converted_at = time.monotonic()
                frame_end = frame.time_seconds + frame.duration_seconds
                yield _Decoded(frame.time_seconds, frame_end, self._image(frame))
