"""Asking the user for files, and the shortcut sheet."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QDialog, QFileDialog, QWidget

from ranet.export.figure import SUFFIXES
from ranet.export.formats import FORMATS
from ranet.gui.controllers.examples import IMAGE_SUFFIXES
from ranet.gui.controllers.main import Controller
from ranet.gui.views.widgets import STRETCH, column, label, lay_out, row
from ranet_core.suffixes import VIDEO_SUFFIXES

SHEET_ROWS = 21
NAME_LETTERS = 50
"""Of a video's name, in one that is suggested for an export."""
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
    elif path := ask_where(parent, controller, "score map", SUFFIXES):
        controller.exporter.save_map(path)


def ask_to_save_frame(parent: QWidget, controller: Controller) -> None:
    if not (video := controller.state.video):
        controller.state.announce("Open a video first.")
        return
    controller.player.pause()
    name = f"{video.stem[:NAME_LETTERS]} {controller.state.playhead_seconds:.2f}s"
    if path := ask_where(parent, controller, name, FORMATS["still"].suffixes):
        controller.exporter.save_frame(path)


def ask_where(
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
