"""The left panel: results or kept moments, and what can be done with the selected one."""

from collections.abc import Callable
from functools import partial
from typing import Final

from PySide6.QtWidgets import QLineEdit, QTabBar

from ranet.gui.controllers.main import Controller
from ranet.gui.pane import Pane
from ranet.gui.state import Topic, ViewerState
from ranet.gui.views.dialogs import ask_to_relink
from ranet.gui.views.library_panel import LibraryPanel
from ranet.gui.views.moment_list import MomentList
from ranet.gui.views.widgets import Panel, button, column, label, row
from ranet.results import Moment

TABS: Final = ("results", "kept", "library")


class ResultsPanel(Panel):
    def __init__(self, controller: Controller, on_export: Callable[[], None]) -> None:
        super().__init__()
        self._controller, self._state = controller, controller.state
        self._tabs = QTabBar(drawBase=False, expanding=False)
        self._tabs.setAccessibleName("Lists")
        self._tabs.addTab("Results")
        self._tabs.addTab("Kept")
        self._tabs.addTab("Library")
        self._tabs.currentChanged.connect(lambda index: controller.show_tab(TABS[index]))
        self.library = LibraryPanel(controller)
        self.hint = label(style="faint", wrap=True)
        self.list = MomentList(controller)
        self.note = QLineEdit(placeholderText="A note on this moment")
        self.note.setAccessibleName("Note")
        self.note.setAcceptDrops(False)
        self.note.editingFinished.connect(self._save_note)
        self.note.returnPressed.connect(self.focus)
        self.keep = button("Keep", self._keep_or_remove, "small")
        self._export = button("Export…", on_export, "small")
        self.missing = label(wrap=True)
        self.locate = button("Locate…", partial(ask_to_relink, self, controller), "small")
        self._note_key: int | None = None
        """The kept moment that the note box shows."""
        self.setMinimumWidth(280)
        self._moments = column(
            self.hint,
            (self.list, 1),
            self.missing,
            self.note,
            row(self.locate, self.keep, self._export),
        )
        self.fill(self._tabs, (self._moments, 1), (self.library, 1))
        self._state.watch(self._draw, Topic.RESULT, Topic.STATUS, Topic.KEPT, Topic.SELECTION)

    def focus(self) -> None:
        self._save_note()
        self.list.setFocus()

    def write_note(self) -> None:
        self._controller.editor.keep()
        self.note.setFocus()

    def _save_note(self) -> None:
        """A note goes to the moment that it was typed for, whichever is selected by now."""
        if self.note.isModified():
            self.note.setModified(False)
            self._controller.editor.set_note(self._note_key, self.note.text())

    def _keep_or_remove(self) -> None:
        if self._state.kept_key in self._state.kept:
            self._controller.editor.discard(self._state.kept_key)
        else:
            self._controller.editor.keep()

    def _draw(self) -> None:
        state = self._state
        if state.kept_key != self._note_key:
            self._save_note()
        self._tabs.setCurrentIndex(TABS.index(state.tab))
        self._moments.setHidden(state.tab == "library")
        self.library.setHidden(state.tab != "library")
        self._tabs.setTabText(1, f"Kept ({len(state.kept)})" if state.kept else "Kept")
        empty = "" if state.kept else "Select a moment and press S to keep it here."
        self.hint.setText(empty if state.showing_kept else describe_status(state, state.main))
        self.hint.setVisible(bool(self.hint.text()))
        is_kept = state.kept_key in state.kept
        self.keep.setText("Remove" if is_kept else "Keep")
        self.keep.setEnabled(is_kept or state.selection is not None)
        self._export.setEnabled(bool(state.selection or state.listed))
        self.note.setVisible(is_kept)
        kept = state.kept_moment
        if state.kept_key != self._note_key or not self.note.hasFocus():
            self._note_key = state.kept_key
            self.note.setText(kept.note if kept else "")
        self.missing.setText(_describe_missing(kept) if kept else "")
        for widget in (self.missing, self.locate):
            widget.setVisible(bool(kept and kept.missing))


def _describe_missing(moment: Moment) -> str:
    if moment.offline:
        return f"{moment.video.name} is offline. Plug in its drive, or locate a copy."
    return f"The footage of {moment.video.name} has moved or changed. Locate it, or add its folder."


def describe_status(state: ViewerState, pane: Pane) -> str:
    if pane.result is not None:
        is_weak = pane.result.moments and not pane.result.found
        verdict = ["No clear match. These are the closest moments."] if is_weak else []
        return "\n".join([*verdict, *pane.result.notes])
    if not pane.query:
        return "Type what you are looking for. Put words that someone says in quotes."
    if state.missing_for(pane):
        return "Searching starts once the model is downloaded."
    if state.needs_features(pane):
        return "Searching starts once this video has features."
    if pane.searching:
        return "Searching…"
    if state.scope != "video":
        return "Nothing here is indexed yet."
    return "" if pane.indexed else "Results appear once the first part of the video is indexed."
