"""The real window, with the real worker and the real SigLIP 2."""

import subprocess
import sys

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent, QKeySequence

from gui_helpers import LEFT, PATIENCE, search
from helpers import write_video
from ranet.gui.actions import MENUS
from ranet.gui.views.banners import TimeLeft
from ranet_core.progress import Progress
from ranet_resources import SAMPLE_VIDEO


def test_open_type_click_and_play(qtbot, warm_home, open_window):
    window = open_window()
    state, moments = window.state, window.results.list
    qtbot.mouseClick(window.welcome.sample, LEFT)
    qtbot.waitUntil(lambda: state.video is not None)
    search(qtbot, window, "an astronaut smiles")

    qtbot.mouseClick(moments.viewport(), LEFT, pos=moments.visualItemRect(moments.item(0)).center())
    assert state.playing
    qtbot.waitUntil(lambda: state.playhead_seconds > state.selection.start_seconds + 0.5)
    assert 10 <= state.playhead_seconds < 15
    qtbot.waitUntil(lambda: not state.playing, timeout=20_000)
    assert 14.9 < state.playhead_seconds < 15
    assert state.main.result.found


def test_list_timeline_and_heatmap_share_one_selection(qtbot, sample_home, open_window):
    window = open_window()
    state, heatmap, timeline = window.state, window.maps[0].plot, window.timeline
    window.controller.open([SAMPLE_VIDEO])
    qtbot.waitUntil(lambda: state.video is not None)
    search(qtbot, window, "a cat")
    qtbot.wait(100)

    # Off the diagonal, so that swapped axes would show.
    qtbot.mouseClick(heatmap.viewport(), LEFT, pos=heatmap.to_pixels(18.5, 23.5).toPoint())
    assert state.selection.span == (18, 24)
    assert state.playing
    assert window.results.list.item(0).isSelected()
    colour = heatmap.viewport().grab().toImage().pixelColor(heatmap.to_pixels(5.5, 12.5).toPoint())
    assert colour.name() == "#440154"  # The foot of viridis.

    qtbot.mouseClick(heatmap.viewport(), LEFT, pos=heatmap.to_pixels(35.5, 2.5).toPoint())
    assert state.selection.span == (18, 24), "a masked cell is no candidate"

    search(qtbot, window, "space travel")
    other = state.main.moments[1]
    box = timeline.moment_box(other)
    qtbot.mouseClick(timeline.viewport(), LEFT, pos=box.center().toPoint())
    assert window.results.list.item(1).isSelected()
    assert "rank 2" in window.maps[0].read_out.text()


def test_cancel_and_resume(qtbot, warm_home, open_window, tmp_path):
    window = open_window()
    state = window.state
    pictures = (np.full((64, 64, 3), index // 20 * 40, np.uint8) for index in range(100))
    window.controller.open([write_video(tmp_path / "slow.mp4", pictures, rate=1)])
    qtbot.waitUntil(lambda: state.progress.get("work") is not None, timeout=PATIENCE)
    qtbot.mouseClick(window.banners.work.cancel, LEFT)
    assert window.banners.resume.isVisible()
    assert not state.main.indexed
    qtbot.mouseClick(window.banners.resume, LEFT)
    qtbot.waitUntil(lambda: state.main.indexed, timeout=PATIENCE)
    assert state.duration_seconds == 100


def test_first_launch_asks_before_downloading(qtbot, open_window, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    window = open_window()
    window.controller.open([SAMPLE_VIDEO])
    qtbot.waitUntil(window.banners.download.isVisible, timeout=PATIENCE)
    assert "SigLIP 2 (1.5 GB" in window.banners.needed.text()
    assert window.state.progress.get("work") is None
    assert not (tmp_path / "hub").exists()


def test_dropping_a_bad_file_names_it_as_plain_text(qtbot, open_window, tmp_path):
    window = open_window()
    path = tmp_path / "<b>notes.mp4"
    path.write_text("These are notes.")
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(path)])
    modifier = Qt.KeyboardModifier.NoModifier
    window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, data, LEFT, modifier))
    qtbot.waitUntil(window.banners.problem.isVisible)
    assert f"{path}: it is not a video" in window.banners.problem.text()
    assert window.banners.problem.textFormat() == Qt.TextFormat.PlainText


def test_the_window_imports_no_torch():
    code = "import sys, ranet.cli, ranet.gui.application; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_no_key_is_bound_twice():
    keys = [
        QKeySequence(key).toString()
        for actions in MENUS.values()
        for a in actions
        for key in a.keys.split()
    ]
    assert all(keys)
    assert len(keys) == len(set(keys))


@pytest.mark.parametrize("resumed_at", [0, 40])
def test_time_left_counts_only_this_run(resumed_at):
    estimate = TimeLeft()
    assert estimate.describe(Progress("Indexing", resumed_at, resumed_at + 100), now=50) == ""
    text = estimate.describe(Progress("Indexing", resumed_at + 10, resumed_at + 100), now=60)
    assert text.endswith("1:30 left")
