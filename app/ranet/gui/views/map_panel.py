"""A heatmap with its read-out: the candidate's first and last frames, and why it scored so."""

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QWidget

from ranet.gui import theme
from ranet.gui.controllers.main import Controller
from ranet.gui.pane import Pane
from ranet.gui.state import Topic
from ranet.gui.stills import Still
from ranet.gui.views.drawing import draw_fitted, fill_rounded
from ranet.gui.views.heatmap import SIDE_PIXELS, Heatmap
from ranet.gui.views.results import describe_status
from ranet.gui.views.widgets import Panel, label, row, shrinking, switch
from ranet.results import rounded_score
from ranet.timecode import format_span
from ranet_core.records import Span

FRAME = QSize(64, 36)
WORD_PIXELS = 22


class SpanEnds(QWidget):
    """The first and last frames of a span."""

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self.span: Span | None = None
        self.setFixedSize(2 * FRAME.width() + 3, FRAME.height())
        self.setAccessibleName("First and last frames")
        controller.stills.arrived.connect(self.update)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.span and (video := self._controller.state.video):
            stills = [Still(video, self.span[0] + 0.002), Still(video, self.span[1] - 0.002)]
            with QPainter(self) as painter:
                for index, image in enumerate(self._controller.stills.want(self, 2, stills)):
                    draw_fitted(
                        painter, QRectF(index * (FRAME.width() + 3), 0, *FRAME.toTuple()), image
                    )


class WordWeights(QWidget):
    """The query's words, each shaded by how much it mattered."""

    def __init__(self) -> None:
        super().__init__()
        self.words: tuple[tuple[str, float], ...] = ()

    def show_words(self, words: tuple[tuple[str, float], ...]) -> None:
        self.words = words
        self.setAccessibleName(", ".join(text for text, _, _ in self._chips()))
        self.setFixedHeight(max((int(box.bottom()) + 1 for _, _, box in self._chips()), default=0))
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.show_words(self.words)

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, largest = theme.current(), max((weight for _, weight in self.words), default=0)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(colours.text))
            for text, weight, box in self._chips():
                strength = max(0, weight) / max(largest, 0.05)
                fill_rounded(
                    painter, box, theme.translucent(colours.selected, 0.06 + 0.5 * strength), 4
                )
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)

    def _chips(self) -> list[tuple[str, float, QRectF]]:
        chips, x, y = [], 0, 0
        for word, weight in self.words:
            text = f"{word} {weight:z.2f}"
            width = self.fontMetrics().horizontalAdvance(text) + 10
            if x and x + width > self.width():
                x, y = 0, y + WORD_PIXELS
            chips.append((text, weight, QRectF(x, y, width, WORD_PIXELS - 3)))
            x += width + 3
        return chips


class _Square(QWidget):
    """Gives the plot the largest size at which its cells fill it and are square."""

    def __init__(self, plot: Heatmap) -> None:
        super().__init__()
        self._plot = plot
        plot.setParent(self)
        self.setMinimumHeight(140)

    def resizeEvent(self, event: QResizeEvent) -> None:
        side = min(self.height(), self.width() - SIDE_PIXELS)
        left, top = (self.width() - side - SIDE_PIXELS) // 2, (self.height() - side) // 2
        self._plot.setGeometry(left, top, side + SIDE_PIXELS, side)


class MapPanel(Panel):
    def __init__(self, controller: Controller, pane: Pane) -> None:
        super().__init__()
        self._state, self._pane = controller.state, pane
        self.plot = Heatmap(controller, pane)
        self._square = _Square(self.plot)
        self._title = shrinking(label(style="heading"))
        tip = "What the model attended to, and which words mattered"
        self._why = switch("Why?", controller.explanations.toggle, tip)
        self._empty = label(style="faint", wrap=True)
        self._empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._ends, self.read_out = SpanEnds(controller), shrinking(label(style="faint"))
        self.read_out.setFixedHeight(FRAME.height())
        self.legend, self.words = label(style="faint", wrap=True), WordWeights()
        self._footer = row(self._ends, (self.read_out, 1))
        self.setMinimumWidth(290)
        self.fill(
            row((self._title, 1), self._why),
            *((self._empty, 1), (self._square, 1)),
            *(self._footer, self.legend, self.words),
        )
        self.plot.pointed.connect(self._draw_read_out)
        self._state.watch(self._draw, Topic.RESULT, Topic.SELECTION, Topic.STATUS)
        self._state.watch(self._draw_read_out, Topic.HOVER)

    def resizeEvent(self, event: QResizeEvent) -> None:
        layout, ways = self._footer.layout(), QBoxLayout.Direction
        if isinstance(layout, QBoxLayout):
            layout.setDirection(ways.LeftToRight if self.width() >= 370 else ways.TopToBottom)

    def _draw(self) -> None:
        state, pane = self._state, self._pane
        letter = "A" if pane is state.main else "B"
        weak = " (no clear match)" if pane.result and not pane.result.found else ""
        self._title.setText(f"{letter}: {pane.query}{weak}" if state.comparing else "Score map")
        waiting = describe_status(state, pane) if pane.query else ""
        if pane.moments:
            is_spoken = all(moment.source == "speech" for moment in pane.moments)
            waiting = (
                "Spoken hits have no score map."
                if is_spoken
                else "Click a moment to open its video and score map."
            )
        self._empty.setText(
            waiting or "After a search, this shows RaNet's score for every start and end."
        )
        self._empty.setHidden(pane.score_map is not None)
        self._square.setVisible(pane.score_map is not None)
        self._why.setChecked(state.explaining)
        self.legend.setText(self._legend())
        self.legend.setVisible(state.explaining and pane.score_map is not None)
        self.words.show_words(
            pane.explanation.words if pane.explanation and state.explaining else ()
        )
        self.words.setVisible(bool(self.words.words))
        self._draw_read_out()

    def _legend(self) -> str:
        explanation, shown, moment = (
            self._pane.explanation,
            self._pane.score_map,
            self._state.untrimmed,
        )
        if self._pane.example:
            return "Only a sentence can be explained."
        if explanation is None:
            is_candidate = shown and moment and shown.cell(*moment.span)
            return "Working it out…" if is_candidate else "Select a cell of this map to explain it."
        parts = (
            ["Bars: attention along its row and column."]
            if explanation.attention is not None
            else []
        )
        parts += [f"Words: {explanation.words_measure}."] if explanation.words else []
        return " ".join(parts) or "This model has no attention to show."

    def _draw_read_out(self) -> None:
        state, shown = self._state, self._pane.score_map
        span = state.hovered or (state.selection.span if state.selection else None)
        is_masked = self.plot.has_pointer and state.hovered is None
        self._ends.span = None if is_masked or not shown else span
        self._ends.setVisible(self._ends.span is not None)
        self._ends.update()
        text = (
            "not scored"
            if is_masked
            else self._describe(span)
            if span
            else "Click a cell to play it."
        )
        self.read_out.setText(text if shown else "")

    def _describe(self, span: Span) -> str:
        shown = self._pane.score_map
        rank = next((index + 1 for index, m in self._pane.moments_here if m.span == span), 0)
        cell = shown.cell(*span) if shown else None
        facts = [
            f"score {rounded_score(shown.scores[cell]):.2f}" if shown and cell else "not scored",
            f"rank {rank}" if rank else "",
            self._state.describe_iou(self._pane.query, span),
        ]
        return f"{format_span(*span)} ({span[1] - span[0]:.1f} s)\n{', '.join(filter(None, facts))}"
