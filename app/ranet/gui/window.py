"""The main window: lays out the views, and takes files from menus and drops."""

from pathlib import Path

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication, QKeySequence
from PySide6.QtWidgets import QApplication, QFileDialog, QMainWindow, QSplitter, QStackedWidget

from ranet.gui import theme
from ranet.gui.actions import ACTIONS
from ranet.gui.controller import Controller
from ranet.gui.state import Topic, ViewerState
from ranet.gui.views.banners import Banners
from ranet.gui.views.heatmap import HeatmapPanel
from ranet.gui.views.models import ModelManager
from ranet.gui.views.query_bar import QueryBar
from ranet.gui.views.results import ResultsPanel
from ranet.gui.views.screen import PlayerPanel
from ranet.gui.views.timeline import Timeline
from ranet.gui.views.welcome import Welcome
from ranet.gui.views.widgets import column, panel
from ranet_core.suffixes import VIDEO_SUFFIXES


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self._apply_theme()
        self.state: ViewerState = ViewerState()
        self.controller: Controller = Controller(self.state, self)
        self.query_bar: QueryBar = QueryBar(self.controller)
        self.results: ResultsPanel = ResultsPanel(self.controller)
        self.player_panel = PlayerPanel(self.controller)
        self.heatmap = HeatmapPanel(self.controller)
        self.timeline = Timeline(self.controller)
        self.banners = Banners(self.controller)
        self.welcome = Welcome(self.controller, self.ask_for_videos)
        self.model_manager: ModelManager = ModelManager(self.controller, self)
        self.query_bar.manage_models.connect(self.model_manager.show)
        self.query_bar.submitted.connect(self.results.focus)

        across = QSplitter(Qt.Orientation.Horizontal, childrenCollapsible=False, handleWidth=8)
        for stretch, view in ((0, self.results), (3, self.player_panel), (1, self.heatmap)):
            across.addWidget(view)
            across.setStretchFactor(across.count() - 1, stretch)
        across.setSizes([290, 580, 390])
        self._pages = QStackedWidget()
        self._pages.addWidget(self.welcome)
        self._pages.addWidget(column(self.query_bar, (across, 1), panel(self.timeline)))
        self.setCentralWidget(column((self._pages, 1), self.banners, margin=10))
        self._build_menus()
        self.setAcceptDrops(True)
        self.resize(1280, 720)
        self._shown: Path | None = None
        self.state.watch(self._show_video, Topic.VIDEO)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._follow_system_theme)

    def ask_for_videos(self) -> None:
        patterns = " ".join(f"*{suffix}" for suffix in sorted(VIDEO_SUFFIXES))
        folder = str(self.state.video.parent) if self.state.video else ""
        names, _ = QFileDialog.getOpenFileNames(
            self, "Open videos", folder, f"Videos ({patterns});;All files (*)"
        )
        self.controller.open([Path(name) for name in names])

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        urls = event.mimeData().urls()
        self.controller.open([Path(url.toLocalFile()) for url in urls if url.isLocalFile()])

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow():
            self.controller.models.refresh()  # One may have been trained in a terminal meanwhile.

    def closeEvent(self, event: QCloseEvent) -> None:
        self.results.shut_down()
        self.controller.close()

    def _build_menus(self) -> None:
        menus = {
            name: self.menuBar().addMenu(name) for name in dict.fromkeys(a.menu for a in ACTIONS)
        }
        for action in ACTIONS:
            item = menus[action.menu].addAction(action.text)
            item.setShortcuts([QKeySequence(key) for key in action.keys])
            item.triggered.connect(lambda _=False, run=action.run: run(self))

    def _apply_theme(self) -> None:
        QApplication.setPalette(theme.palette(theme.current()))
        self.setStyleSheet(theme.style_sheet(theme.current()))

    def _follow_system_theme(self) -> None:
        self._apply_theme()
        self.state.changed(*Topic)

    def _show_video(self) -> None:
        video = self.state.video
        self.setWindowTitle(f"{video.name} - RaNet Search" if video else "RaNet Search")
        self._pages.setCurrentIndex(1 if video else 0)
        if video != self._shown:
            self._shown = video
            self.query_bar.focus()
