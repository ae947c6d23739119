"""The whole video from left to right: moments, relevance and the playhead."""

import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QMouseEvent, QPainter, QPen

from ranet.gui import theme
from ranet.gui.controller import Controller
from ranet.gui.state import Span, Topic
from ranet.gui.views.drawing import RANK_PIXELS, draw_rank, fill_rounded
from ranet.gui.views.plots import TimePlot

LANE_PIXELS = 22
CURVE_HEADROOM = 1.5
"""The curve tops out at 1, which leaves the rest of the height to the moments."""


class Timeline(TimePlot):
    def __init__(self, controller: Controller) -> None:
        super().__init__("bottom")
        self._controller, self._state = controller, controller.state
        self._scrubbing = False
        self._extent: tuple[object, float] | None = None
        self.setAccessibleName("Timeline")
        self.setFixedHeight(110)
        self.hideAxis("left")
        self.view_box.setMouseEnabled(x=True, y=False)
        self.view_box.setYRange(0, CURVE_HEADROOM, padding=0)
        self.curve = pg.PlotDataItem(fillLevel=0, antialias=True)
        self.addItem(self.curve)
        self.curve.setDownsampling(auto=True, method="peak")
        self.curve.setClipToView(True)
        self._state.watch(self._draw_video, Topic.VIDEO)
        self._state.watch(self._draw_curve, Topic.RESULT)
        self._state.watch(self.viewport().update, Topic.SELECTION, Topic.PLAYBACK, Topic.STATUS)

    def moment_box(self, span: Span) -> QRectF:
        """Return a moment's bar, which is never too narrow to see or to click."""
        box = self._span_box(span)
        box.setHeight(LANE_PIXELS)
        spare = max(0, RANK_PIXELS - box.width()) / 2
        return box.adjusted(-spare, 0, spare, 0)

    def draw_marks(self, painter: QPainter) -> None:
        state, colours = self._state, theme.current()
        if not state.indexed:
            hatch = QBrush(QColor(colours.line), Qt.BrushStyle.BDiagPattern)
            painter.fillRect(
                self._span_box(Span(state.indexed_seconds, state.duration_seconds)), hatch
            )
        if state.selection:
            painter.fillRect(
                self._span_box(state.selection), theme.translucent(colours.selected, 0.2)
            )
        for index, moment in reversed(list(enumerate(state.moments))):
            span = Span.of(moment)
            colour = colours.selected if span == state.selection else colours.accent
            box = self.moment_box(span).adjusted(0.5, 0, -0.5, 0)
            fill_rounded(painter, box, theme.translucent(colour, 0.2 + 0.8 * moment.score), 4)
            draw_rank(painter, box.center(), index, colour)
        x, box = self.to_pixels(state.playhead_seconds).x(), self.plot_box()
        painter.setPen(QPen(QColor(colours.playhead), 2))
        painter.drawLine(QLineF(x, box.top(), x, box.bottom()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            return
        if span := self._moment_at(event.position()):
            self._controller.play_span(span)
        else:
            self._scrubbing = True
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._scrubbing:
            self._controller.player.seek(self.from_pixels(event.position()).x())
        is_on_moment = self._moment_at(event.position()) is not None
        self.setCursor(
            Qt.CursorShape.PointingHandCursor if is_on_moment else Qt.CursorShape.ArrowCursor
        )

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._scrubbing = False

    def _moment_at(self, point: QPointF) -> Span | None:
        spans = map(Span.of, self._state.moments)
        return next((span for span in spans if self.moment_box(span).contains(point)), None)

    def _span_box(self, span: Span) -> QRectF:
        box = self.plot_box()
        box.setLeft(self.to_pixels(span.start_seconds).x())
        box.setRight(self.to_pixels(span.end_seconds).x())
        return box

    def _draw_video(self) -> None:
        self.colour_axes()
        duration = self._state.duration_seconds or 1
        if self._extent != (self._state.video, duration):
            self._extent = (self._state.video, duration)
            self.view_box.setLimits(xMin=0, xMax=duration, minXRange=min(1, duration))
            self.view_box.setXRange(0, duration, padding=0)

    def _draw_curve(self) -> None:
        scores, accent = self._state.scores, theme.current().accent
        self.curve.setData(*((scores.times_seconds, scores.relevance) if scores else ([], [])))
        self.curve.setPen(accent)
        self.curve.setFillBrush(theme.translucent(accent, 0.25))
