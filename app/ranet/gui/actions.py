"""The one table from which the menus and the shortcuts are built."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ranet.gui.views.banners import ask_for_features
from ranet_resources import SAMPLE_VIDEO

if TYPE_CHECKING:
    from ranet.gui.window import MainWindow


@dataclass(frozen=True, slots=True)
class Action:
    menu: str
    text: str
    keys: tuple[str, ...]
    run: Callable[["MainWindow"], object]


def _skip(seconds: float) -> Callable[["MainWindow"], None]:
    return lambda w: w.controller.player.seek(w.state.playhead_seconds + seconds)


ACTIONS = (
    Action("&File", "Open videos…", ("Ctrl+O",), lambda w: w.ask_for_videos()),
    Action("&File", "Open the sample", (), lambda w: w.controller.open([SAMPLE_VIDEO])),
    Action("&File", "Quit", ("Ctrl+Q",), lambda w: w.close()),
    Action("&Moments", "Search", ("Ctrl+F", "/"), lambda w: w.query_bar.focus()),
    Action("&Moments", "Leave the query box", ("Esc",), lambda w: w.results.focus()),
    Action("&Moments", "Next moment", ("Down",), lambda w: w.controller.play_neighbour(1)),
    Action("&Moments", "Previous moment", ("Up",), lambda w: w.controller.play_neighbour(-1)),
    Action("&Playback", "Play or pause", ("Space", "K"), lambda w: w.controller.player.toggle()),
    Action("&Playback", "Back 1 second", ("Left",), _skip(-1)),
    Action("&Playback", "Forward 1 second", ("Right",), _skip(1)),
    Action("&Playback", "Back 10 seconds", ("Ctrl+Shift+Left",), _skip(-10)),
    Action("&Playback", "Forward 10 seconds", ("Ctrl+Shift+Right",), _skip(10)),
    Action("&Playback", "Mute", ("M",), lambda w: w.controller.player.toggle_mute()),
    Action("Mo&dels", "Manage models…", (), lambda w: w.model_manager.show()),
    Action("Mo&dels", "Set up I3D or C3D…", (), lambda w: w.model_manager.set_up.open()),
    Action("Mo&dels", "Use a feature file…", (), lambda w: ask_for_features(w, w.controller)),
)
