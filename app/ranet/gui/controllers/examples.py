"""Searching by example: the frame, a part of it, a moment, or a picture from elsewhere."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QMimeData, QObject, QRect
from PySide6.QtGui import QImage

from ranet.gui.background import Background
from ranet.gui.controllers.searches import Searches
from ranet.gui.images import to_picture
from ranet.gui.playback.player import Player
from ranet.gui.state import ViewerState
from ranet.search.request import Example
from ranet.timecode import format_time

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".avif", ".tif", ".tiff", ".bmp")


def dropped_files(data: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]


class Examples(QObject):
    def __init__(
        self, state: ViewerState, searches: Searches, player: Player, parent: QObject
    ) -> None:
        super().__init__(parent)
        self._state, self._searches, self._frame = state, searches, QImage()
        self._reader = Background(self)
        player.picture_changed.connect(self._remember)

    def like_frame(self, part: QRect | None = None) -> None:
        if not self._frame.isNull():
            what = "part of the frame" if part else "the frame"
            title = f"{what} at {format_time(self._state.playhead_seconds)}"
            image = self._frame.copy(part) if part else self._frame
            self._searches.search_like(Example(to_picture(image), title))

    def like_selection(self) -> None:
        if self._state.selection:
            self._searches.search_like(self._state.selection)
        else:
            self._state.announce("Select a moment first.")

    def like_file(self, path: Path) -> None:
        self._reader.run(
            partial(Example.read, path), self._searches.search_like, self._state.complain
        )

    def take(self, data: QMimeData) -> bool:
        """Search for a picture that was dropped or pasted. Return whether there was one."""
        files = dropped_files(data)
        if files and files[0].suffix.lower() in IMAGE_SUFFIXES:
            self.like_file(files[0])
        elif data.hasImage() and not files and not (image := QImage(data.imageData())).isNull():
            self._searches.search_like(Example(to_picture(image)))
        else:
            return False
        return True

    def close(self) -> None:
        self._reader.close()

    def _remember(self, frame: QImage) -> None:
        self._frame = frame
