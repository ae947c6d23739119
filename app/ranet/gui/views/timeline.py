"""The video from left to right: moments, relevance, pictures, the map's window and the playhead."""

from bisect import bisect_right
from collections.abc import Callable
from functools import partial
from itertools import chain
from operator import attrgetter

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QMouseEvent, QPainter, QPen, QWheelEvent
from PySide6.QtWidgets import QScrollBar

from ranet.gui import theme
from ranet.gui.controllers.main import Controller
from ranet.gui.pane import Pane
from ranet.gui.state import Topic
from ranet.gui.views.drawing import RANK_PIXELS, draw_rank, fill_rounded, pane_colour
from ranet.gui.views.filmstrip import Preview, draw_filmstrip
from ranet.gui.views.plots import TimePlot
from ranet.results import Moment
from ranet_core.records import Span

LANE_PIXELS, STRIP_PIXELS, CURVE_PIXELS, WINDOW_PIXELS, AXIS_PIXELS = 20, 36, 34, 10, 20
GRIP_PIXELS = 5
Cursor = Qt.CursorShape


class Timeline(TimePlot):
    def __init__(self, controller: Controller) -> None:
        super().__init__("bottom")
        self._controller, self._state = controller, controller.state
        self._dragging: Callable[[float, bool], None] | None = None
        self._extent: tuple[object, float] | None = None
        self._playhead_x = 0
        self.preview = Preview(controller)
        self.scroll_bar = QScrollBar(Qt.Orientation.Horizontal)
        self.scroll_bar.setAccessibleName("Timeline position")
        self.scroll_bar.actionTriggered.connect(self._scroll)
        self.setAccessibleName("Timeline")
        self.hideAxis("left")
        self.getAxis("bottom").setHeight(AXIS_PIXELS)
        self.view_box.setMouseEnabled(x=True, y=False)
        self.view_box.sigXRangeChanged.connect(self._draw_scroll_bar)
        self.curves = [pg.PlotDataItem(fillLevel=0) for _ in range(2)]
        for curve in self.curves:
            self.addItem(curve)
            curve.setDownsampling(auto=True, method="peak")
            curve.setClipToView(True)
        repaint = self.viewport().update
        controller.stills.arrived.connect(repaint)
        self._state.watch(self._draw_video, Topic.VIDEO)
        self._state.watch(self._draw_curves, Topic.RESULT, Topic.SPEECH)
        self._state.watch(self._follow_playhead, Topic.PLAYBACK)
        self._state.watch(repaint, Topic.SELECTION, Topic.HOVER, Topic.STATUS, Topic.KEPT)

    @property
    def shown(self) -> Span:
        first, last = self.view_box.viewRange()[0]
        return first, last

    def zoom(self, factor: float) -> None:
        """Zoom about the playhead."""
        half = (self.shown[1] - self.shown[0]) * factor / 2
        self._show(self._state.playhead_seconds - half, 2 * half)

    def moment_box(self, moment: Moment, lane: int = 0) -> QRectF:
        """Return a moment's bar, which is never too narrow to see or to click."""
        lane = len(self._state.panes) if moment.source == "speech" else lane
        box = self._box(moment.span, WINDOW_PIXELS + lane * (LANE_PIXELS + 2), LANE_PIXELS)
        spare = max(0, RANK_PIXELS - box.width()) / 2
        return box.adjusted(-spare, 0, spare, 0)

    def draw_marks(self, painter: QPainter) -> None:
        state, colours, whole = self._state, theme.current(), self.plot_box()
        strip = QRectF(whole.left(), whole.bottom() - STRIP_PIXELS, whole.width(), STRIP_PIXELS)
        draw_filmstrip(painter, strip, self.shown, self._controller)
        if not state.main.indexed:
            edges = [0, *chain(*state.main.indexed_spans), state.duration_seconds]
            for gap in zip(edges[::2], edges[1::2], strict=True):
                hatching = QBrush(
                    theme.translucent(colours.faint, 0.45), Qt.BrushStyle.BDiagPattern
                )
                painter.fillRect(self._box(gap, 0, strip.top()), hatching)
        self._draw_speech(painter)
        for lane, pane in enumerate(state.panes):
            self._draw_pane(painter, pane, lane)
        for moment in state.kept.values():
            if state.main.shows(moment):
                bar = self._box(moment.span, strip.top(), 4).adjusted(-1, 0, 1, 0)
                painter.fillRect(bar, QColor(colours.selected))
        if state.hovered:
            painter.fillRect(self._box(state.hovered), theme.translucent(colours.text, 0.2))
        if state.selection:
            box = self._box(state.selection.span, WINDOW_PIXELS + LANE_PIXELS)
            painter.fillRect(box, theme.translucent(colours.selected, 0.2))
            for x in (box.left(), box.right()):
                painter.fillRect(
                    QRectF(x - 0.5, box.top(), 1, box.height()), QColor(colours.selected)
                )
                fill_rounded(
                    painter, QRectF(x - 3, strip.top() - 22, 6, 18), QColor(colours.selected), 2
                )
        x = self.to_pixels(state.playhead_seconds).x()
        painter.setPen(QPen(QColor(colours.playhead), 2))
        painter.drawLine(QLineF(x, whole.top(), x, whole.bottom()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            super().mousePressEvent(event)  # The middle button pans.
        elif moment := self._moment_at(event.position()):
            self._controller.play(moment)
        else:
            self._dragging = self._gesture(event)[1]
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        seconds = self._seconds_at(event)
        if self._dragging:
            self.preview.hide()
            self._dragging(seconds, True)
        elif self._state.video:
            is_on_moment = self._moment_at(event.position())
            self.setCursor(Cursor.PointingHandCursor if is_on_moment else self._gesture(event)[0])
            per_pixel = (self.shown[1] - self.shown[0]) / self.plot_box().width()
            self.preview.follow(self, round(event.position().x()), seconds, per_pixel)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if dragging := self._dragging:
            self._dragging = None
            dragging(self._seconds_at(event), False)
        elif event.button() != Qt.MouseButton.LeftButton:
            super().mouseReleaseEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        across, down = event.angleDelta().toTuple()
        length = self.shown[1] - self.shown[0]
        if abs(across) > abs(down):
            self._show(self.shown[0] - length * across / 1200, length)
        else:
            super().wheelEvent(event)

    def leaveEvent(self, event: QEvent) -> None:
        self.preview.hide()

    def _seconds_at(self, event: QMouseEvent) -> float:
        return min(max(self.from_pixels(event.position()).x(), 0), self._state.duration_seconds)

    def _gesture(self, event: QMouseEvent) -> tuple[Cursor, Callable[[float, bool], None]]:
        """Return the cursor for a point, and what a drag from it does."""
        state, point = self._state, event.position()
        if point.y() < WINDOW_PIXELS and self._has_windows(state.main):
            return Cursor.OpenHandCursor, self._move_maps
        if state.selection:
            box = self._box(state.selection.span)
            edge, x = (
                ("start", box.left()) if point.x() < box.center().x() else ("end", box.right())
            )
            has_shift = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            if has_shift or abs(point.x() - x) <= GRIP_PIXELS:
                return Cursor.SizeHorCursor, partial(self._trim, edge)
        return Cursor.ArrowCursor, self._scrub

    def _scrub(self, seconds: float, is_held: bool) -> None:
        if is_held:
            self._controller.player.seek(seconds)

    def _trim(self, edge: str, seconds: float, is_held: bool) -> None:
        self._controller.editor.set_edge(edge, seconds, is_held)
        self._controller.go_to_edge(edge)

    def _move_maps(self, seconds: float, is_held: bool) -> None:
        for pane in self._state.panes:
            self._state.move_map(pane, seconds)

    def _moment_at(self, point: QPointF) -> Moment | None:
        lanes = enumerate(self._state.panes)
        hits = (
            m
            for lane, pane in lanes
            for _, m in pane.moments_here
            if self.moment_box(m, lane).contains(point)
        )
        return next(hits, None)

    def _box(self, span: Span, top: float = 0, height: float = 1000) -> QRectF:
        """Far-off edges are brought near, since painting a huge shape is slow."""
        left, right = (min(max(self.to_pixels(at).x(), -99), self.width() + 99) for at in span)
        return QRectF(left, top, right - left, height)

    @staticmethod
    def _has_windows(pane: Pane) -> bool:
        return bool(pane.scores and len(pane.scores.windows_seconds) > 1)

    def _lanes_bottom(self) -> int:
        state = self._state
        has_speech = state.transcript or any(
            m.source == "speech" for p in state.panes for _, m in p.moments_here
        )
        return WINDOW_PIXELS + (len(state.panes) + bool(has_speech)) * (LANE_PIXELS + 2)

    def _draw_speech(self, painter: QPainter) -> None:
        """Mark when someone speaks, with at most one mark for every few pixels."""
        lines, (first, last) = self._state.transcript, self.shown
        start_of, step = attrgetter("start_seconds"), 3 * (last - first) / max(1, self.width())
        top = self._lanes_bottom() - LANE_PIXELS / 2 - 4
        colour = theme.translucent(theme.current().speech, 0.45)
        index = max(0, bisect_right(lines, first, key=start_of) - 1)
        while index < len(lines) and (start := lines[index].start_seconds) < last:
            end = max(lines[index].end_seconds, start + step)
            painter.fillRect(self._box((start, end), top, 4).adjusted(0, 0, -1, 0), colour)
            index = bisect_right(lines, start + step, index + 1, key=start_of)

    def _draw_pane(self, painter: QPainter, pane: Pane, lane: int) -> None:
        state, colours = self._state, theme.current()
        if (shown := pane.score_map) and self._has_windows(pane):
            window = self._box(
                pane.wanted_window or shown.bounds, 1 + 4 * lane, 6 - 2 * state.comparing
            )
            fill_rounded(painter, window, QColor(colours.second if lane else colours.faint), 2)
        for index, moment in reversed(pane.moments_here):
            colour = pane_colour(state, pane, index)
            box = self.moment_box(moment, lane).adjusted(0.5, 0, -0.5, 0)
            fill_rounded(painter, box, theme.translucent(colour, 0.2 + 0.6 * moment.score), 4)
            draw_rank(painter, box.center(), index, colour)
        top = self._lanes_bottom()
        for span in state.true_spans(pane.query):
            box = self._box(span, top, 4)
            painter.fillRect(box, QColor(colours.truth))
            iou = state.describe_iou_with(span)
            painter.setPen(QColor(colours.truth))
            painter.drawText(box.bottomLeft() + QPointF(4, 13), f"true, {iou}" if iou else "true")

    def _show(self, first: float, length: float) -> None:
        self.view_box.setXRange(first, first + length, padding=0)

    def _scroll(self) -> None:
        self._show(self.scroll_bar.sliderPosition() / 100, self.shown[1] - self.shown[0])

    def _draw_scroll_bar(self) -> None:
        first, last = self.shown
        self.scroll_bar.setRange(0, round((self._state.duration_seconds - last + first) * 100))
        self.scroll_bar.setEnabled(self.scroll_bar.maximum() > 0)
        self.scroll_bar.setPageStep(round((last - first) * 100))
        self.scroll_bar.setValue(round(first * 100))

    def _follow_playhead(self) -> None:
        """Turn the page when the playhead leaves it, and repaint only when it visibly moves."""
        (first, last), seconds = self.shown, self._state.playhead_seconds
        x = round(self.to_pixels(seconds).x())
        if x != self._playhead_x:
            if not (first <= seconds <= last or self._dragging):
                self._show(seconds - (last - first) / 10, last - first)
            self._playhead_x = round(self.to_pixels(seconds).x())
            self.viewport().update()

    def _draw_video(self) -> None:
        self.colour_axes()
        duration = self._state.duration_seconds or 1
        if self._extent != (self._state.video, duration):
            keeps_zoom = (
                self._extent and self._extent[0] == self._state.video and self.scroll_bar.maximum()
            )
            self._extent = (self._state.video, duration)
            self.view_box.setLimits(xMin=0, xMax=duration, minXRange=min(1, duration))
            if not keeps_zoom:
                self._show(0, duration)

    def _draw_curves(self) -> None:
        state, colours = self._state, theme.current()
        above = self._lanes_bottom()
        self.setFixedHeight(above + CURVE_PIXELS + STRIP_PIXELS + AXIS_PIXELS + 2)
        self.view_box.setYRange(-STRIP_PIXELS / CURVE_PIXELS, 1 + above / CURVE_PIXELS, padding=0)
        panes = {state.main: colours.accent, state.second: colours.second}
        for curve, (pane, colour) in zip(self.curves, panes.items(), strict=True):
            scores = pane.scores if pane in state.panes else None
            curve.setData(*((scores.times_seconds, scores.relevance) if scores else ([], [])))
            curve.setPen(colour)
            curve.setFillBrush(theme.translucent(colour, 0.25))
