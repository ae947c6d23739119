"""RaNet's score map: a candidate's start runs along x and its end up y."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen, QResizeEvent
from PySide6.QtWidgets import QStackedWidget

from ranet.gui import theme
from ranet.gui.controller import Controller
from ranet.gui.state import Span, Topic
from ranet.gui.views.drawing import RANK_PIXELS, draw_rank, rank_box
from ranet.gui.views.plots import TimePlot
from ranet.gui.views.widgets import STRETCH, Panel, column, label, shrinking
from ranet.timecode import format_span
from ranet_core import ScoreMap

Cell = tuple[int, int]
SIDE_PIXELS = 70
"""How much more room the axes and the colour bar take across than down."""


class Heatmap(TimePlot):
    """Cells are drawn evenly, although a clip's edge may have moved a little to meet a cut."""

    hovered = Signal(str)

    def __init__(self, controller: Controller) -> None:
        super().__init__("bottom", "left")
        self._controller, self._state = controller, controller.state
        self._map: ScoreMap | None = None
        self._grid_seconds = np.zeros(1)
        self.setAccessibleName("Score map")
        self.view_box.setAspectLocked()
        self.getAxis("bottom").setLabel("start")
        self.getAxis("left").setLabel("end")
        self.image = pg.ImageItem(axisOrder="col-major")
        self.addItem(self.image)
        self._bar = pg.ColorBarItem((0, 1), width=10, colorMap="viridis", interactive=False)
        self._bar.setImageItem(self.image, insert_in=self.getPlotItem())
        self._bar.getAxis("left").setLabel("score")
        self._bar.axis.setWidth(28)
        self.getPlotItem().setContentsMargins(0, 8, 0, 0)
        self._state.watch(self._draw, Topic.RESULT, Topic.SELECTION)
        self._state.watch(self.viewport().update, Topic.PLAYBACK)

    def cell_box(self, cell: Cell) -> QRectF:
        (left, right), (low, high) = (self._grid_seconds[i : i + 2] for i in cell)
        return QRectF(self.to_pixels(left, high), self.to_pixels(right, low))

    def draw_marks(self, painter: QPainter) -> None:
        if self._map is None:
            return
        state, colours, edges = self._state, theme.current(), self._map.edges_seconds
        if edges[0] <= state.playhead_seconds <= edges[-1]:
            at = float(np.interp(state.playhead_seconds, edges, self._grid_seconds))
            point = self.to_pixels(at, at)
            painter.setPen(QPen(theme.translucent(colours.playhead, 0.8), 1))
            painter.drawLine(QLineF(self.to_pixels(at, edges[-1]), point))
            painter.drawLine(QLineF(self.to_pixels(edges[0], at), point))
        for index, cell in reversed(self._ranked_cells()):
            is_selected = index == state.rank_index(state.selection)
            colour = colours.selected if is_selected else colours.accent
            painter.setPen(QPen(QColor("white"), 1))
            painter.drawRect(self.cell_box(cell))
            painter.setPen(QPen(theme.translucent(colour, 0.8), 1))
            painter.drawLine(QLineF(self.cell_box(cell).bottomRight(), self._rank_centre(cell)))
            draw_rank(painter, self._rank_centre(cell), index, colour)
        if state.selection and (selected := self._cell_of(state.selection)):
            painter.setPen(QPen(QColor(colours.selected), 2))
            painter.drawRect(self.cell_box(selected).adjusted(-1, -1, 1, 1))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            super().mousePressEvent(event)
        elif span := self._span_at(event.position()):
            self._controller.play_span(span, self._map)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        span = self._span_at(event.position())
        self.hovered.emit(self.describe(span) if span else "not scored")

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        self.setMaximumHeight(max(160, self.width() - SIDE_PIXELS))

    def leaveEvent(self, event: QEvent) -> None:
        self.hovered.emit("")

    def describe(self, span: Span) -> str:
        start, end = span.start_seconds, span.end_seconds
        text = f"{format_span(start, end)} ({end - start:.1f} s)"
        if self._map and (cell := self._cell_of(span)):
            text += f", score {self._map.scores[cell]:.2f}"
        index = self._state.rank_index(span)
        return text if index is None else f"{text}, rank {index + 1}"

    def _cell_of(self, span: Span) -> Cell | None:
        return self._map.cell(span.start_seconds, span.end_seconds) if self._map else None

    def _ranked_cells(self) -> list[tuple[int, Cell]]:
        cells = (self._cell_of(Span.of(moment)) for moment in self._state.moments)
        return [(index, cell) for index, cell in enumerate(cells) if cell]

    def _rank_centre(self, cell: Cell) -> QPointF:
        """Put the number across the diagonal, where no cell is, but inside the plot."""
        middle = (self._grid_seconds[cell[0]] + self._grid_seconds[cell[1] + 1]) / 2
        offset = RANK_PIXELS / 2 + self.cell_box(cell).width() / 2 + 2
        centre = self.to_pixels(middle, middle) + QPointF(offset, offset)
        limit = self.plot_box().bottomRight() - QPointF(RANK_PIXELS, RANK_PIXELS) / 2
        return QPointF(min(centre.x(), limit.x()), min(centre.y(), limit.y()))

    def _span_at(self, point: QPointF) -> Span | None:
        if self._map is None or not self.plot_box().contains(point):
            return None
        for index, cell in self._ranked_cells():
            if rank_box(self._rank_centre(cell)).contains(point):
                return Span.of(self._state.moments[index])
        start, end = np.searchsorted(self._grid_seconds, self.from_pixels(point).toTuple()) - 1
        if not 0 <= start <= end < len(self._map.scores) or np.isnan(self._map.scores[start, end]):
            return None
        candidate = self._map.span(start, end)
        return Span(candidate.start_seconds, candidate.end_seconds)

    def _draw(self) -> None:
        self.colour_axes(self._bar.axis, self._bar.getAxis("left"))
        self.image.setOpacity(0.35 if self._state.searching else 1)
        if (shown := self._state.score_map) is not self._map and shown is not None:
            first, last = shown.edges_seconds[[0, -1]]
            self._grid_seconds = np.linspace(first, last, len(shown.edges_seconds))
            extent = QRectF(first, first, last - first, last - first)
            self.image.setImage(shown.scores, levels=(0, 1), rect=extent)
            self.view_box.setRange(extent, padding=0.01)
        self._map = shown
        self.viewport().update()


class HeatmapPanel(Panel):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._state = controller.state
        self.plot = Heatmap(controller)
        self.read_out = shrinking(label(style="faint"))
        empty = label(
            "After a search, this shows RaNet's score for every start and end.", "faint", wrap=True
        )
        empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._pages = QStackedWidget()
        self._pages.addWidget(empty)
        self._pages.addWidget(column((self.plot, 100), STRETCH))
        self.setMinimumWidth(300)
        self.fill(label("Score map", "heading"), (self._pages, 1), self.read_out)
        self.plot.hovered.connect(self._draw)
        self._state.watch(self._draw, Topic.RESULT, Topic.SELECTION)

    def _draw(self, hovered: str = "") -> None:
        state = self._state
        self._pages.setCurrentIndex(1 if state.score_map else 0)
        usual = (
            self.plot.describe(state.selection) if state.selection else "Click a cell to play it."
        )
        self.read_out.setText((hovered or usual) if state.score_map else "")
