"""Starting Qt and the window."""

import signal
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from ranet.gui.window import MainWindow
from ranet.home import Home, start_logging
from ranet_resources import ICON


def run_application(paths: Sequence[Path]) -> int:
    start_logging(Home.locate(), "window")
    for number in signal.valid_signals():  # Qt's loop would keep Python's handlers from running.
        if callable(signal.getsignal(number)):
            signal.signal(number, signal.SIG_DFL)
    application = QApplication(["ranet"])
    application.setApplicationName("RaNet Search")
    application.setWindowIcon(QIcon(str(ICON)))
    application.setStyle("Fusion")
    window = MainWindow()
    window.show()
    window.controller.open(paths)
    return application.exec()
