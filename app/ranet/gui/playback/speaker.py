"""Playing sound from our own decoder."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QIODevice, QObject
from PySide6.QtMultimedia import QAudioFormat, QAudioSink, QMediaDevices

from feature_extractors.video.sound import CHANNELS, read_sound
from ranet.gui.background import Background
from ranet.gui.playback.engine import Request
from ranet.gui.playback.feed import Feed

RATE = 48_000


class Speaker(QObject):
    """Does nothing on a machine that has no sound output."""

    def __init__(self, path: Path, origin_seconds: float, parent: QObject) -> None:
        super().__init__(parent)
        self._read = partial(read_sound, path, origin_seconds)
        self._decoder = Background(self)
        self._blocks: Feed[bytearray] | None = None
        self._sink: QAudioSink | None = None
        self._pipe: QIODevice | None = None
        self._muted = False

    def cue(self, request: Request) -> None:
        """Start decoding. Nothing is heard until `pump` is called."""
        self.stop()
        device = QMediaDevices.defaultAudioOutput()
        if device.isNull():
            return
        sound_format = QAudioFormat()
        sound_format.setSampleRate(RATE)
        sound_format.setChannelCount(CHANNELS)
        sound_format.setSampleFormat(QAudioFormat.SampleFormat.Int16)
        self._sink = QAudioSink(device, sound_format, self)
        self.set_muted(self._muted)
        self._blocks = Feed(32)
        # Speed changes the pitch, as on a tape.
        sound = self._read(request.start_seconds, round(RATE / request.speed), request.sound_track)
        blocks = (bytearray(block.data) for block in sound)
        self._decoder.run(partial(self._blocks.fill, blocks))

    @property
    def ready(self) -> bool:
        return not self._blocks or self._blocks.exhausted or self._blocks.peek() is not None

    def pump(self) -> None:
        """Top up the device's buffer."""
        if not (self._sink and self._blocks):
            return
        self._pipe = self._pipe or self._sink.start()
        while self._pipe and (block := self._blocks.peek()):
            written = self._pipe.write(bytes(block[: self._sink.bytesFree()]))
            if written <= 0:
                break
            del block[:written]
            if not block:
                self._blocks.pop()

    def set_muted(self, muted: bool) -> None:
        self._muted = muted
        if self._sink:
            self._sink.setVolume(0 if muted else 1)

    def stop(self) -> None:
        if self._sink and self._blocks:
            self._blocks.stop()
            self._sink.reset()
            self._sink.deleteLater()
        self._sink = self._blocks = self._pipe = None

    def close(self) -> None:
        self.stop()
        self._decoder.close()
