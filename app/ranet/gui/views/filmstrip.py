"""The timeline's row of pictures, and the larger one that follows the pointer."""

import math

from PySide6.QtCore import QPoint, QRectF, Qt
from PySide6.QtGui import QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from ranet.gui.controllers.main import Controller
from ranet.gui.stills import Still
from ranet.gui.views.drawing import draw_fitted
from ranet.timecode import format_time

KEYFRAME_SECONDS = 16
"""A picture that stands for this long may be the keyframe before, which is far quicker."""


def _still(controller: Controller, seconds: float, step: float) -> list[Still]:
    video, last = controller.state.video, controller.state.duration_seconds
    middle = min((seconds // step + 0.5) * step, last)
    return [Still(video, middle, is_exact=step < KEYFRAME_SECONDS)] if video else []


def _round_step(least: float) -> float:
    """A power of two, so that zooming and panning ask for pictures that are already there."""
    return 2.0 ** math.floor(math.log2(max(least, 1 / 32)))


def draw_filmstrip(
    painter: QPainter, box: QRectF, shown: tuple[float, float], controller: Controller
) -> None:
    info, (first, last) = controller.state.info, shown
    if info is None or last <= first:
        return
    per_second = box.width() / (last - first)
    width = box.height() * min(max(info.width_pixels / info.height_pixels, 1), 2.4)
    tile = width / per_second
    starts = [index * tile for index in range(int(first // tile), int(last // tile) + 1)]
    step = _round_step(tile)
    stills = [still for start in starts for still in _still(controller, start + tile / 2, step)]
    for start, image in zip(starts, controller.stills.want("strip", 0, stills), strict=False):
        left = box.left() + (start - first) * per_second
        draw_fitted(painter, QRectF(left, box.top(), width - 1, box.height()), image)


class Preview(QWidget):
    """Floats over the window, and keeps its last picture until the next one is decoded."""

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self._seconds = self._step = 1.0
        self.image = QImage()
        self.setFixedSize(192, 128)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        controller.stills.arrived.connect(self.update)

    def follow(self, over: QWidget, x: int, seconds: float, seconds_per_pixel: float) -> None:
        window = over.window()
        if self.parent() is not window:
            self.setParent(window)
        self._seconds, self._step = seconds, _round_step(8 * seconds_per_pixel)
        corner = over.mapTo(window, QPoint(x - self.width() // 2, -self.height() - 4))
        self.move(min(max(corner.x(), 0), window.width() - self.width()), corner.y())
        self.show()
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        stills = _still(self._controller, self._seconds, self._step)
        for image in self._controller.stills.want("preview", 2, stills):
            self.image = self.image if image.isNull() else image
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), Qt.GlobalColor.black)
            draw_fitted(painter, QRectF(2, 2, 188, 106), self.image)
            painter.setPen(Qt.GlobalColor.white)
            painter.drawText(
                QRectF(0, 108, 192, 19), Qt.AlignmentFlag.AlignCenter, format_time(self._seconds)
            )
