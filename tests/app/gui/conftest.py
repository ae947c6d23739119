import pytest

from gui_helpers import search
from ranet.gui.window import MainWindow
from ranet_resources import SAMPLE_VIDEO


@pytest.fixture
def open_window(qtbot):
    """Start the real window. Call it once the environment is as the test needs it."""

    def start():
        window = MainWindow()
        qtbot.addWidget(window)
        with qtbot.waitExposed(window):
            window.show()
        window.activateWindow()
        return window

    return start


@pytest.fixture
def searched(qtbot, sample_home, open_window):
    """The window on the sample, with the cat found."""
    window = open_window()
    window.controller.open([SAMPLE_VIDEO])
    qtbot.waitUntil(lambda: window.state.video is not None)
    search(qtbot, window, "a sleepy cat")
    qtbot.waitUntil(window.isActiveWindow)
    qtbot.wait(50)
    return window
