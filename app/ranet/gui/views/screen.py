"""The picture, and the controls under it."""

from collections.abc import Callable

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFontDatabase, QImage, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from ranet.gui.controller import Controller
from ranet.gui.playback.player import SPEEDS
from ranet.gui.state import Topic
from ranet.gui.views.drawing import draw_fitted, fill_rounded
from ranet.gui.views.widgets import Panel, button, label, offer, picker, row, shrinking, switch
from ranet.timecode import camera_time, format_time


class Screen(QWidget):
    def __init__(self, controller: Controller, on_double_click: Callable[[], None]) -> None:
        super().__init__()
        self._player, self._state = controller.player, controller.state
        self._on_double_click = on_double_click
        self.image = QImage()
        self.setMinimumSize(240, 135)
        self.setAccessibleName("Video")
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self._player.picture_changed.connect(self._show)

    def timecode(self) -> str:
        info = self._state.info
        return camera_time(info, self._state.playhead_seconds) if info and info.timecode else ""

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            draw_fitted(painter, QRectF(self.rect()), self.image)
            if text := self.timecode():
                painter.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
                box = QRectF(8, 8, painter.fontMetrics().horizontalAdvance(text) + 14, 24)
                fill_rounded(painter, box, QColor(0, 0, 0, 170), 4)
                painter.setPen(Qt.GlobalColor.white)
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._player.toggle()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._player.toggle()  # Undoes the first click.
        self._on_double_click()

    def _show(self, image: QImage) -> None:
        self.image = image
        self.update()


class PlayerPanel(Panel):
    def __init__(self, controller: Controller, on_full_screen: Callable[[], None]) -> None:
        super().__init__()
        self._state, player = controller.state, controller.player
        self.screen_view = Screen(controller, on_full_screen)
        self._play = button("Play", player.toggle, "small")
        self._play.setMinimumWidth(56)
        self._time = shrinking(label())
        self._speed = picker("Speed", 4, lambda index: player.set_speed(SPEEDS[index]))
        self._speed.addItems([f"{speed:g}x" for speed in SPEEDS])
        self.tracks = picker("Audio track", 7, player.set_sound_track)
        self._loop = switch("Loop", player.toggle_loop, "Repeat the moment")
        self._mute = switch("Mute", player.toggle_mute, "Silence the sound")
        controls = row(
            self._play, (self._time, 1), self.tracks, self._speed, self._loop, self._mute
        )
        self.fill((self.screen_view, 1), controls)
        self._state.watch(self._draw_tracks, Topic.VIDEO)
        self._state.watch(self._draw, Topic.PLAYBACK, Topic.VIDEO)

    def _draw_tracks(self) -> None:
        tracks = self._state.info.sound_tracks if self._state.info else ()
        offer(self.tracks, [f"Audio {n} {each.title}" for n, each in enumerate(tracks, start=1)], 0)
        self.tracks.setVisible(len(tracks) > 1)

    def _draw(self) -> None:
        state = self._state
        self._play.setText("Pause" if state.playing else "Play")
        self._mute.setChecked(state.muted)
        self._loop.setChecked(state.looping)
        self._speed.setCurrentIndex(SPEEDS.index(state.speed))
        self.tracks.setCurrentIndex(state.sound_track)
        now, total = format_time(state.playhead_seconds), format_time(state.duration_seconds)
        self._time.setText(now if state.comparing else f"{now} / {total}")
