"""The main window: lays out the views, builds the menus and takes dropped files."""

import gc
import sys
from functools import partial
from pathlib import Path

from PySide6.QtCore import QByteArray, QEvent, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication, QKeySequence
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QLineEdit,
    QMainWindow,
    QMenu,
    QSplitter,
    QStackedWidget,
)

from ranet.gui import theme
from ranet.gui.actions import LIKE_MENU, MENUS
from ranet.gui.controllers.examples import dropped_files
from ranet.gui.controllers.main import Controller
from ranet.gui.playback.player import Player
from ranet.gui.state import Topic, ViewerState
from ranet.gui.views.banners import Banners
from ranet.gui.views.dialogs import ShortcutSheet
from ranet.gui.views.export_dialog import ExportDialog
from ranet.gui.views.map_panel import MapPanel
from ranet.gui.views.models import ModelsDialog
from ranet.gui.views.query_bar import QueryBar
from ranet.gui.views.results import ResultsPanel
from ranet.gui.views.screen import PlayerPanel
from ranet.gui.views.timeline import Timeline
from ranet.gui.views.welcome import Welcome
from ranet.gui.views.widgets import ask, column, panel


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.state: ViewerState = ViewerState()
        self.controller: Controller = Controller(self.state, self, partial(ask, self))
        self.player: Player = self.controller.player
        self.use_theme(self.controller.settings.text("theme"))
        self._make_views(self.controller)
        self._lay_out()
        self._build_menus()
        self.setAcceptDrops(True)
        self._shown: Path | None = None
        self.state.watch(self._show_video, Topic.VIDEO, Topic.KEPT)
        self.state.watch(self._show_second_map, Topic.MODELS)
        sys.setswitchinterval(0.001)  # Decoding threads hand the interpreter back sooner.
        gc.freeze()  # Or a full collection would stall the window, walking all of Qt's types.
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._apply_theme)

    def use_theme(self, name: str) -> None:
        theme.choose(name)
        self.controller.settings.put(theme=name)
        self._apply_theme()

    def toggle_full_screen(self) -> None:
        """Show the player alone, or everything again."""
        entering = not self.isFullScreen()
        if entering and not self.state.video:
            return
        if entering:
            self._save_layout()
        self.setWindowState(self.windowState() ^ Qt.WindowState.WindowFullScreen)
        for view in (self.menuBar(), self.query_bar, self.results, self.maps[0], self._foot):
            view.setHidden(entering)
        self._show_second_map()

    def escape(self) -> None:
        if self.isFullScreen():
            self.toggle_full_screen()
        self.results.focus()

    def enter(self) -> None:
        """Enter means what the focused box or button takes it to mean, and else plays."""
        focused = self.focusWidget()
        if isinstance(focused, QLineEdit):
            focused.returnPressed.emit()
        elif isinstance(focused, QAbstractButton):
            focused.click()
        elif focused is self.results.library.table:
            self.results.library.open_chosen()
        else:
            self.controller.replay()

    def paste(self) -> None:
        if not self.controller.examples.take(QGuiApplication.clipboard().mimeData()):
            self.state.announce("There is no picture on the clipboard.")

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        is_usable = dropped_files(event.mimeData()) or event.mimeData().hasImage()
        event.setAccepted(bool(is_usable) and event.source() is None)

    def dropEvent(self, event: QDropEvent) -> None:
        if not self.controller.examples.take(event.mimeData()):
            self.controller.open(dropped_files(event.mimeData()))

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow():
            self.controller.wake()

    def closeEvent(self, event: QCloseEvent) -> None:
        self.results.focus()  # Finishes a note that is being typed.
        if not self.isFullScreen():
            self._save_layout()
        self.controller.close()

    def _make_views(self, controller: Controller) -> None:
        self.export_dialog: ExportDialog = ExportDialog(controller, self)
        self.models_dialog: ModelsDialog = ModelsDialog(controller, self)
        sections = {
            menu: [(a.text, a.keys) for a in actions if a.keys] for menu, actions in MENUS.items()
        }
        self.shortcut_sheet: ShortcutSheet = ShortcutSheet(sections, self)
        self.query_bar: QueryBar = QueryBar(controller)
        self.results: ResultsPanel = ResultsPanel(controller, self.export_dialog.open)
        self.player_panel: PlayerPanel = PlayerPanel(controller, self.toggle_full_screen)
        self.maps = [MapPanel(controller, pane) for pane in (self.state.main, self.state.second)]
        self.timeline: Timeline = Timeline(controller)
        self.banners, self.welcome = Banners(controller), Welcome(controller)
        self.query_bar.manage_models.connect(self.models_dialog.show)
        self.query_bar.submitted.connect(self.results.focus)

    def _lay_out(self) -> None:
        self._across = QSplitter(
            Qt.Orientation.Horizontal, childrenCollapsible=False, handleWidth=8
        )
        for index, view in enumerate((self.results, self.player_panel, *self.maps)):
            self._across.addWidget(view)
            self._across.setStretchFactor(index, (0, 2, 1, 1)[index])
        self._across.setSizes([290, 560, 400, 400])
        self._foot = panel(self.timeline, self.timeline.scroll_bar)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.welcome)
        self._pages.addWidget(column(self.query_bar, (self._across, 1), self._foot))
        self.setCentralWidget(column((self._pages, 1), self.banners, margin=8))
        self.resize(1280, 720)
        for key, restore in (
            ("geometry", self.restoreGeometry),
            ("panels", self._across.restoreState),
        ):
            restore(QByteArray.fromBase64(self.controller.settings.text(key).encode()))

    def _save_layout(self) -> None:
        layout = {"geometry": self.saveGeometry(), "panels": self._across.saveState()}
        self.controller.settings.put(**{k: v.toBase64().toStdString() for k, v in layout.items()})

    def _build_menus(self) -> None:
        for title, actions in MENUS.items():
            menu = self.menuBar().addMenu(title)
            for action in actions:
                item = menu.addAction(action.text)
                item.setShortcuts([QKeySequence(key) for key in action.keys.split()])
                item.triggered.connect(lambda _=False, run=action.run: run(self))
                self.addAction(item)  # So that the keys work in full screen, with no menu bar.
            if title == LIKE_MENU:
                self.query_bar.like.setMenu(menu)
            if title == "&File":
                self.recent_menu = QMenu("Open recent", self)
                self.recent_menu.aboutToShow.connect(self._list_recent)
                menu.insertMenu(menu.actions()[1], self.recent_menu)

    def _list_recent(self) -> None:
        self.recent_menu.clear()
        for name in self.controller.settings.history("recent"):
            item = self.recent_menu.addAction(name.replace("&", "&&"))
            item.triggered.connect(lambda _=False, path=Path(name): self.controller.open([path]))

    def _apply_theme(self) -> None:
        QApplication.setPalette(theme.palette(theme.current()))
        self.setStyleSheet(theme.style_sheet(theme.current()))
        self.state.changed(*Topic)

    def _show_second_map(self) -> None:
        self.maps[1].setVisible(self.state.comparing and not self.isFullScreen())

    def _show_video(self) -> None:
        video = self.state.video
        self.setWindowTitle(f"{video.name} - RaNet Search" if video else "RaNet Search")
        has_content = video or self.state.tab != "results" or self.state.scope != "video"
        self._pages.setCurrentIndex(1 if has_content else 0)
        if video != self._shown:
            self._shown = video
            if not (self.state.showing_kept or self.state.main.result):
                self.query_bar.focus()
