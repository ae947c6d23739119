"""Short ways to make the plain widgets that every view uses."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFrame,
    QLabel,
    QMessageBox,
    QPushButton,
    QSizePolicy,
    QWidget,
)

Child = QWidget | tuple[QWidget, int] | None
"""A widget, a widget with its share of spare room, or None for spare room itself."""
STRETCH = None


def label(text: str = "", style: str = "", wrap: bool = False) -> QLabel:
    """Make a label that never reads its text as markup, since file names and queries go in it."""
    widget = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    widget.setObjectName(style)
    return widget


def shrinking(widget: QLabel) -> QLabel:
    """Let a label be cut short rather than make the window wider."""
    widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    return widget


def button(text: str, on_click: Callable[[], object], style: str = "") -> QPushButton:
    widget = QPushButton(text)
    widget.setObjectName(style)
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    widget.setAutoDefault(False)
    widget.clicked.connect(lambda: on_click())
    return widget


def switch(text: str, on_click: Callable[[], object], tip: str) -> QPushButton:
    """Make a small button that stays down. The view sets that from the state."""
    widget = button(text, on_click, "small")
    widget.setCheckable(True)
    widget.setToolTip(tip)
    return widget


def confirm(parent: QWidget, question: str) -> bool:
    return _question_box(parent, question).exec() == QMessageBox.StandardButton.Yes


def ask(parent: QWidget, question: str, on_yes: Callable[[], None]) -> None:
    """Like `confirm`, but return at once, for a question that an answer from the worker raises."""
    box = _question_box(parent, question)
    box.setDefaultButton(QMessageBox.StandardButton.No)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.button(QMessageBox.StandardButton.Yes).clicked.connect(lambda: on_yes())
    box.open()


def _question_box(parent: QWidget, question: str) -> QMessageBox:
    answers = QMessageBox.StandardButton
    box = QMessageBox(
        QMessageBox.Icon.Question, "RaNet Search", question, answers.Yes | answers.No, parent
    )
    box.setTextFormat(Qt.TextFormat.PlainText)
    return box


def picker(name: str, letters: int, on_pick: Callable[[int], object]) -> QComboBox:
    widget = QComboBox(minimumContentsLength=letters)
    widget.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    widget.setAccessibleName(name)
    widget.setToolTip(name)
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    widget.activated.connect(on_pick)
    return widget


def offer(widget: QComboBox, items: Sequence[str], chosen_index: int) -> None:
    widget.clear()
    widget.addItems(items)
    widget.setCurrentIndex(chosen_index)


def lay_out(
    parent: QWidget, *children: Child, across: bool = False, margin: int = 0, spacing: int = 8
) -> None:
    direction = QBoxLayout.Direction.LeftToRight if across else QBoxLayout.Direction.TopToBottom
    layout = QBoxLayout(direction, parent)
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(spacing)
    for child in children:
        if child is None:
            layout.addStretch(1)
        elif isinstance(child, tuple):
            layout.addWidget(*child)
        else:
            layout.addWidget(child)


def column(*children: Child, margin: int = 0) -> QFrame:
    frame = QFrame()
    lay_out(frame, *children, margin=margin)
    return frame


def row(*children: Child, margin: int = 0, style: str = "") -> QFrame:
    frame = QFrame()
    frame.setObjectName(style)
    lay_out(frame, *children, across=True, margin=margin)
    return frame


class Panel(QFrame):
    """A rounded card."""

    def fill(self, *children: Child) -> None:
        self.setObjectName("panel")
        lay_out(self, *children, margin=8, spacing=6)


def panel(*children: Child) -> Panel:
    card = Panel()
    card.fill(*children)
    return card
