"""The query box, which searches as one types."""

from functools import partial

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from ranet.gui.controller import Controller
from ranet.gui.state import Topic
from ranet.gui.views.widgets import STRETCH, button, label, lay_out, offer, picker, row
from ranet.scan import absolute
from ranet_resources import SAMPLE_QUERIES, SAMPLE_VIDEO

TYPING_PAUSE_MILLISECONDS = 250


class QueryBar(QWidget):
    submitted = Signal()
    manage_models = Signal()

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self.box = QLineEdit(placeholderText="Describe a moment…", clearButtonEnabled=True)
        self.box.setObjectName("query")
        self.box.setAccessibleName("Query")
        self.box.setAcceptDrops(False)  # A dropped file opens, here as anywhere.
        self._pause = QTimer(self, singleShot=True, interval=TYPING_PAUSE_MILLISECONDS)
        self._pause.timeout.connect(self._search)
        self.box.textChanged.connect(lambda: self._pause.start())
        self.box.returnPressed.connect(self._submit)
        state = controller.state
        self.videos = picker("Video", 24, lambda index: controller.show(state.playlist[index]))
        self.models = picker("Model", 14, self._pick_model)
        self.suggestions = [button(q, partial(self._suggest, q), "chip") for q in SAMPLE_QUERIES]
        self._suggestion_row = row(label("Try:", "faint"), *self.suggestions, STRETCH)
        lay_out(self, row((self.box, 1), self.videos, self.models), self._suggestion_row)
        controller.state.watch(self._draw, Topic.VIDEO, Topic.MODELS)

    def focus(self) -> None:
        self.box.setFocus()
        self.box.selectAll()

    def _draw(self) -> None:
        state = self._controller.state
        self._suggestion_row.setVisible(state.video == absolute(SAMPLE_VIDEO))
        self.videos.setVisible(len(state.playlist) > 1)
        shown = state.playlist.index(state.video) if state.video in state.playlist else -1
        offer(self.videos, [video.name for video in state.playlist], shown)
        names = self._model_names()
        offer(
            self.models,
            [*(f"Model: {name}" for name in names), "Manage models…"],
            names.index(state.model),
        )

    def _model_names(self) -> list[str]:
        state = self._controller.state
        return list(
            dict.fromkeys([*(state.inventory.models if state.inventory else ()), state.model])
        )

    def _pick_model(self, index: int) -> None:
        names = self._model_names()
        if index == len(names):
            self._draw()
            self.manage_models.emit()
        elif names[index] != self._controller.state.model:
            self._controller.models.choose(names[index])

    def _suggest(self, query: str) -> None:
        self.box.setText(query)
        self._submit()

    def _search(self) -> None:
        self._pause.stop()
        self._controller.search(self.box.text())

    def _submit(self) -> None:
        state = self._controller.state
        if self._pause.isActive() or not (state.result or state.searching):
            self._search()
        self.submitted.emit()
