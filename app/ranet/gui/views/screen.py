"""The picture, and the controls under it."""

from collections.abc import Callable

from PySide6.QtCore import QPoint, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QFontDatabase, QImage, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QRubberBand, QWidget

from ranet.gui.controllers.main import Controller
from ranet.gui.playback.player import SPEEDS
from ranet.gui.state import Topic
from ranet.gui.views.drawing import draw_fitted, fill_rounded, fitted
from ranet.gui.views.transcript import Transcript
from ranet.gui.views.widgets import Panel, button, label, offer, picker, row, shrinking, switch
from ranet.timecode import camera_time, format_time

SMALLEST_PART_PIXELS = 8


class Screen(QWidget):
    def __init__(self, controller: Controller, on_double_click: Callable[[], None]) -> None:
        super().__init__()
        self._player, self._state = controller.player, controller.state
        self._on_double_click = on_double_click
        self._examples, self.image = controller.examples, QImage()
        self._band = QRubberBand(QRubberBand.Shape.Rectangle, self)
        self._corner: QPoint | None = None
        self._wants_part = False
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

    def ask_for_part(self) -> None:
        """Make the next drag a search, as one with Shift always is."""
        self._player.pause()
        self._wants_part = True
        self.setCursor(Qt.CursorShape.CrossCursor)
        self._state.announce("Drag a rectangle on the picture.")

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._wants_part or event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self._player.pause()
            self._corner = event.position().toPoint()
        else:
            self._player.toggle()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._corner is not None:
            self._band.setGeometry(QRect.span(self._corner, event.position().toPoint()))
            self._band.show()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        corner, self._corner, self._wants_part = self._corner, None, False
        self._band.hide()
        self.unsetCursor()
        if corner is not None and not self.image.isNull():
            shown = fitted(QRectF(self.rect()), self.image)
            drawn = QRectF(QRect.span(corner, event.position().toPoint())).intersected(shown)
            if min(drawn.width(), drawn.height()) >= SMALLEST_PART_PIXELS:
                scale, part = self.image.width() / shown.width(), drawn.translated(-shown.topLeft())
                self._examples.like_frame(
                    QRectF(part.topLeft() * scale, part.size() * scale).toRect()
                )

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
        self.screen_view: Screen = Screen(controller, on_full_screen)
        self._play = button("Play", player.toggle, "small")
        self._play.setMinimumWidth(56)
        self._time = shrinking(label())
        self._speed = picker("Speed", 4, lambda index: player.set_speed(SPEEDS[index]))
        self._speed.addItems([f"{speed:g}x" for speed in SPEEDS])
        self.tracks = picker("Audio track", 7, player.choose_sound)
        self._loop = switch("Loop", player.toggle_loop, "Repeat the moment")
        self._mute = switch("Mute", player.toggle_mute, "Silence the sound")
        controls = row(
            self._play, (self._time, 1), self.tracks, self._speed, self._loop, self._mute
        )
        self.transcript = Transcript(controller)
        self.fill((self.screen_view, 1), controls, self.transcript)
        self._state.watch(self._draw_tracks, Topic.VIDEO)
        self._state.watch(self._draw, Topic.PLAYBACK, Topic.VIDEO)

    def _draw_tracks(self) -> None:
        info = self._state.info
        titles = [
            "All audio" if n is None else f"Audio {n + 1} {info.sound_tracks[n].title}"
            for n in (info.sound_choices if info else ())
            if info
        ]
        offer(self.tracks, titles, 0)
        self.tracks.setVisible(len(titles) > 1)

    def _draw(self) -> None:
        state = self._state
        self._play.setText("Pause" if state.playing else "Play")
        self._mute.setChecked(state.muted)
        self._loop.setChecked(state.looping)
        self._speed.setCurrentIndex(SPEEDS.index(state.speed))
        self.tracks.setCurrentIndex(state.sound_choice)
        now, total = format_time(state.playhead_seconds), format_time(state.duration_seconds)
        self._time.setText(now if state.comparing else f"{now} / {total}")
