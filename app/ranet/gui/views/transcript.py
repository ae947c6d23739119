"""What is said in the open video. It follows playback, and a click seeks."""

from bisect import bisect_right
from collections.abc import Sequence

from PySide6.QtCore import QModelIndex, QStringListModel, Qt
from PySide6.QtWidgets import QListView

from feature_extractors.speech import Line
from ranet.gui.controllers.main import Controller
from ranet.gui.state import Topic
from ranet.timecode import format_time


class Transcript(QListView):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._player, self._state = controller.player, controller.state
        self._lines: Sequence[Line] = ()
        self._rows = QStringListModel(self)
        self.setModel(self._rows)
        self.setAccessibleName("Transcript")
        self.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setLayoutMode(QListView.LayoutMode.Batched)
        self.setWordWrap(True)
        self.setSpacing(1)
        self.setFixedHeight(112)
        self.clicked.connect(self._seek)
        self._state.watch(self._draw, Topic.SPEECH)
        self._state.watch(self._follow, Topic.PLAYBACK)

    def _seek(self, index: QModelIndex) -> None:
        self._player.seek(self._lines[index.row()].start_seconds)

    def _draw(self) -> None:
        if self._lines != self._state.transcript:
            self._lines = lines = self._state.transcript
            self._rows.setStringList(
                [f"{format_time(n.start_seconds, 0)}   {n.text}" for n in lines]
            )
            self._follow()
        self.setHidden(not (self._lines and self._state.showing_transcript))

    def _follow(self) -> None:
        now = self._state.playhead_seconds + 0.001
        index = self._rows.index(bisect_right(self._lines, now, key=lambda n: n.start_seconds) - 1)
        if index != self.currentIndex():
            self.setCurrentIndex(index)
            self.scrollTo(index, QListView.ScrollHint.PositionAtCenter)
