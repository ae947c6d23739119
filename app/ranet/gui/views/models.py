"""The model manager, and the guided set-up of the paper's models."""

import html
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QDialog,
    QFileDialog,
    QLineEdit,
    QRadioButton,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)
from rich import filesize

from ranet.gui.controllers.main import Controller
from ranet.gui.state import Topic
from ranet.gui.views.banners import Banners, describe_downloads
from ranet.gui.views.widgets import STRETCH, button, confirm, label, lay_out, row, shrinking
from ranet.models.inventory import CHECKPOINTS_URL, DEFAULT_MODEL

CHECKPOINT_FILTER = "Checkpoints (*.pkl *.pt *.pth);;All files (*)"
GUIDED = {
    "charades/i3d-finetune-dynamic+gat": (
        "I3D, trained on Charades: everyday actions indoors",
        "RaNet I3D",
    ),
    "tacos/dynamic+gat": ("C3D, trained on TACoS: cooking before a fixed camera", "RaNet C3D"),
}


class ModelsDialog(QDialog):
    def __init__(self, controller: Controller, parent: QWidget) -> None:
        super().__init__(parent)
        self._models, self._state = controller.models, controller.state
        self.setWindowTitle("Models")
        self.resize(900, 480)
        self.table = QTreeWidget()
        self.table.setAccessibleName("Models and weights")
        self.table.setHeaderLabels(["Name", "State", "Size", "Licence", "Description"])
        self.table.currentItemChanged.connect(self._enable_buttons)
        self.set_up = SetUpDialog(controller, self)
        self.use = button("Use", lambda: self._models.choose(self._chosen()))
        self.download = button("Download", lambda: self._models.install([self._chosen()]))
        self._from_file = button("From a file…", self._install_from_file)
        self.remove = button("Remove", self._remove)
        buttons = row(
            button("Set up I3D or C3D…", self.set_up.open, "primary"),
            button("Import a checkpoint…", self._import),
            *(STRETCH, self.use, self.download, self._from_file, self.remove),
        )
        lay_out(self, (self.table, 1), Banners(controller, for_video=False), buttons, margin=12)
        self._state.watch(self._draw, Topic.MODELS)

    def _chosen(self) -> str:
        item = self.table.currentItem()
        return item.text(0) if item and item.parent() else ""

    def _draw(self) -> None:
        stock, chosen = self._state.inventory, self._chosen() or self._state.main.model
        self.table.clear()
        if stock is None:
            return
        models = []
        for m in stock.models.values():
            needs = ", ".join(weights.name for weights in stock.missing(m))
            ready = "In use" if m.name == self._state.main.model else "Ready"
            state = f"Needs {needs}" if needs else ready
            models.append([m.name, state, filesize.decimal(m.size_bytes), m.licence, m.description])
        weights = [
            [
                w.name,
                "Installed" if w.installed else "",
                filesize.decimal(w.size_bytes),
                w.licence,
                w.title,
            ]
            for w in stock.weights.values()
        ]
        self._add_group("Models", models, chosen)
        self._add_group("Weights that they use", weights, chosen)
        for column in range(4):
            self.table.resizeColumnToContents(column)
            self.table.setColumnWidth(column, self.table.columnWidth(column) + 16)

    def _add_group(self, title: str, rows: Sequence[list[str]], chosen: str) -> None:
        group = QTreeWidgetItem(self.table, [title])
        group.setFirstColumnSpanned(True)
        group.setFlags(Qt.ItemFlag.ItemIsEnabled)
        group.setExpanded(True)
        font = group.font(0)
        font.setBold(True)
        group.setFont(0, font)
        for cells in rows:
            item = QTreeWidgetItem(group, cells)
            if cells[0] == chosen:
                self.table.setCurrentItem(item)

    def _enable_buttons(self) -> None:
        if stock := self._state.inventory:
            model, weights = stock.models.get(self._chosen()), stock.weights.get(self._chosen())
            lacks = bool(stock.missing(model)) if model else bool(weights and not weights.installed)
            self.use.setEnabled(bool(model and model.name != self._state.main.model))
            self.download.setEnabled(lacks)
            self._from_file.setEnabled(bool(weights))
            self.remove.setEnabled(
                model.name != DEFAULT_MODEL if model else bool(weights and not lacks)
            )

    def _install_from_file(self) -> None:
        if file := QFileDialog.getOpenFileName(self, f"The published file of {self._chosen()}")[0]:
            self._models.install([self._chosen()], Path(file))

    def _import(self) -> None:
        if file := QFileDialog.getOpenFileName(self, "Import", "", CHECKPOINT_FILTER)[0]:
            self._models.import_checkpoint(Path(file), Path(file).stem)

    def _remove(self) -> None:
        if confirm(self, f"Delete {self._chosen()} from this computer?"):
            self._models.remove(self._chosen())


class SetUpDialog(QDialog):
    """Takes the authors' checkpoint, downloads the rest, and switches to the new model."""

    def __init__(self, controller: Controller, parent: QWidget) -> None:
        super().__init__(parent)
        self._models, self._state = controller.models, controller.state
        self._file: Path | None = None
        self.setWindowTitle("Set up RaNet with I3D or C3D")
        self.setMinimumWidth(620)
        self.choices = {preset: QRadioButton(text) for preset, (text, _) in GUIDED.items()}
        self._link = label(wrap=True)
        self._link.setTextFormat(Qt.TextFormat.RichText)
        self._link.setOpenExternalLinks(True)
        self._file_name, self.downloads = shrinking(label(style="faint")), label(wrap=True)
        self._name = QLineEdit()
        self._name.setAccessibleName("The model's name")
        self.finish = button("Set up", self._finish, "primary")
        caveat = (
            "These models know only their dataset's words and scenes. Their features are re-made "
            "here, and may differ from the authors'."
        )
        lay_out(
            self,
            *(label("1. Choose a model", "heading"), *self.choices.values()),
            label(caveat, "faint", wrap=True),
            *(label("2. Get the authors' checkpoint", "heading"), self._link),
            row(button("Choose the file…", self._ask_for_file), (self._file_name, 1)),
            *(label("3. Download the rest", "heading"), self.downloads),
            row(label("Name:"), (self._name, 1), button("Cancel", self.reject), self.finish),
            margin=16,
            spacing=10,
        )
        for choice in self.choices.values():
            choice.toggled.connect(self._take_choice)
        next(iter(self.choices.values())).setChecked(True)
        self._state.watch(self._draw, Topic.MODELS)

    def take_file(self, file: Path) -> None:
        self._file = file
        self._draw()

    def _preset(self) -> str:
        return next(preset for preset, choice in self.choices.items() if choice.isChecked())

    def _take_choice(self, checked: bool) -> None:
        if checked:
            self._name.setText(GUIDED[self._preset()][1])
            self._draw()

    def _ask_for_file(self) -> None:
        if file := QFileDialog.getOpenFileName(self, "The checkpoint", "", CHECKPOINT_FILTER)[0]:
            self.take_file(Path(file))

    def _draw(self) -> None:
        if stock := self._state.inventory:
            preset = stock.presets[self._preset()]
            self._link.setText(
                f"Download <b>{html.escape(preset.checkpoint)}</b> through the links on "
                f'<a href="{CHECKPOINTS_URL}">the authors\' page</a>.'
            )
            self.downloads.setText(
                describe_downloads(stock.missing(preset), "\n") or "Nothing is missing."
            )
        self._file_name.setText(self._file.name if self._file else "No file chosen")
        self.finish.setEnabled(self._file is not None)

    def _finish(self) -> None:
        if self._file:
            name = self._name.text().strip()
            self._models.import_checkpoint(self._file, name, self._preset(), and_download=True)
            self.accept()
