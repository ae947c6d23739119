"""A list of moments with thumbnails, from which a clip can be dragged."""

from pathlib import Path

from PySide6.QtCore import QMimeData, QModelIndex, QPersistentModelIndex, QRectF, QSize, Qt, QUrl
from PySide6.QtGui import (
    QColor,
    QDrag,
    QFont,
    QGuiApplication,
    QImage,
    QPainter,
    QPaintEvent,
    QResizeEvent,
)
from PySide6.QtWidgets import QListWidget, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from ranet.gui import theme
from ranet.gui.controllers.main import Controller
from ranet.gui.state import Topic
from ranet.gui.stills import Still
from ranet.gui.views.drawing import draw_fitted, draw_rank, fill_rounded, pane_colour
from ranet.results import Moment, rounded_score
from ranet.timecode import format_span

THUMBNAIL = QSize(88, 50)
PADDING = 5
LINE_PIXELS = 17
Index = QModelIndex | QPersistentModelIndex


class MomentList(QListWidget):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller, self.viewer = controller, controller.state
        self.moments: list[Moment] = []
        self.thumbnails: dict[int, QImage] = {}
        self.setAccessibleName("Moments")
        self.setMouseTracking(True)
        self.setDragEnabled(True)
        self.setUniformItemSizes(True)
        self.setItemDelegate(_MomentDelegate(self))
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.itemClicked.connect(lambda item: controller.play_listed(self.row(item)))
        controller.stills.arrived.connect(self.viewport().update)
        self.viewer.watch(self._draw, Topic.RESULT, Topic.KEPT, Topic.SELECTION)

    def paintEvent(self, event: QPaintEvent) -> None:
        height = THUMBNAIL.height() + 2 * PADDING
        first = self.verticalScrollBar().value() // height
        on_screen = range(first, min(len(self.moments), first + self.height() // height + 2))
        # Other footage may be at the path of one that is away.
        rows = [i for i in on_screen if not (self.moments[i].missing or self.moments[i].offline)]
        stills = [Still(self.moments[i].video, sum(self.moments[i].span) / 2) for i in rows]
        self.thumbnails = dict(
            zip(rows, self._controller.stills.want("list", 1, stills), strict=True)
        )
        super().paintEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """The note box takes room from the list just as a moment is selected."""
        super().resizeEvent(event)
        self.scrollTo(self.currentIndex())

    def startDrag(self, actions: Qt.DropAction) -> None:
        self._controller.exporter.clip_for_dragging(self.moments[self.currentRow()], self._drag)

    def _drag(self, clip: Path) -> None:
        if not QGuiApplication.mouseButtons() & Qt.MouseButton.LeftButton:
            self.viewer.announce("The clip is ready. Drag the moment again to drop it somewhere.")
            return
        data, drag = QMimeData(), QDrag(self)
        data.setUrls([QUrl.fromLocalFile(clip)])
        drag.setMimeData(data)
        drag.exec(Qt.DropAction.CopyAction)

    def _draw(self) -> None:
        state, chosen = self.viewer, self.viewer.listed_index
        moments = [moment for _, moment in state.listed]
        if chosen is not None and state.selection:
            moments[chosen] = state.selection  # As it is trimmed.
        if len(moments) != len(self.moments):
            self.clear()
            self.addItems([""] * len(moments))
        if moments != self.moments:
            for index, moment in enumerate(moments):
                self.item(index).setText(format_span(*moment.span))
        self.moments = moments
        self.setCurrentRow(-1 if chosen is None else chosen)
        self.viewport().update()


class _MomentDelegate(QStyledItemDelegate):
    def __init__(self, owner: MomentList) -> None:
        super().__init__(owner)
        self._owner = owner

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(0, THUMBNAIL.height() + 2 * PADDING)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        colours, state, moment = (
            theme.current(),
            self._owner.viewer,
            self._owner.moments[index.row()],
        )
        is_selected = index.row() == state.listed_index
        kept_colour = colours.selected if is_selected else colours.accent
        colour = kept_colour if state.showing_kept else pane_colour(state, state.main, index.row())
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if is_selected or option.state & QStyle.StateFlag.State_MouseOver:
            fill_rounded(painter, QRectF(option.rect), theme.translucent(colour, 0.16), 6)
        inner = QRectF(option.rect).adjusted(PADDING, PADDING, -PADDING, -PADDING)
        picture = QRectF(inner.topLeft(), THUMBNAIL.toSizeF())
        draw_fitted(painter, picture, self._owner.thumbnails.get(index.row(), QImage()))
        if moment.missing or moment.offline:
            painter.setPen(QColor(colours.playhead))
            away = "offline" if moment.offline else "missing"
            painter.drawText(picture.adjusted(0, 10, 0, 0), Qt.AlignmentFlag.AlignCenter, away)
        draw_rank(painter, picture.adjusted(0, 0, -70, -32).center(), index.row(), colour)

        text = inner.adjusted(THUMBNAIL.width() + 8, 0, 0, 0)
        place = moment.video.name * (state.scope != "video")
        if state.showing_kept:
            what = moment.text or moment.query or "Marked by hand"
            details = [what, moment.note or moment.video.name]
        elif moment.source == "speech":
            details = [f"“{moment.text}”", ", ".join(filter(None, ["spoken", place]))]
        else:
            iou = state.describe_iou(moment.query, moment.span)
            length = f"{moment.end_seconds - moment.start_seconds:.1f} s"
            details = [f"score {rounded_score(moment.score):.2f}, {iou or length}"]
            details += [place] if place else []
            bar = QRectF(text.left(), text.bottom() - 8, text.width(), 4)
            if place:
                bar = QRectF(picture.left(), picture.bottom() - 4, picture.width(), 4)
            fill_rounded(painter, bar, QColor(colours.line), 2)
            bar.setWidth(bar.width() * moment.score)
            fill_rounded(painter, bar, QColor(colour), 2)
        for number, line in enumerate([index.data(), *details]):
            font = QFont(option.font)
            font.setBold(number == 0)
            painter.setFont(font)
            painter.setPen(QColor(colours.faint if number else colours.text))
            short = painter.fontMetrics().elidedText(
                line, Qt.TextElideMode.ElideRight, int(text.width())
            )
            painter.drawText(
                text.translated(0, number * LINE_PIXELS), Qt.TextFlag.TextSingleLine, short
            )
        painter.restore()
