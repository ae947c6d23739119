"""Asking what to export, and how."""

from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDoubleSpinBox,
    QFormLayout,
    QFrame,
    QLayout,
    QWidget,
)

from ranet.export import foresee
from ranet.export.formats import FORMATS
from ranet.export.sequence import RATES, Size, format_rate, parse_size
from ranet.gui.controllers.main import Controller
from ranet.gui.views.dialogs import NAME_LETTERS, ask_where
from ranet.gui.views.widgets import STRETCH, button, label, lay_out, offer, picker, row
from ranet.results import Moment
from ranet_core import RanetError

AS_FIRST = "As the first video"
SIZES = ("1280x720", "1920x1080", "3840x2160", "1080x1920", "1080x1080")


class ExportDialog(QDialog):
    """The choices of an export. One that is bound to be refused says why, and cannot be started."""

    def __init__(self, controller: Controller, parent: QWidget) -> None:
        super().__init__(parent)
        self._controller = controller
        self._choices: dict[str, Sequence[Moment]] = {}
        self.setWindowTitle("Export moments")
        self.what, self.format, self.frame_size, self.rate = (
            picker(name, 30, lambda _: None)
            for name in ("What to export", "Format", "Size of the sequence", "Frame rate")
        )
        self.format.addItems([f"{each.title} ({each.suffix})" for each in FORMATS.values()])
        self.frame_size.addItems([AS_FIRST, *SIZES])
        self.frame_size.setEditable(True)
        self.frame_size.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.rate.addItems([AS_FIRST, *map(format_rate, RATES)])
        self.handles = QDoubleSpinBox(
            suffix=" s at each end", decimals=1, maximum=600, singleStep=0.5
        )
        self.handles.setAccessibleName("Handles")
        self.problem = label(wrap=True)
        self.go = button("Export…", self._ask, "primary")
        self.go.setDefault(True)
        self._fields = QFormLayout(form := QFrame())
        for title, field in (
            ("&What", self.what),
            ("&Format", self.format),
            ("&Handles", self.handles),
            ("&Size", self.frame_size),
            ("Frame &rate", self.rate),
        ):
            self._fields.addRow(title, field)
        self._fields.addRow(self.problem)
        lay_out(self, form, row(STRETCH, button("Cancel", self.reject), self.go), margin=12)
        if layout := self.layout():  # So that it shrinks again when fields are hidden.
            layout.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)
        for box in (self.what, self.format, self.frame_size, self.rate):
            box.currentTextChanged.connect(self._review)
        self.handles.valueChanged.connect(self._review)

    def showEvent(self, event: QShowEvent) -> None:
        state = self._controller.state
        trimmed = {state.untrimmed: state.selection}
        results = [trimmed.get(moment) or moment for moment in state.main.moments]
        choices = {
            "The selected moment": [state.selection] if state.selection else [],
            f"All results ({len(results)})": results,
            f"All kept moments ({len(state.kept)})": list(state.kept.values()),
        }
        if len(found := [m for m in state.kept.values() if not m.missing]) < len(state.kept):
            choices[f"Kept moments that are not missing ({len(found)})"] = found
        self._choices = {title: moments for title, moments in choices.items() if moments}
        chosen = len(self._choices) - 1 if state.showing_kept and state.kept else 0
        offer(self.what, list(self._choices) or ["Nothing yet: search first"], chosen)

    def export_to(self, path: Path) -> None:
        how = self._format_name, self.handles.value(), *self._sequence()
        self._controller.exporter.export(self._moments, path, *how)
        self.accept()

    @property
    def _moments(self) -> Sequence[Moment]:
        return self._choices.get(self.what.currentText(), ())

    @property
    def _format_name(self) -> str:
        return list(FORMATS)[self.format.currentIndex()]

    def _sequence(self) -> tuple[Size | None, Fraction | None]:
        kind, text = FORMATS[self._format_name], self.frame_size.currentText().strip()
        size = parse_size(text) if kind.has_size and text not in {"", AS_FIRST} else None
        return size, (None, *RATES)[self.rate.currentIndex()] if kind.has_rate else None

    def _review(self) -> None:
        kind, problem = FORMATS[self._format_name], ""
        try:
            rate = self._sequence()[1]
            if self._moments:
                foresee(self._moments, self._format_name, self.handles.value(), rate)
        except RanetError as error:
            problem = str(error)
        self.problem.setText(problem)
        self._fields.setRowVisible(self.frame_size, kind.has_size)
        self._fields.setRowVisible(self.rate, kind.has_rate)
        self._fields.setRowVisible(self.problem, bool(problem))
        self.go.setEnabled(bool(self._moments) and not problem)

    def _ask(self) -> None:
        name = f"{self._moments[0].video.stem[:NAME_LETTERS]} moments"
        kind = FORMATS[self._format_name]
        if path := ask_where(self, self._controller, name, kind.suffixes or [kind.suffix]):
            self.export_to(path)
