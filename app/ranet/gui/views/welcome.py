"""The empty window."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon

from ranet.gui.controllers.main import Controller
from ranet.gui.state import Topic
from ranet.gui.views.dialogs import ask_for_folder, ask_for_videos
from ranet.gui.views.widgets import STRETCH, Panel, button, label, row
from ranet_resources import ICON, SAMPLE_VIDEO


class Welcome(Panel):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        icon = label()
        icon.setPixmap(QIcon(str(ICON)).pixmap(80, 80))
        title = label("Find a moment by describing it", "title")
        steps = label(
            "Drop a video here, then type what happens, such as “the dog jumps into the pool”."
        )
        privacy = label("Your videos and searches never leave this computer.", "faint")
        for line in (icon, title, steps, privacy):
            line.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.sample = button("Try the sample", lambda: controller.open([SAMPLE_VIDEO]))
        choices = [
            button("Open a video…", partial(ask_for_videos, self, controller), "primary"),
            button("Add a folder…", partial(ask_for_folder, self, controller)),
            self.sample,
        ]
        if count := len(controller.state.kept):
            choices.append(button(f"Kept moments ({count})", partial(controller.show_tab, "kept")))
        self.library = button("", partial(controller.show_tab, "library"))
        choices.append(self.library)
        recent = [
            button(path.name[:36].replace("&", "&&"), partial(controller.open, [path]), "chip")
            for path in map(Path, controller.settings.history("recent")[:4])
        ]
        again = row(
            STRETCH, label("Recent:" if recent else "", "faint"), *recent, STRETCH, margin=12
        )
        self.fill(
            STRETCH,
            icon,
            title,
            steps,
            row(STRETCH, *choices, STRETCH, margin=12),
            privacy,
            again,
            STRETCH,
        )
        self._state = controller.state
        self._state.watch(self._draw, Topic.LIBRARY)

    def _draw(self) -> None:
        count = len(self._state.listing.videos)
        self.library.setText(f"Search the library ({count:,})")
        self.library.setHidden(not count)
