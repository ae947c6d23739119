"""The library's videos with their states, and the queue's controls."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from html import escape
from pathlib import Path

from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QMenu, QTableView, QWidget
from rich import filesize

from ranet.gui import theme
from ranet.gui.controllers.main import Controller
from ranet.gui.state import Topic
from ranet.gui.views.dialogs import ask_for_folder
from ranet.gui.views.moment_list import Index
from ranet.gui.views.widgets import button, confirm, label, lay_out, row, shrinking
from ranet.results import VideoStatus

Role = Qt.ItemDataRole
NO_PARENT = QModelIndex()


def _shown_state(status: VideoStatus) -> str:
    return "warning" if status.state == "ready" and status.warning else status.state


class _Videos(QAbstractTableModel):
    """Only the rows on screen are ever asked for, so ten thousand cost no more than ten."""

    videos: Sequence[VideoStatus] = ()

    def show(self, videos: Sequence[VideoStatus]) -> None:
        if [each.video for each in videos] == [each.video for each in self.videos]:
            self.videos = videos
            self.dataChanged.emit(self.index(0, 0), self.index(len(videos) - 1, 1))
        else:
            self.beginResetModel()
            self.videos = videos
            self.endResetModel()

    def rowCount(self, parent: Index = NO_PARENT) -> int:
        return 0 if parent.isValid() else len(self.videos)

    def columnCount(self, parent: Index = NO_PARENT) -> int:
        return 2

    def data(self, index: Index, role: int = Role.DisplayRole) -> object:
        status, colours = self.videos[index.row()], theme.current()
        if role == Role.DisplayRole:
            return _shown_state(status) if index.column() else status.video.name
        if role == Role.ToolTipRole:
            return f"<p>{escape(status.error or status.warning or str(status.video))}</p>"
        if role == Role.ForegroundRole and index.column():
            special = {
                "failed": colours.playhead,
                "warning": colours.playhead,
                "indexing": colours.selected,
                "ready": colours.accent,
            }
            return QColor(special.get(_shown_state(status), colours.faint))
        return None


class LibraryPanel(QWidget):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller, self._state, self._videos = controller, controller.state, _Videos(self)
        self.table = table = QTableView(showGrid=False, wordWrap=False)
        table.setTabKeyNavigation(False)
        table.setAccessibleName("Library")
        table.setModel(self._videos)
        table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        table.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        table.verticalHeader().hide()
        table.verticalHeader().setDefaultSectionSize(24)
        table.horizontalHeader().hide()
        table.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        table.setColumnWidth(1, self.fontMetrics().horizontalAdvance("indexing") + 16)
        table.doubleClicked.connect(self.open_chosen)
        table.selectionModel().selectionChanged.connect(self._draw_choice)
        self.why, self.summary = shrinking(label(wrap=True)), label(style="faint", wrap=True)
        self.notes = shrinking(label(wrap=True))
        self.activity = shrinking(label(style="faint"))
        self.pause = button("Pause", controller.queue.toggle_pause, "small")
        self.remove = button("Remove…", self._offer_removal, "small")
        add = button("Add folder…", partial(ask_for_folder, self, controller), "small")
        buttons = row(add, self.pause, self.remove)
        labels = self.why, self.notes, self.summary, self.activity
        lay_out(self, (table, 1), *labels, buttons, spacing=4)
        self._state.watch(self._draw, Topic.LIBRARY)
        self._state.watch(self._draw_activity, Topic.LIBRARY, Topic.QUEUE, Topic.STATUS)

    def open_chosen(self) -> None:
        for status in self._chosen()[:1]:
            if status.state == "failed":
                self._controller.queue.add([status.video])
            else:
                self._controller.show(status.video)

    def _chosen(self) -> list[VideoStatus]:
        return [self._videos.videos[i.row()] for i in self.table.selectionModel().selectedRows()]

    def _offer_removal(self) -> None:
        choices = {f"Folder {folder}": [folder] for folder in self._state.listing.folders}
        if chosen := [status.video for status in self._chosen()]:
            title = chosen[0].name if len(chosen) == 1 else f"{len(chosen):,} selected videos"
            choices = {title: chosen, **choices}
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for title, paths in choices.items():
            menu.addAction(title.replace("&", "&&"), partial(self._remove, title, paths))
        menu.popup(self.remove.mapToGlobal(self.remove.rect().bottomLeft()))

    def _remove(self, title: str, paths: Sequence[Path]) -> None:
        if confirm(self, f"Remove from the library: {title}?\nThe files themselves stay."):
            chosen = self._chosen()
            is_chosen = list(paths) == [each.video for each in chosen]
            self._controller.remove(paths, is_chosen and all(s.state == "offline" for s in chosen))

    def _draw(self) -> None:
        state = self._state
        if state.listing.videos is not self._videos.videos:
            self._videos.show(state.listing.videos)
        counts = ", ".join(
            f"{n:,} {name}"
            for name, n in Counter(map(_shown_state, state.listing.videos)).most_common()
        )
        empty = "Add a folder, and its videos are indexed in the background."
        size = f"{counts}. The index takes {filesize.decimal(state.index_bytes)}."
        self.summary.setText(size if counts else empty)
        self.notes.setText("\n".join(state.listing.notes))
        self.notes.setVisible(bool(state.listing.notes))
        self.pause.setText("Resume" if state.queue_paused else "Pause")
        self._draw_choice()

    def _draw_choice(self) -> None:
        chosen = self._chosen()
        error, warning = (chosen[0].error, chosen[0].warning) if chosen else (None, None)
        self.why.setText(f"{error} Double-click to try again." if error else warning or "")
        self.why.setVisible(bool(error or warning))
        self.remove.setEnabled(bool(chosen or self._state.listing.folders))

    def _draw_activity(self) -> None:
        state, progress = self._state, self._state.queue_progress
        share = f"{progress.done / progress.total:.0%} " if progress and progress.total else ""
        running = f"{share}{progress.task}" if progress else state.queue_obstacle
        self.activity.setText("Paused" if state.queue_paused else running)
        self.activity.setVisible(bool(self.activity.text() and state.listing.videos))
