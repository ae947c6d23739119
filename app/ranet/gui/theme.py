"""Colours, and the style sheet made from them."""

from dataclasses import dataclass

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QGuiApplication, QPalette

from ranet_resources import CHEVRON


@dataclass(frozen=True, slots=True)
class Theme:
    window: str
    panel: str
    line: str
    text: str
    faint: str
    accent: str
    on_accent: str
    selected: str
    second: str
    truth: str
    speech: str
    playhead: str
    warning: str


DARK = Theme(
    window="#17191f",
    panel="#20232b",
    line="#363a46",
    text="#e8eaf0",
    faint="#9aa1b2",
    accent="#3fc1a5",
    on_accent="#10201c",
    selected="#ffb454",
    second="#8fa8ff",
    truth="#f78fd8",
    speech="#c7d96b",
    playhead="#ff5d6c",
    warning="#4a3520",
)
LIGHT = Theme(
    window="#f1f2f5",
    panel="#ffffff",
    line="#d3d6de",
    text="#1c1f27",
    faint="#5f6675",
    accent="#0b7f6b",
    on_accent="#ffffff",
    selected="#c25e00",
    second="#3d56c9",
    truth="#b5238a",
    speech="#6b7a00",
    playhead="#d92b3e",
    warning="#ffe9c7",
)


THEMES = {"light": LIGHT, "dark": DARK}


def current() -> Theme:
    """Follow the user's choice, else the system, and be dark where that does not say."""
    application = QGuiApplication.instance()
    is_light = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Light
    chosen = application.property("theme") if application else None
    return THEMES.get(chosen or "", LIGHT if is_light else DARK)


def choose(name: str) -> None:
    """Take "light", "dark", or anything else for the system's."""
    if application := QGuiApplication.instance():
        application.setProperty("theme", name)


def translucent(colour: str, alpha: float) -> QColor:
    result = QColor(colour)
    result.setAlphaF(alpha)
    return result


def palette(theme: Theme) -> QPalette:
    role = QPalette.ColorRole
    colours = QPalette(QColor(theme.panel), QColor(theme.window))
    for roles, colour in (
        ((role.WindowText, role.Text, role.ButtonText, role.ToolTipText), theme.text),
        ((role.Base, role.AlternateBase, role.ToolTipBase), theme.panel),
        ((role.Highlight, role.Accent, role.Link), theme.accent),
        ((role.HighlightedText,), theme.on_accent),
        ((role.PlaceholderText,), theme.faint),
    ):
        for each in roles:
            colours.setColor(each, QColor(colour))
    return colours


def style_sheet(theme: Theme) -> str:
    return f"""
        #panel {{ background: {theme.panel}; border-radius: 8px; }}
        #banner {{ background: {theme.panel}; border-radius: 8px; }}
        #problem {{ background: {theme.warning}; border-radius: 8px; }}
        #title {{ font-size: 20pt; font-weight: 600; }}
        #heading {{ font-weight: 600; }}
        #faint {{ color: {theme.faint}; }}
        #query {{
            font-size: 13pt; padding: 7px 10px; background: {theme.panel};
            border: 1px solid {theme.line}; border-radius: 8px;
        }}
        #query:focus {{ border-color: {theme.accent}; }}
        QPushButton {{
            padding: 6px 14px; background: {theme.panel};
            border: 1px solid {theme.line}; border-radius: 6px;
        }}
        QPushButton:hover, QPushButton:focus {{ border-color: {theme.accent}; }}
        QPushButton:checked {{ background: {theme.line}; border-color: {theme.accent}; }}
        #small {{ padding: 4px 8px; }}
        QComboBox {{
            padding: 4px 8px; background: {theme.panel};
            border: 1px solid {theme.line}; border-radius: 6px;
        }}
        QComboBox:hover, QComboBox:focus {{ border-color: {theme.accent}; }}
        QComboBox::drop-down {{ border: 0; width: 18px; }}
        QComboBox::down-arrow {{ image: url("{CHEVRON.as_posix()}"); width: 10px; }}
        QTabBar::tab {{ border: 0; background: transparent; padding: 2px 10px 5px;
            color: {theme.faint}; font-weight: 600; }}
        QTabBar::tab:selected {{ color: {theme.text}; border-bottom: 2px solid {theme.accent}; }}
        QPushButton:disabled {{ color: {theme.faint}; }}
        #primary {{ background: {theme.accent}; color: {theme.on_accent}; font-weight: 600; }}
        #primary:disabled {{ background: {theme.line}; color: {theme.faint}; }}
        #chip {{ padding: 3px 10px; border-radius: 10px; }}
        QProgressBar {{ background: {theme.line}; border: 0; border-radius: 3px; max-height: 6px; }}
        QProgressBar::chunk {{ background: {theme.accent}; border-radius: 3px; }}
        QListWidget, Transcript, QTableView, QGraphicsView {{ border: 0; background: transparent; }}
        QScrollBar {{ background: transparent; width: 8px; height: 8px; }}
        QScrollBar::handle {{ background: {theme.line}; border-radius: 4px; }}
        QScrollBar::handle:vertical {{ min-height: 24px; }}
        QScrollBar::handle:horizontal {{ min-width: 24px; }}
        QScrollBar::add-line, QScrollBar::sub-line {{ height: 0; width: 0; }}
        QScrollBar::add-page, QScrollBar::sub-page {{ background: transparent; }}
        QScrollBar::handle:disabled {{ background: transparent; }}
        QRadioButton::indicator {{ border: 2px solid {theme.faint}; border-radius: 8px; }}
        QRadioButton::indicator:checked {{ background: {theme.accent}; }}
        Transcript::item:selected, QTableView::item:selected {{
            background: {theme.line}; color: {theme.text};
        }}
        QPushButton::menu-indicator {{ width: 0; }}
        QTreeWidget::item {{ padding: 3px 0; }}
        QSplitter::handle {{ background: transparent; }}
    """
