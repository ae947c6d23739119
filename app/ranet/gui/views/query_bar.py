"""The query boxes, which search as one types, and the pickers beside them."""

from functools import partial
from pathlib import Path
from typing import Literal

from PySide6.QtCore import QStringListModel, Qt, QTimer, Signal
from PySide6.QtGui import QGuiApplication, QIcon, QKeyEvent, QKeySequence, QPixmap
from PySide6.QtWidgets import QCompleter, QLineEdit, QWidget

from ranet.gui.controllers.examples import Examples
from ranet.gui.controllers.main import Controller
from ranet.gui.images import to_image
from ranet.gui.pane import Pane
from ranet.gui.state import Topic
from ranet.gui.views.banners import describe_downloads
from ranet.gui.views.widgets import (
    STRETCH,
    button,
    confirm,
    label,
    lay_out,
    offer,
    picker,
    row,
    switch,
)
from ranet.home import absolute
from ranet.search.request import Example, Only
from ranet_resources import SAMPLE_QUERIES, SAMPLE_VIDEO

TYPING_PAUSE_MILLISECONDS = 200
FILTERS: dict[Only, str] = {
    None: "Picture and speech",
    "picture": "Picture only",
    "speech": "Speech only",
}


class _QueryBox(QLineEdit):
    """A picture pasted into it is searched for."""

    def __init__(self, examples: Examples) -> None:
        super().__init__(clearButtonEnabled=True)
        self._examples = examples

    def keyPressEvent(self, event: QKeyEvent) -> None:
        is_paste = event.matches(QKeySequence.StandardKey.Paste)
        data = QGuiApplication.clipboard().mimeData() if is_paste else None
        # Office programs copy text with a picture of it.
        is_text = data and data.hasText() and not data.hasUrls()
        if not data or is_text or not self._examples.take(data):
            super().keyPressEvent(event)


class PaneControls(QWidget):
    """One pane's query and model."""

    def __init__(self, controller: Controller, pane: Pane, bar: "QueryBar") -> None:
        super().__init__()
        self._controller, self._pane, self._bar = controller, pane, bar
        self.tag = label(style="heading")
        self.box = _QueryBox(controller.examples)
        self._example: object = None
        self._thumbnail = self.box.addAction(QIcon(), QLineEdit.ActionPosition.LeadingPosition)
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
        controller.state.watch(self._draw_example, Topic.RESULT)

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
        if not (self.box.text() or self._pause.isActive() or self._pane.example):
            self.box.setText(self._pane.query)

    def _draw_example(self) -> None:
        example = self._pane.example
        if example and example is not self._example:
            self.box.clear()
            self._pause.stop()
            if isinstance(example, Example):
                self._thumbnail.setIcon(QPixmap.fromImage(to_image(example.picture)))
        self._example = example
        self._thumbnail.setVisible(isinstance(example, Example))
        self.box.setPlaceholderText(f"More {self._pane.query}" if example else "Describe a moment…")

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
        if self._pause.isActive() or not (pane.result or pane.searching or pane.example):
            self._search()
        if pane.query and not pane.example:
            settings.remember("queries", pane.query)
            self._history.setStringList(settings.history("queries"))
        self._controller.show_tab("results")
        self._bar.submitted.emit()


class QueryBar(QWidget):
    submitted = Signal()
    manage_models = Signal()

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller, self._state = controller, controller.state
        state, searches = controller.state, controller.searches
        self.main, self.second = (
            PaneControls(controller, p, self) for p in (state.main, state.second)
        )
        self._scopes: dict[Literal["video", "library"] | Path, str] = {}
        self.scope = picker("Where to search", 13, lambda i: searches.set_scope([*self._scopes][i]))
        self.only = picker("What to search", 14, lambda i: searches.set_only([*FILTERS][i]))
        self.only.addItems([*FILTERS.values()])
        self.like = button("More like…", lambda: None, "small")
        tip = "Turn speech into text, for videos that have no subtitles"
        self.transcribe = switch("Transcribe", self._switch_speech, tip)
        self.annotated = picker("Annotated queries", 16, self._pick_annotation)
        self.annotated.setPlaceholderText("Annotated queries")
        tip = "Two queries or two models, side by side"
        self._compare = switch("Compare", controller.searches.toggle_comparing, tip)
        chips = [button(query, partial(self.main.ask, query), "chip") for query in SAMPLE_QUERIES]
        self._suggestions = row(label("Try:", "faint"), *chips, STRETCH)
        options = (self.scope, self.only, self.like, self.transcribe, self._compare, self.annotated)
        boxes = row((self.main, 1), (self.second, 1))
        lay_out(self, boxes, row(*options, STRETCH), self._suggestions, spacing=6)
        state.watch(self._draw, Topic.VIDEO, Topic.MODELS)
        state.watch(self._draw_scopes, Topic.VIDEO, Topic.LIBRARY, Topic.MODELS)

    def focus(self) -> None:
        self.main.box.setFocus()
        self.main.box.selectAll()

    def _switch_speech(self) -> None:
        stock, is_on = self._state.inventory, not self._state.hears_speech
        if stock and is_on and not stock.weights["whisper"].installed:
            needed = describe_downloads([stock.weights["whisper"]], "")
            is_on = confirm(self, f"Transcribing needs a download: {needed}. Download it now?")
        self._controller.set_transcribing(bool(stock and is_on))

    def _draw_scopes(self) -> None:
        state = self._state
        self.transcribe.setChecked(state.hears_speech)
        here = [state.video.parent] if state.video else []
        chosen = [state.scope] if isinstance(state.scope, Path) else []
        folders = [*here, *state.listing.folders, *chosen]
        scopes: dict[Literal["video", "library"] | Path, str] = {"video": "This video"}
        scopes["library"] = "Everything"
        scopes |= {folder: f"Folder: {folder.name or folder}" for folder in folders}
        if scopes != self._scopes:  # Or else an open list would close.
            self._scopes = scopes
            offer(self.scope, [*scopes.values()], 0)
        self.scope.setCurrentIndex([*scopes].index(state.scope))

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
        self.annotated.setVisible(bool(state.annotations))
        offer(self.annotated, self._sentences(), -1)
