"""The empty window."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon

from ranet.gui.controller import Controller
from ranet.gui.views.widgets import STRETCH, Panel, button, label, row
from ranet_resources import ICON, SAMPLE_VIDEO


class Welcome(Panel):
    def __init__(self, controller: Controller, ask_for_videos: Callable[[], None]) -> None:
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
        choose = button("Open a video…", ask_for_videos, "primary")
        buttons = row(STRETCH, choose, self.sample, STRETCH, margin=12)
        self.fill(STRETCH, icon, title, steps, buttons, privacy, STRETCH)
