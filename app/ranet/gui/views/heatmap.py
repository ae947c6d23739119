"""RaNet's score map: a candidate's start runs along x and its end up y."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen, QResizeEvent

from ranet.gui import theme
from ranet.gui.controllers.main import Controller
from ranet.gui.pane import Pane
from ranet.gui.state import Topic
from ranet.gui.views.drawing import RANK_PIXELS, draw_rank, pane_colour, rank_box
from ranet.gui.views.plots import TimePlot
from ranet.results import Moment
from ranet_core import ScoreMap

Cell = tuple[int, int]
SIDE_PIXELS = 62
"""How much more room the axes and the colour bar take across than down."""


class Heatmap(TimePlot):
    """Cells are drawn evenly, although a clip's edge may have moved a little to meet a cut."""

    pointed = Signal()

    def __init__(self, controller: Controller, pane: Pane) -> None:
        super().__init__("bottom", "left")
        self._controller, self._state, self._pane = controller, controller.state, pane
        self._map: ScoreMap | None = None
        self._grid_seconds = np.zeros(1)
        self._playhead_x = 0
        self.has_pointer = False
        self.setAccessibleName("Score map")
        self.setToolTip("Click a cell to play it. The wheel zooms; the right button shows it all.")
        self.view_box.setAspectLocked()
        self.getAxis("bottom").setLabel("start")
        self.getAxis("left").setLabel("end")
        self.image = pg.ImageItem(axisOrder="col-major")
        self.addItem(self.image)
        self._bar = pg.ColorBarItem((0, 1), width=8, colorMap="viridis", interactive=False)
        self._bar.setImageItem(self.image, insert_in=self.getPlotItem())
        self._bar.getAxis("left").setLabel("score")
        self._bar.axis.setWidth(26)
        self.getPlotItem().setContentsMargins(0, 8, 0, 0)
        self._state.watch(self._draw, Topic.RESULT, Topic.SELECTION)
        self._state.watch(self._follow_playhead, Topic.PLAYBACK)
        self._state.watch(self.viewport().update, Topic.HOVER)

    def cell_box(self, cell: Cell) -> QRectF:
        (left, right), (low, high) = (self._grid_seconds[i : i + 2] for i in cell)
        return QRectF(self.to_pixels(left, high), self.to_pixels(right, low))

    def draw_marks(self, painter: QPainter) -> None:
        if self._map is None:
            return
        state, colours, shown = self._state, theme.current(), self._map
        chosen = shown.cell(*state.untrimmed.span) if state.untrimmed else None
        if chosen and state.explaining:
            self._draw_attention(painter, chosen)
        if shown.start_seconds <= state.playhead_seconds <= shown.end_seconds:
            at = self._on_grid(state.playhead_seconds)
            painter.setPen(QPen(theme.translucent(colours.playhead, 0.8), 1))
            for far in ((at, shown.end_seconds), (shown.start_seconds, at)):
                painter.drawLine(QLineF(self.to_pixels(*far), self.to_pixels(at, at)))
        if state.hovered and (cell := shown.cell(*state.hovered)):
            point, box = self.cell_box(cell).center(), self.plot_box()
            painter.setPen(QPen(theme.translucent(colours.text, 0.5), 1))
            painter.drawLine(QLineF(box.left(), point.y(), box.right(), point.y()))
            painter.drawLine(QLineF(point.x(), box.top(), point.x(), box.bottom()))
        for index, cell, centre in reversed(self._ranked()):
            colour = pane_colour(state, self._pane, index)
            painter.setPen(QPen(QColor("white"), 1))
            painter.drawRect(self.cell_box(cell))
            painter.setPen(QPen(theme.translucent(colour, 0.8), 1))
            painter.drawLine(QLineF(self.cell_box(cell).bottomRight(), centre))
            draw_rank(painter, centre, index, colour)
        if chosen:
            painter.setPen(QPen(QColor(colours.selected), 2))
            painter.drawRect(self.cell_box(chosen).adjusted(-1, -1, 1, 1))
        half = (self._grid_seconds[1] - self._grid_seconds[0]) / 2
        painter.setPen(QPen(QColor(colours.truth), 2))
        for start, end in state.true_spans(self._pane.query):
            if shown.start_seconds <= start < shown.end_seconds:
                painter.drawEllipse(
                    self.to_pixels(self._on_grid(start) + half, self._on_grid(end) - half), 7, 7
                )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.RightButton:
            self._show_all()
        elif event.button() != Qt.MouseButton.LeftButton:
            super().mousePressEvent(event)  # The middle button pans.
        elif moment := self._moment_at(event.position()):
            self._controller.play(moment, pinned=self._pane)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        moment = self._moment_at(event.position())
        self.has_pointer = self.plot_box().contains(event.position())
        self._state.hover(moment.span if moment else None)
        self.pointed.emit()

    def leaveEvent(self, event: QEvent) -> None:
        self.has_pointer = False
        self._state.hover(None)
        self.pointed.emit()

    def _on_grid(self, seconds: float) -> float:
        edges = self._map.edges_seconds if self._map else self._grid_seconds
        return float(np.interp(seconds, edges, self._grid_seconds))

    def _draw_attention(self, painter: QPainter, cell: Cell) -> None:
        """Grow a bar from each cell of the row and the column, as long as its weight."""
        explanation = self._pane.explanation
        if explanation is None or explanation.attention is None:
            return
        lengths = 20 * explanation.attention / explanation.attention.max()
        colour = theme.translucent(theme.current().selected, 0.55)
        for clip, (by_end, by_start) in enumerate(lengths.T):
            box = self.cell_box((cell[0], clip))
            painter.fillRect(
                QRectF(box.center().x(), box.top(), -by_end, box.height()).normalized(), colour
            )
            box = self.cell_box((clip, cell[1]))
            painter.fillRect(
                QRectF(box.left(), box.center().y(), box.width(), -by_start).normalized(), colour
            )

    def _ranked(self) -> list[tuple[int, Cell, QPointF]]:
        """Place each rank's number across the diagonal, where no cell is, clear of better ones."""
        placed: list[tuple[int, Cell, QPointF]] = []
        limit = self.plot_box().bottomRight() - QPointF(RANK_PIXELS, RANK_PIXELS) / 2
        for index, moment in self._pane.moments_here:
            if self._map and moment.source == "picture" and (cell := self._map.cell(*moment.span)):
                middle = (self._grid_seconds[cell[0]] + self._grid_seconds[cell[1] + 1]) / 2
                offset = RANK_PIXELS / 2 + self.cell_box(cell).width() / 2 + 2
                centre = self.to_pixels(middle, middle) + QPointF(offset, offset)
                centre = QPointF(min(centre.x(), limit.x()), min(centre.y(), limit.y()))
                while any(rank_box(centre).intersects(rank_box(other)) for _, _, other in placed):
                    centre += QPointF(0, 4) if centre.y() + 4 < limit.y() else QPointF(4, 0)
                placed.append((index, cell, centre))
        return placed

    def _moment_at(self, point: QPointF) -> Moment | None:
        if not (self._map and self._state.video and self.plot_box().contains(point)):
            return None
        for index, _, centre in self._ranked():
            if rank_box(centre).contains(point):
                return self._pane.moments[index]
        start, end = np.searchsorted(self._grid_seconds, self.from_pixels(point).toTuple()) - 1
        if not 0 <= start <= end < len(self._map.scores) or np.isnan(self._map.scores[start, end]):
            return None
        span = self._map.span(start, end)
        return Moment(
            self._state.video,
            span.start_seconds,
            span.end_seconds,
            span.score,
            self._pane.query,
            file=self._pane.file,
            by_example=self._pane.example is not None,
        )

    def _follow_playhead(self) -> None:
        x = round(self.to_pixels(self._on_grid(self._state.playhead_seconds)).x())
        if x != self._playhead_x:
            self._playhead_x = x
            self.viewport().update()

    def _show_all(self) -> None:
        first, last = self._grid_seconds[[0, -1]]
        self.view_box.setRange(xRange=(first, last), yRange=(first, last), padding=0.01)

    def _draw(self) -> None:
        self.colour_axes(self._bar.axis, self._bar.getAxis("left"))
        self.image.setOpacity(0.35 if self._pane.searching else 1)
        shown, before = self._pane.score_map, self._map
        self._map = shown
        if shown is not None and shown is not before:
            first, last = shown.start_seconds, shown.end_seconds
            self._grid_seconds = np.linspace(first, last, len(shown.edges_seconds))
            self.image.setImage(
                shown.scores, levels=(0, 1), rect=(first, first, last - first, last - first)
            )
            self._show_all()
        self.viewport().update()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        if getattr(self, "_map", None):  # pyqtgraph resizes before this class is set up.
            self._show_all()
