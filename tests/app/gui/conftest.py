import pytest

from ranet.gui.window import MainWindow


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
