"""Playing through QMediaPlayer, which can use the graphics card's decoder."""

import time
from pathlib import Path

from PySide6.QtCore import QObject, QUrl
from PySide6.QtMultimedia import QAudioOutput, QMediaPlayer, QVideoFrame, QVideoSink

from feature_extractors.video import VideoInfo
from ranet.gui.playback.engine import TOLERANCE_SECONDS, Request, Tick

FIRST_FRAME_TIMEOUT_SECONDS = 3.0
SEEK_TOLERANCE_SECONDS = 0.25
Status = QMediaPlayer.MediaStatus


def qt_plays_well(info: VideoInfo) -> bool:
    """Qt shows AV1 black and seeks wrongly in several containers, so it gets only plain files.

    It plays one sound track, and takes any more than two channels for surround sound.
    """
    tracks = info.sound_tracks
    return (
        "mp4" in info.container
        and info.codec in {"h264", "hevc"}
        and info.origin_seconds == 0
        and info.is_plain
        and len(tracks) <= 1
        and all(track.is_decodable and track.channels <= 2 for track in tracks)
    )


def _keep_threads_out_of_python(sender: QObject) -> None:
    """Have PySide learn now, on this thread, that the object overrides no connection hook.

    Qt's playback threads connect to it and disconnect from it. Left to them, that first look-up
    would wait for the interpreter in the middle of one of Qt's destructors.
    """
    QObject.disconnect(sender.objectNameChanged.connect(lambda: None))


class QtEngine(QObject):
    def __init__(self, path: Path, parent: QObject) -> None:
        super().__init__(parent)
        self._request = Request()
        self._frame: QVideoFrame | None = None
        self._frame_seconds: float | None = None
        self._asked_at = 0.0
        self._waiting_for_media = False
        self._media = QMediaPlayer(self)
        self._sound, self._sink = QAudioOutput(self), QVideoSink(self)
        for part in (self._media, self._sound, self._sink):
            _keep_threads_out_of_python(part)
        self._media.setAudioOutput(self._sound)
        self._media.setVideoSink(self._sink)
        self._sink.videoFrameChanged.connect(self._take)
        self._media.setSource(QUrl.fromLocalFile(path))

    def start(self, request: Request) -> None:
        self._request = request
        self._frame = self._frame_seconds = None
        self._asked_at = time.monotonic()
        self._waiting_for_media = True
        self._play_once_loaded()

    def poll(self) -> Tick:
        self._play_once_loaded()
        if self._frame_seconds is None:
            is_late = time.monotonic() > self._asked_at + FIRST_FRAME_TIMEOUT_SECONDS
            return Tick(self._request.start_seconds, failed=is_late or self._has_error())
        frame, self._frame = self._frame, None
        position = max(self._media.position() / 1000, self._frame_seconds)
        reached_end = position >= self._request.end_seconds - TOLERANCE_SECONDS
        image = frame.toImage() if frame else None
        return Tick(
            position,
            image,
            finished=reached_end or self._media.mediaStatus() == Status.EndOfMedia,
            failed=self._has_error() or (image is not None and image.isNull()),
        )

    def stop(self) -> None:
        self._waiting_for_media = False
        if self._media.isPlaying():
            self._media.pause()

    def set_muted(self, muted: bool) -> None:
        self._sound.setMuted(muted)

    def close(self) -> None:
        self._media.stop()
        self._media.setSource(QUrl())
        self.deleteLater()

    def _has_error(self) -> bool:
        return self._media.error() != QMediaPlayer.Error.NoError

    def _play_once_loaded(self) -> None:
        """Qt drops a position that is set while the file is still loading."""
        if self._waiting_for_media and self._media.mediaStatus() != Status.LoadingMedia:
            self._waiting_for_media = False
            self._media.setPlaybackRate(self._request.speed)
            self._media.setPosition(round(self._request.start_seconds * 1000))
            self._media.play()

    def _take(self, frame: QVideoFrame) -> None:
        if not frame.isValid():
            return
        seconds = frame.startTime() / 1e6
        is_expected = abs(seconds - self._request.start_seconds) <= SEEK_TOLERANCE_SECONDS
        if self._frame_seconds is None and not is_expected:
            return  # It was on its way before the seek.
        self._frame_seconds = seconds
        # Qt may begin with the frame that ends at the start, which at a cut is of the shot before.
        is_over = seconds < frame.endTime() / 1e6 <= self._request.start_seconds + TOLERANCE_SECONDS
        if not is_over and seconds < self._request.end_seconds - TOLERANCE_SECONDS:
            self._frame = frame
