"""The ranked list of moments."""

from functools import partial

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFont, QImage, QPainter
from PySide6.QtWidgets import (
    QListWidget,
    QListWidgetItem,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
)

from feature_extractors.video import VideoReader
from ranet.gui import theme
from ranet.gui.background import Background
from ranet.gui.controller import Controller
from ranet.gui.images import to_image
from ranet.gui.state import Span, Topic, ViewerState
from ranet.gui.views.drawing import draw_fitted, draw_rank, fill_rounded
from ranet.gui.views.widgets import Panel, label
from ranet.results import Moment, SearchResult
from ranet.timecode import format_span

THUMBNAIL = QSize(96, 54)
PADDING = 6
MOMENT_ROLE, IMAGE_ROLE = Qt.ItemDataRole.UserRole, Qt.ItemDataRole.UserRole + 1


class ResultsPanel(Panel):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self._thumbnails = Background(self)
        self._listed: SearchResult | None = None
        self.hint = label(style="faint", wrap=True)
        self.list = QListWidget()
        self.list.setMouseTracking(True)
        self.list.setAccessibleName("Moments")
        self.list.setItemDelegate(_MomentDelegate(self.list))
        self.list.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.list.itemClicked.connect(self._play)
        self.list.itemActivated.connect(self._play)
        self.setMinimumWidth(290)
        self.fill(label("Moments", "heading"), self.hint, (self.list, 1))
        controller.state.watch(self._draw, Topic.RESULT, Topic.STATUS)
        controller.state.watch(self._draw_selection, Topic.SELECTION)

    def focus(self) -> None:
        self.list.setFocus()

    def shut_down(self) -> None:
        self._thumbnails.close()

    def _play(self, item: QListWidgetItem) -> None:
        self._controller.play_span(Span.of(item.data(MOMENT_ROLE)))

    def _draw(self) -> None:
        state = self._controller.state
        self.hint.setText(_hint(state))
        self.hint.setVisible(bool(self.hint.text()))
        if state.result is self._listed:
            return
        self._listed = state.result
        self._thumbnails.forget()
        self.list.clear()
        for moment in state.moments:
            item = QListWidgetItem(format_span(moment.start_seconds, moment.end_seconds), self.list)
            item.setData(MOMENT_ROLE, moment)
            self._thumbnails.run(partial(_thumbnail, moment), partial(item.setData, IMAGE_ROLE))

    def _draw_selection(self) -> None:
        state = self._controller.state
        index = state.rank_index(state.selection)
        self.list.clearSelection()
        if index is not None:
            self.list.setCurrentRow(index)
            self.list.item(index).setSelected(True)
        elif state.moments:  # So that Enter plays the best one.
            self.list.setCurrentRow(0, self.list.selectionModel().SelectionFlag.NoUpdate)


def _hint(state: ViewerState) -> str:
    if state.result is not None:
        verdict = [] if state.result.found else ["No clear match. These are the closest moments."]
        return "\n".join([*verdict, *state.result.notes])
    if not state.query:
        return "Type what you are looking for. The best matches appear here."
    if state.missing_weights:
        return "Searching starts once the model is downloaded."
    if state.needs_features:
        return "Searching starts once this video has features."
    if state.searching:
        return "Searching…"
    return "" if state.indexed else "Results appear once the first part of the video is indexed."


def _thumbnail(moment: Moment) -> QImage:
    with VideoReader(moment.video) as video:
        frame = video.frame_at((moment.start_seconds + moment.end_seconds) / 2)
        return to_image(frame.rgb_within(2 * THUMBNAIL.width(), 2 * THUMBNAIL.height()))


class _MomentDelegate(QStyledItemDelegate):
    def sizeHint(
        self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> QSize:
        return QSize(0, THUMBNAIL.height() + 2 * PADDING)

    def paint(
        self,
        painter: QPainter,
        option: QStyleOptionViewItem,
        index: QModelIndex | QPersistentModelIndex,
    ) -> None:
        colours, moment = theme.current(), index.data(MOMENT_ROLE)
        is_selected = bool(option.state & QStyle.StateFlag.State_Selected)
        colour = colours.selected if is_selected else colours.accent
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if is_selected or option.state & QStyle.StateFlag.State_MouseOver:
            fill_rounded(painter, QRectF(option.rect), theme.translucent(colour, 0.16), 6)
        inner = QRectF(option.rect).adjusted(PADDING, PADDING, -PADDING, -PADDING)
        picture = QRectF(inner.topLeft(), THUMBNAIL.toSizeF())
        painter.fillRect(picture, Qt.GlobalColor.black)
        if image := index.data(IMAGE_ROLE):
            draw_fitted(painter, picture, image, image.width() / image.height())
        draw_rank(painter, picture.adjusted(0, 0, -78, -36).center(), index.row(), colour)

        text = inner.adjusted(THUMBNAIL.width() + 10, 2, 0, 0)
        details = f"{moment.end_seconds - moment.start_seconds:.1f} s, score {moment.score:.2f}"
        painter.setPen(QColor(colours.faint))
        painter.drawText(text.adjusted(0, 19, 0, 0), details)
        font = QFont(option.font)
        font.setBold(True)
        painter.setFont(font)
        painter.setPen(QColor(colours.text))
        painter.drawText(text, Qt.TextFlag.TextSingleLine, index.data())
        bar = QRectF(text.left(), text.bottom() - 7, text.width(), 4)
        fill_rounded(painter, bar, QColor(colours.line), 2)
        bar.setWidth(bar.width() * moment.score)
        fill_rounded(painter, bar, QColor(colour), 2)
        painter.restore()
