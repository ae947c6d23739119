"""The picture, and the controls under it."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QImage, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from ranet.gui.controller import Controller
from ranet.gui.state import Topic
from ranet.gui.views.drawing import draw_fitted
from ranet.gui.views.widgets import STRETCH, Panel, button, label, row
from ranet.timecode import format_time


class Screen(QWidget):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._player = controller.player
        self.image = QImage()
        self.setMinimumSize(320, 180)
        self.setAccessibleName("Video")
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self._player.picture_changed.connect(self._show)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), Qt.GlobalColor.black)
            if not self.image.isNull():
                aspect = self.image.width() / self.image.height()
                draw_fitted(painter, QRectF(self.rect()), self.image, aspect)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._player.toggle()

    def _show(self, image: QImage) -> None:
        self.image = image
        self.update()


class PlayerPanel(Panel):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._state = controller.state
        self.screen_view = Screen(controller)
        self._play = button("Play", controller.player.toggle)
        self._mute = button("Mute", controller.player.toggle_mute)
        self._play.setMinimumWidth(76)
        self._time = label()
        self.fill((self.screen_view, 1), row(self._play, self._time, STRETCH, self._mute))
        self._state.watch(self._draw, Topic.PLAYBACK, Topic.VIDEO)

    def _draw(self) -> None:
        state = self._state
        self._play.setText("Pause" if state.playing else "Play")
        self._mute.setText("Unmute" if state.muted else "Mute")
        self._time.setText(
            f"{format_time(state.playhead_seconds)} / {format_time(state.duration_seconds)}"
        )
