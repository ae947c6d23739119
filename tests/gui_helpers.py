"""Driving the window in tests."""

from PySide6.QtCore import Qt

PATIENCE = 180_000
LEFT = Qt.MouseButton.LeftButton


def search(qtbot, window, query):
    state = window.state
    window.query_bar.focus()
    qtbot.keyClicks(window.query_bar.box, query)
    qtbot.keyClick(window.query_bar.box, Qt.Key.Key_Return)
    qtbot.waitUntil(
        lambda: bool(state.problem or (state.indexed and state.result and not state.searching)),
        timeout=PATIENCE,
    )
    assert not state.problem
