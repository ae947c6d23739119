"""Asking the user for files and for how to export, and the shortcut sheet."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from PySide6.QtGui import QKeySequence, QShowEvent
from PySide6.QtWidgets import QDialog, QDoubleSpinBox, QFileDialog, QFormLayout, QFrame, QWidget

from ranet.export.figure import SUFFIXES
from ranet.export.formats import FORMATS
from ranet.gui.controllers.examples import IMAGE_SUFFIXES
from ranet.gui.controllers.main import Controller
from ranet.gui.views.widgets import STRETCH, button, column, label, lay_out, offer, picker, row
from ranet.results import Moment
from ranet_core.suffixes import VIDEO_SUFFIXES

SHEET_ROWS = 21
VIDEOS = f"Videos ({' '.join(f'*{suffix}' for suffix in sorted(VIDEO_SUFFIXES))});;All files (*)"


def _folder(controller: Controller) -> str:
    return str(controller.state.video.parent) if controller.state.video else ""


def ask_for_videos(parent: QWidget, controller: Controller) -> None:
    names, _ = QFileDialog.getOpenFileNames(parent, "Open videos", _folder(controller), VIDEOS)
    controller.open([Path(name) for name in names])


def ask_to_relink(parent: QWidget, controller: Controller) -> None:
    """Ask where the selected kept moment's video now is."""
    if (key := controller.state.kept_key) in controller.state.kept:
        old = controller.state.kept[key].video
        if file := QFileDialog.getOpenFileName(
            parent, f"Where is {old.name}?", str(old.parent), VIDEOS
        )[0]:
            controller.relink(key, Path(file))


def ask_for_folder(parent: QWidget, controller: Controller) -> None:
    if folder := QFileDialog.getExistingDirectory(parent, "Add a folder", _folder(controller)):
        controller.add_folder(Path(folder))


def ask_for_picture(parent: QWidget, controller: Controller) -> None:
    kinds = f"Pictures ({' '.join(f'*{suffix}' for suffix in IMAGE_SUFFIXES)});;All files (*)"
    if file := QFileDialog.getOpenFileName(parent, "A picture to look for", "", kinds)[0]:
        controller.examples.like_file(Path(file))


def ask_for_features(parent: QWidget, controller: Controller) -> None:
    kinds = "Features (*.npy *.hdf5 *.h5);;All files (*)"
    if file := QFileDialog.getOpenFileName(parent, "This video's features", "", kinds)[0]:
        controller.use_features(Path(file))


def ask_for_annotations(parent: QWidget, controller: Controller) -> None:
    kinds = "Annotations (*.csv *.tsv *.jsonl *.json *.txt)"
    if not controller.state.video:
        controller.state.announce("Open a video first.")
    elif file := QFileDialog.getOpenFileName(parent, "Annotations", _folder(controller), kinds)[0]:
        controller.load_annotations(Path(file))


def ask_to_save_map(parent: QWidget, controller: Controller) -> None:
    if not controller.state.main.score_map:
        controller.state.announce("Search first: there is no score map yet.")
    elif path := _ask_where(parent, controller, "score map", SUFFIXES):
        controller.exporter.save_map(path)


def _ask_where(
    parent: QWidget, controller: Controller, name: str, suffixes: Sequence[str]
) -> Path | None:
    folder = controller.settings.text("export folder") or str(Path.home())
    dialog = QFileDialog(parent, "Save as", folder)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)  # The export itself asks.
    dialog.setNameFilters([f"*{suffix}" for suffix in suffixes])
    dialog.setDefaultSuffix(suffixes[0])
    dialog.filterSelected.connect(lambda pattern: dialog.setDefaultSuffix(pattern[1:]))
    dialog.selectFile(name + suffixes[0])
    if not dialog.exec():
        return None
    path = Path(dialog.selectedFiles()[0])
    controller.settings.put(**{"export folder": str(path.parent)})
    return path


class ExportDialog(QDialog):
    def __init__(self, controller: Controller, parent: QWidget) -> None:
        super().__init__(parent)
        self._controller = controller
        self._choices: dict[str, Sequence[Moment]] = {}
        self.setWindowTitle("Export moments")
        self.what = picker("What to export", 30, lambda _: None)
        self.format = picker("Format", 30, lambda _: None)
        self.format.addItems([f"{each.title} ({each.suffix})" for each in FORMATS.values()])
        self.handles = QDoubleSpinBox(
            suffix=" s at each end", decimals=1, maximum=600, singleStep=0.5
        )
        self.handles.setAccessibleName("Handles")
        self._go = button("Export…", self._ask, "primary")
        self._go.setDefault(True)
        form = QFrame()
        fields = QFormLayout(form)
        for title, field in (
            ("&What", self.what),
            ("&Format", self.format),
            ("&Handles", self.handles),
        ):
            fields.addRow(title, field)
        lay_out(self, form, row(STRETCH, button("Cancel", self.reject), self._go), margin=12)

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
        self._go.setEnabled(bool(self._choices))

    def export_to(self, path: Path) -> None:
        moments, name = self._choices[self.what.currentText()], self._format_name()
        self._controller.exporter.export(moments, path, name, self.handles.value())
        self.accept()

    def _format_name(self) -> str:
        return list(FORMATS)[self.format.currentIndex()]

    def _ask(self) -> None:
        name = f"{self._choices[self.what.currentText()][0].video.stem} moments"
        if path := _ask_where(self, self._controller, name, [FORMATS[self._format_name()].suffix]):
            self.export_to(path)


class ShortcutSheet(QDialog):
    def __init__(self, sections: Mapping[str, Sequence[tuple[str, str]]], parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Keyboard shortcuts")
        columns: list[list[QWidget]] = [[]]
        for title, actions in sections.items():
            if len(columns[-1]) + len(actions) > SHEET_ROWS:
                columns.append([])
            columns[-1].append(label(title.replace("&", ""), "heading"))
            for text, keys in actions:
                native = QKeySequence.SequenceFormat.NativeText
                shown = " or ".join(QKeySequence(key).toString(native) for key in keys.split())
                columns[-1].append(row(label(text.rstrip("…")), STRETCH, label(shown, "faint")))
        lay_out(
            self,
            *(column(*lines, STRETCH) for lines in columns),
            across=True,
            margin=18,
            spacing=36,
        )
