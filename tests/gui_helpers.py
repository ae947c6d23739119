"""Driving the window in tests."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMessageBox

PATIENCE = 180_000
LEFT = Qt.MouseButton.LeftButton


def search(qtbot, window, query):
    state, pane = window.state, window.state.main
    window.query_bar.focus()
    qtbot.keyClicks(window.query_bar.main.box, query)
    qtbot.keyClick(window.query_bar.main.box, Qt.Key.Key_Return)
    qtbot.waitUntil(
        lambda: bool(state.problem or (pane.indexed and pane.result and not pane.searching)),
        timeout=PATIENCE,
    )
    assert not state.problem


def press(window, *keys):
    """Press keys, such as "Ctrl+Z", as the keyboard would deliver them."""
    for key in keys:
        combination = QKeySequence(key)[0]
        QTest.keyClick(window.windowHandle(), combination.key(), combination.keyboardModifiers())


def answer_question(qtbot, window, answer):
    """Wait for a question, click one of its buttons, and return its text."""

    def shown():
        return [box for box in window.findChildren(QMessageBox) if box.isVisible()]

    qtbot.waitUntil(lambda: bool(shown()), timeout=PATIENCE)
    text = shown()[0].text()
    shown()[0].button(answer).click()
    return text
