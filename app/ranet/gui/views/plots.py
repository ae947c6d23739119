"""What the timeline and the heatmap share: axes in time code, and a plot with marks on top."""

from collections.abc import Sequence

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QGraphicsView

from ranet.gui import theme
from ranet.timecode import format_time, tick_seconds


class TimeAxis(pg.AxisItem):
    """Ticks at round times."""

    def tickSpacing(self, low: float, high: float, pixels: float) -> list[tuple[float, float]]:
        label_pixels = (56 if high < 3600 else 70) if self.orientation == "bottom" else 36
        least = (high - low) * label_pixels / max(pixels, 1)
        return [(tick_seconds(least), 0)]

    def tickStrings(self, values: Sequence[float], scale: float, spacing: float) -> list[str]:
        return [format_time(v, 1 if spacing < 1 else 0) if v >= 0 else "" for v in values]


class TimePlot(pg.PlotWidget):
    """A plot whose subclasses add marks in pixels, so that those keep their size at any zoom."""

    def __init__(self, *time_axes: str) -> None:
        axes = {side: TimeAxis(side) for side in time_axes}
        super().__init__(background=None, axisItems=axes, enableMenu=False)
        self.view_box = self.getPlotItem().getViewBox()
        self.view_box.disableAutoRange()
        self.getPlotItem().hideButtons()
        self.setAcceptDrops(False)
        self.viewport().setAcceptDrops(False)
        self.setViewportUpdateMode(QGraphicsView.ViewportUpdateMode.FullViewportUpdate)
        for axis in axes.values():
            axis.enableAutoSIPrefix(False)

    def colour_axes(self, *axes: pg.AxisItem) -> None:
        for axis in (self.getAxis("bottom"), self.getAxis("left"), *axes):
            axis.setPen(theme.current().line)
            axis.setTextPen(theme.current().faint)

    def plot_box(self) -> QRectF:
        return self.view_box.mapRectToScene(self.view_box.rect())

    def to_pixels(self, x: float, y: float = 0) -> QPointF:
        return self.view_box.mapViewToScene(QPointF(x, y))

    def from_pixels(self, point: QPointF) -> QPointF:
        return self.view_box.mapSceneToView(point)

    def drawForeground(self, painter: QPainter, exposed: QRectF) -> None:
        painter.save()
        painter.setClipRect(self.plot_box())
        self.draw_marks(painter)
        painter.restore()

    def draw_marks(self, painter: QPainter) -> None:
        raise NotImplementedError
