"""The query boxes, which search as one types, and the pickers beside them."""

from functools import partial

from PySide6.QtCore import QStringListModel, Qt, QTimer, Signal
from PySide6.QtWidgets import QCompleter, QLineEdit, QWidget

from ranet.gui.controller import Controller
from ranet.gui.state import Pane, Topic
from ranet.gui.views.widgets import STRETCH, button, label, lay_out, offer, picker, row, switch
from ranet.scan import absolute
from ranet_resources import SAMPLE_QUERIES, SAMPLE_VIDEO

TYPING_PAUSE_MILLISECONDS = 200


class PaneControls(QWidget):
    """One pane's query and model."""

    def __init__(self, controller: Controller, pane: Pane, bar: "QueryBar") -> None:
        super().__init__()
        self._controller, self._pane, self._bar = controller, pane, bar
        self.tag = label(style="heading")
        self.box = QLineEdit(placeholderText="Describe a moment…", clearButtonEnabled=True)
        self.box.setObjectName("query")
        self.box.setAccessibleName("Query" if pane is controller.state.main else "Query to compare")
        self.box.setAcceptDrops(False)  # A dropped file opens, here as anywhere.
        self._history = QStringListModel(controller.settings.history("queries"), self)
        completer = QCompleter(self._history, self)
        completer.setFilterMode(Qt.MatchFlag.MatchContains)
        completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        self.box.setCompleter(completer)
        self._pause = QTimer(self, singleShot=True, interval=TYPING_PAUSE_MILLISECONDS)
        self._pause.timeout.connect(self._search)
        self.box.textChanged.connect(lambda: self._pause.start())
        self.box.returnPressed.connect(self._submit)
        self.models = picker("Model", 13, self._pick_model)
        lay_out(self, self.tag, (self.box, 1), self.models, across=True)
        controller.state.watch(self._draw, Topic.MODELS)

    def ask(self, query: str) -> None:
        self.box.setText(query)
        self._submit()

    def _model_names(self) -> list[str]:
        stock = self._controller.state.inventory
        return list(dict.fromkeys([*(stock.models if stock else ()), self._pane.model]))

    def _draw(self) -> None:
        state, names = self._controller.state, self._model_names()
        titles = [*(f"Model: {name}" for name in names), "Manage models…"]
        offer(self.models, titles, names.index(self._pane.model))
        self.tag.setText("A" if self._pane is state.main else "B")
        self.tag.setVisible(state.comparing)
        if not (self.box.text() or self._pause.isActive()):
            self.box.setText(self._pane.query)

    def _pick_model(self, index: int) -> None:
        names = self._model_names()
        if index == len(names):
            self._draw()
            self._bar.manage_models.emit()
        elif names[index] != self._pane.model:
            self._controller.models.choose(names[index], self._pane)

    def _search(self) -> None:
        self._pause.stop()
        self._controller.searches.search(self._pane, self.box.text())

    def _submit(self) -> None:
        pane, settings = self._pane, self._controller.settings
        if self._pause.isActive() or not (pane.result or pane.searching):
            self._search()
        if pane.query:
            settings.remember("queries", pane.query)
            self._history.setStringList(settings.history("queries"))
        self._controller.show_kept(False)
        self._bar.submitted.emit()


class QueryBar(QWidget):
    submitted = Signal()
    manage_models = Signal()

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._state = state = controller.state
        self.main, self.second = (
            PaneControls(controller, p, self) for p in (state.main, state.second)
        )
        self.videos = picker("Video", 18, lambda index: controller.show(state.playlist[index]))
        self.annotated = picker("Annotated queries", 16, self._pick_annotation)
        self.annotated.setPlaceholderText("Annotated queries")
        tip = "Two queries or two models, side by side"
        self._compare = switch("Compare", controller.searches.toggle_comparing, tip)
        chips = [button(query, partial(self.main.ask, query), "chip") for query in SAMPLE_QUERIES]
        self._suggestions = row(label("Try:", "faint"), *chips, STRETCH)
        boxes = row((self.main, 1), (self.second, 1), self.annotated, self.videos, self._compare)
        lay_out(self, boxes, self._suggestions, spacing=6)
        state.watch(self._draw, Topic.VIDEO, Topic.MODELS)

    def focus(self) -> None:
        self.main.box.setFocus()
        self.main.box.selectAll()

    def _sentences(self) -> list[str]:
        return list(dict.fromkeys(each.sentence.strip() for each in self._state.annotations))

    def _pick_annotation(self, index: int) -> None:
        self.annotated.setCurrentIndex(-1)
        self.main.ask(self._sentences()[index])

    def _draw(self) -> None:
        state = self._state
        self._suggestions.setVisible(state.video == absolute(SAMPLE_VIDEO))
        self.second.setVisible(state.comparing)
        self._compare.setChecked(state.comparing)
        self.videos.setVisible(len(state.playlist) > 1)
        shown = state.playlist.index(state.video) if state.video in state.playlist else -1
        offer(self.videos, [video.name for video in state.playlist], shown)
        self.annotated.setVisible(bool(state.annotations))
        offer(self.annotated, self._sentences(), -1)
