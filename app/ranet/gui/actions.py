"""The one table from which the menus, the shortcuts and the shortcut sheet are built."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ranet.gui.views import dialogs
from ranet_resources import SAMPLE_VIDEO

if TYPE_CHECKING:
    from ranet.gui.window import MainWindow

Run = Callable[["MainWindow"], object]


@dataclass(frozen=True, slots=True)
class Action:
    text: str
    keys: str
    """Separated by spaces."""
    run: Run


def _skip(seconds: float) -> Run:
    return lambda w: w.player.seek(w.state.playhead_seconds + seconds)


def _slide_map(halves: int) -> Run:
    def run(window: "MainWindow") -> None:
        for pane in window.state.panes:
            if shown := pane.score_map:
                window.state.move_map(
                    pane, shown.end_seconds if halves > 0 else shown.start_seconds
                )

    return run


LIKE_MENU = "More &like"
MENUS: dict[str, tuple[Action, ...]] = {
    "&File": (
        Action("Open videos…", "Ctrl+O", lambda w: dialogs.ask_for_videos(w, w.controller)),
        Action("Add a folder…", "Ctrl+Shift+O", lambda w: dialogs.ask_for_folder(w, w.controller)),
        Action("Open the sample", "", lambda w: w.controller.open([SAMPLE_VIDEO])),
        Action(
            "Load annotations…", "Ctrl+L", lambda w: dialogs.ask_for_annotations(w, w.controller)
        ),
        Action("Export moments…", "Ctrl+E", lambda w: w.export_dialog.open()),
        Action("Save this frame…", "Ctrl+S", lambda w: dialogs.ask_to_save_frame(w, w.controller)),
        Action(
            "Save the score map…",
            "Ctrl+Shift+E",
            lambda w: dialogs.ask_to_save_map(w, w.controller),
        ),
        Action("Quit", "Ctrl+Q", lambda w: w.close()),
    ),
    "&Edit": (
        Action("Undo", "Ctrl+Z", lambda w: w.controller.editor.undo()),
        Action("Redo", "Ctrl+Shift+Z Ctrl+Y", lambda w: w.controller.editor.redo()),
        Action("Start the moment here", "I", lambda w: w.controller.editor.mark("start")),
        Action("End the moment here", "O", lambda w: w.controller.editor.mark("end")),
        Action("Keep the moment", "S", lambda w: w.controller.editor.keep()),
        Action("Write a note", "N", lambda w: w.results.write_note()),
        Action("Remove from kept", "Del", lambda w: w.controller.editor.discard(w.state.kept_key)),
        Action("Copy the time code", "Ctrl+C", lambda w: w.controller.exporter.copy_time_code()),
    ),
    "&Moments": (
        Action("Search", "Ctrl+F /", lambda w: w.query_bar.focus()),
        Action("Leave the box or full screen", "Esc", lambda w: w.escape()),
        Action("Next moment", "Down", lambda w: w.controller.play_neighbour(1)),
        Action("Previous moment", "Up", lambda w: w.controller.play_neighbour(-1)),
        Action("Play the moment", "Return Enter", lambda w: w.enter()),
        Action("Go to its start", "Shift+Left", lambda w: w.controller.go_to_edge("start")),
        Action("Go to its end", "Shift+Right", lambda w: w.controller.go_to_edge("end")),
        Action("Show results", "Ctrl+1", lambda w: w.controller.show_tab("results")),
        Action("Show kept moments", "Ctrl+2", lambda w: w.controller.show_tab("kept")),
        Action("Show the library", "Ctrl+3", lambda w: w.controller.show_tab("library")),
    ),
    LIKE_MENU: (
        Action("This frame", "E", lambda w: w.controller.examples.like_frame()),
        Action(
            "A part of this frame", "Shift+E", lambda w: w.player_panel.screen_view.ask_for_part()
        ),
        Action(
            "The selected moment", "Ctrl+Shift+F", lambda w: w.controller.examples.like_selection()
        ),
        Action("A picture file…", "", lambda w: dialogs.ask_for_picture(w, w.controller)),
        Action("The picture on the clipboard", "Ctrl+V", lambda w: w.paste()),
    ),
    "&Playback": (
        Action("Play or pause", "Space K", lambda w: w.player.toggle()),
        Action("Slower", "J", lambda w: w.player.change_speed(-1)),
        Action("Faster", "L", lambda w: w.player.change_speed(1)),
        Action("Back 1 frame", ",", lambda w: w.player.step(-1)),
        Action("Forward 1 frame", ".", lambda w: w.player.step(1)),
        Action("Back 1 second", "Left", _skip(-1)),
        Action("Forward 1 second", "Right", _skip(1)),
        Action("Back 10 seconds", "Ctrl+Shift+Left", _skip(-10)),
        Action("Forward 10 seconds", "Ctrl+Shift+Right", _skip(10)),
        Action("Loop", "R", lambda w: w.player.toggle_loop()),
        Action("Mute", "M", lambda w: w.player.toggle_mute()),
        Action("Next audio track", "A", lambda w: w.player.choose_sound(w.state.sound_choice + 1)),
    ),
    "&View": (
        Action("Zoom the timeline in", "Ctrl+Up", lambda w: w.timeline.zoom(0.5)),
        Action("Zoom the timeline out", "Ctrl+Down", lambda w: w.timeline.zoom(2)),
        Action("Move the score map earlier", "[", _slide_map(-1)),
        Action("Move the score map later", "]", _slide_map(1)),
        Action("Explain the score", "W", lambda w: w.controller.explanations.toggle()),
        Action(
            "Compare side by side", "Ctrl+D", lambda w: w.controller.searches.toggle_comparing()
        ),
        Action("Show or hide the transcript", "T", lambda w: w.controller.toggle_transcript()),
        Action("Full screen", "F", lambda w: w.toggle_full_screen()),
        Action("Light theme", "", lambda w: w.use_theme("light")),
        Action("Dark theme", "", lambda w: w.use_theme("dark")),
        Action("The system's theme", "", lambda w: w.use_theme("")),
    ),
    "Mo&dels": (
        Action("Manage models…", "Ctrl+Shift+M", lambda w: w.models_dialog.show()),
        Action("Set up I3D or C3D…", "", lambda w: w.models_dialog.set_up.open()),
        Action("Use a feature file…", "", lambda w: dialogs.ask_for_features(w, w.controller)),
    ),
    "&Help": (Action("Keyboard shortcuts", "? F1", lambda w: w.shortcut_sheet.show()),),
}
