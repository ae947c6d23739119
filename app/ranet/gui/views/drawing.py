"""Marks that look the same in the list, the timeline and the heatmap."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath

from ranet.gui import theme
from ranet.gui.pane import Pane
from ranet.gui.state import ViewerState
from ranet_core.records import MATCH_SCORE

RANK_PIXELS = 18


def fill_rounded(painter: QPainter, box: QRectF, colour: QColor, radius: float) -> None:
    path = QPainterPath()
    path.addRoundedRect(box, radius, radius)
    painter.fillPath(path, colour)


def fitted(box: QRectF, image: QImage) -> QRectF:
    """Return the largest place for an image in the middle of a box."""
    size = image.size().toSizeF().scaled(box.size(), Qt.AspectRatioMode.KeepAspectRatio)
    target = QRectF(QPointF(), size)
    target.moveCenter(box.center())
    return target


def draw_fitted(painter: QPainter, box: QRectF, image: QImage) -> None:
    painter.fillRect(box, Qt.GlobalColor.black)
    if not image.isNull():
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawImage(fitted(box, image), image)


def pane_colour(state: ViewerState, pane: Pane, rank_index: int) -> str:
    """Return the colour of one of a pane's moments. Those that are not matches are grey."""
    colours = theme.current()
    if rank_index == pane.rank_index(state.untrimmed):
        return colours.selected
    if rank_index >= len(pane.moments) or pane.moments[rank_index].score < MATCH_SCORE:
        return colours.faint
    if pane.moments[rank_index].source == "speech":
        return colours.speech
    return colours.accent if pane is state.main else colours.second


def rank_box(centre: QPointF) -> QRectF:
    box = QRectF(0, 0, RANK_PIXELS, RANK_PIXELS)
    box.moveCenter(centre)
    return box


def draw_rank(painter: QPainter, centre: QPointF, rank_index: int, colour: str) -> None:
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    fill_rounded(painter, rank_box(centre), QColor(colour), 4)
    font = painter.font()
    font.setBold(True)
    font.setPixelSize(12)
    painter.setFont(font)
    painter.setPen(QColor(theme.current().on_accent))
    painter.drawText(rank_box(centre), Qt.AlignmentFlag.AlignCenter, str(rank_index + 1))
    painter.restore()
