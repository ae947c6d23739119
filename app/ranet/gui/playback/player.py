"""The player: plays spans, and keeps the playhead in the state."""

import logging
import math

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtGui import QImage

from feature_extractors.video import VideoReader
from ranet.gui.playback.engine import Engine, Request
from ranet.gui.playback.own_engine import OwnEngine
from ranet.gui.playback.qt_engine import QtEngine, qt_plays_well
from ranet.gui.state import Topic, ViewerState

SPEEDS = (0.25, 0.5, 0.75, 1, 1.5, 2, 4)
TICK_MILLISECONDS = 8
JUST_INSIDE_SECONDS = 0.002

log = logging.getLogger(__name__)


class Player(QObject):
    """A paused picture always comes from our own decoder, so it is exact to the frame."""

    picture_changed = Signal(QImage)

    def __init__(self, state: ViewerState, parent: QObject) -> None:
        super().__init__(parent)
        self._state = state
        self._own: OwnEngine | None = None
        self.engine: Engine | None = None
        self._end_seconds = math.inf
        self._steps = 0
        self._timer = QTimer(self, interval=TICK_MILLISECONDS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)

    def load(self, video: VideoReader) -> None:
        """Take over an open video, and show its first frame."""
        self.close()
        self._own = OwnEngine(video, self)
        self.engine = QtEngine(video.path, self) if qt_plays_well(video.info) else self._own
        self.picture_changed.emit(QImage())
        self.seek(0)

    def play(self, start_seconds: float, end_seconds: float = math.inf) -> None:
        if not (self.engine and self._own):
            return
        self._own.stop()
        state, self._end_seconds, self._steps = self._state, end_seconds, 0
        self.engine.set_muted(self._state.muted)
        track = self._sound_choices()[state.sound_choice]
        engine, request = self.engine, Request(start_seconds, end_seconds, state.speed, track)

        def begin(first_picture: QImage | None = None) -> None:
            if first_picture:
                self.picture_changed.emit(first_picture)
            if state.playing:
                engine.start(request)
                self._timer.start()

        self._timer.stop()
        engine.stop()
        state.playing = True
        if engine is self._own or self._own.is_large:
            begin()
        else:  # Ours is quicker to the first picture than Qt is.
            self._own.still(start_seconds, begin)
        self._report(start_seconds, playing=True)

    def pause(self) -> None:
        if self.engine and self._state.playing:
            self.engine.stop()
            self._timer.stop()
            self._report(self._state.playhead_seconds, playing=False)

    def toggle(self) -> None:
        """Pause, or play on. From the end of the video, start again."""
        position = self._state.playhead_seconds
        if self._state.playing:
            self.pause()
        elif position >= self._state.duration_seconds - 0.1:
            self.play(0)
        else:
            is_mid_span = position < self._end_seconds - 2 * JUST_INSIDE_SECONDS
            self.play(position, self._end_seconds if is_mid_span else math.inf)

    def seek(self, seconds: float) -> None:
        seconds = max(0, min(seconds, self._state.duration_seconds - JUST_INSIDE_SECONDS))
        self._end_seconds, self._steps = math.inf, 0
        if self._state.playing:
            self.play(seconds)
        elif self._own:
            self._own.still(seconds, self.picture_changed.emit)
            self._report(seconds, playing=False)

    def step(self, frames: int) -> None:
        """Pause, and move by whole frames. Presses made while it decodes add up."""

        def show(landed: tuple[float, QImage]) -> None:
            self._steps = 0
            self.picture_changed.emit(landed[1])
            self._report(landed[0], playing=False)

        self.pause()
        self._steps += frames
        if self._own:
            self._own.step(self._state.playhead_seconds, self._steps, show)

    def change_speed(self, steps: int) -> None:
        self.set_speed(
            SPEEDS[min(max(SPEEDS.index(self._state.speed) + steps, 0), len(SPEEDS) - 1)]
        )

    def set_speed(self, speed: float) -> None:
        self._state.speed = speed
        self._carry_on()

    def choose_sound(self, index: int) -> None:
        self._state.sound_choice = index % len(self._sound_choices())
        self._carry_on()

    def toggle_loop(self) -> None:
        self._state.looping = not self._state.looping
        self._state.changed(Topic.PLAYBACK)

    def toggle_mute(self) -> None:
        self._state.muted = not self._state.muted
        if self.engine:
            self.engine.set_muted(self._state.muted)
        self._state.changed(Topic.PLAYBACK)

    def close(self) -> None:
        self.pause()
        for engine in {self.engine, self._own}:
            if engine:
                engine.close()
        self.engine = self._own = None

    def _tick(self) -> None:
        assert self.engine
        tick = self.engine.poll()
        if tick.failed:
            log.warning("Qt cannot play %s; using our own decoder", self._state.video)
            self.engine.close()
            self.engine = self._own
            self.play(self._state.playhead_seconds, self._end_seconds)
            return
        if tick.image:
            self.picture_changed.emit(tick.image)
        limit = min(self._end_seconds, self._state.duration_seconds) - JUST_INSIDE_SECONDS
        self._report(min(tick.position_seconds, limit), playing=True)
        if tick.finished and self._state.looping:
            span = self._state.selection if self._end_seconds < math.inf else None
            self.play(*((span.start_seconds, span.end_seconds) if span else (0,)))
        elif tick.finished:
            self.pause()

    def _sound_choices(self) -> list[int | None]:
        return (self._state.info and self._state.info.sound_choices) or [None]

    def _carry_on(self) -> None:
        if self._state.playing:
            self.play(self._state.playhead_seconds, self._end_seconds)
        self._state.changed(Topic.PLAYBACK)

    def _report(self, seconds: float, playing: bool) -> None:
        self._state.playhead_seconds, self._state.playing = seconds, playing
        self._state.changed(Topic.PLAYBACK)
