"""The query box, which searches as one types."""

from functools import partial

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from ranet.gui.controller import Controller
from ranet.gui.state import Topic
from ranet.gui.views.widgets import STRETCH, button, label, lay_out, row
from ranet.scan import absolute
from ranet_resources import SAMPLE_QUERIES, SAMPLE_VIDEO

TYPING_PAUSE_MILLISECONDS = 250


class QueryBar(QWidget):
    submitted = Signal()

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
        self.videos = QComboBox(minimumContentsLength=24)
        self.videos.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.videos.setAccessibleName("Video")
        self.videos.activated.connect(lambda i: controller.show(controller.state.playlist[i]))
        self.suggestions = [button(q, partial(self._suggest, q), "chip") for q in SAMPLE_QUERIES]
        self._suggestion_row = row(label("Try:", "faint"), *self.suggestions, STRETCH)
        lay_out(self, row((self.box, 1), self.videos), self._suggestion_row)
        controller.state.watch(self._draw, Topic.VIDEO)

    def focus(self) -> None:
        self.box.setFocus()
        self.box.selectAll()

    def _draw(self) -> None:
        state = self._controller.state
        self._suggestion_row.setVisible(state.video == absolute(SAMPLE_VIDEO))
        self.videos.setVisible(len(state.playlist) > 1)
        self.videos.clear()
        self.videos.addItems([video.name for video in state.playlist])
        if state.video in state.playlist:
            self.videos.setCurrentIndex(state.playlist.index(state.video))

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
