"""Trimming, keeping and exporting in the real window."""

import json
import os

import pytest
from PySide6.QtCore import QPoint, QProcess
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QMessageBox

from feature_extractors.video import VideoReader
from gui_helpers import LEFT, PATIENCE, answer_question, press, search
from ranet import Library
from ranet_resources import SAMPLE_VIDEO


def test_trim_keep_and_undo_from_the_keyboard_survive_a_restart(qtbot, searched, open_window):
    state = searched.state
    press(searched, "Return", "Space", "Shift+Left", "Right", "I", "Right", "Right", "O")
    assert state.selection.span == pytest.approx((19, 21 + 1 / 24))
    press(searched, "Ctrl+Z")
    assert state.selection.span == (19, 24)
    press(searched, "N")
    qtbot.keyClicks(searched.results.note, "is it <b>ok</b>; or not")
    press(searched, "Return")
    (kept,) = Library().kept.all().values()  # On disk already, with the window still open.
    assert (*kept.span, kept.query, kept.note) == (
        19,
        24,
        "a sleepy cat",
        "is it <b>ok</b>; or not",
    )
    press(searched, "Del")
    assert not Library().kept.all()
    press(searched, "Ctrl+Z")
    searched.resize(1300, 760)
    searched.close()

    again = open_window()
    assert list(again.state.kept.values()) == [kept]
    assert again.size().toTuple() == (1300, 760)
    assert again.controller.settings.history("recent") == [str(SAMPLE_VIDEO)]
    assert again.controller.settings.history("queries") == ["a sleepy cat"]
    again.controller.show_tab("kept")
    again.controller.play_listed(0)
    qtbot.waitUntil(lambda: again.state.playing and 19 <= again.state.playhead_seconds < 24)


def test_dragging_an_edge_is_one_undo_step(qtbot, searched):
    timeline = searched.timeline
    press(searched, "Return", "Space")

    def at(seconds):
        return QPoint(round(timeline.to_pixels(seconds).x()), 60)

    qtbot.mousePress(timeline.viewport(), LEFT, pos=at(24))
    for seconds in (25, 26, 27):
        qtbot.mouseMove(timeline.viewport(), at(seconds))
    qtbot.mouseRelease(timeline.viewport(), LEFT, pos=at(27))
    assert searched.state.selection.span == pytest.approx((18, 27), abs=0.05)
    press(searched, "Ctrl+Z")
    assert searched.state.selection.span == (18, 24)


def test_zoom_full_screen_and_time_code(qtbot, searched):
    press(searched, "Return", "Space", "Shift+Left", "Ctrl+Up", "Ctrl+C")
    assert searched.timeline.shown == pytest.approx((8.5, 27.5))
    assert QGuiApplication.clipboard().text() == "0:18.000"
    press(searched, "F")
    assert not searched.results.isVisible()
    press(searched, "Esc")
    assert searched.results.isVisible()


def test_export_and_a_clip_to_drag(qtbot, searched, tmp_path):
    state, dialog = searched.state, searched.export_dialog
    press(searched, "Return", "Space", "Ctrl+E")
    dialog.format.setCurrentText("JSON (.json)")
    dialog.handles.setValue(0.5)
    dialog.export_to(tmp_path / "out.json")
    qtbot.waitUntil(lambda: "Saved" in state.notice, timeout=PATIENCE)
    (row,) = json.loads((tmp_path / "out.json").read_text())
    assert (row["start"], row["end"], row["query"]) == (17.5, 24.5, "a sleepy cat")

    clips = []
    searched.controller.exporter.clip_for_dragging(state.selection, clips.append)
    qtbot.waitUntil(lambda: bool(clips), timeout=PATIENCE)
    with VideoReader(clips[0]) as clip:
        assert clip.measure_duration() == pytest.approx(6)
    searched.controller.exporter.save_map(tmp_path / "map.png")
    qtbot.waitUntil((tmp_path / "map.png").exists, timeout=PATIENCE)


def test_a_dead_worker_is_restarted_and_quitting_leaves_none(qtbot, searched):
    state, process = searched.state, searched.controller.worker.process
    searched.query_bar.main.ask("a cup of coffee")
    process.kill()
    qtbot.waitUntil(lambda: "restarted" in state.notice)
    search(qtbot, searched, "a cup of coffee")
    assert state.main.moments[0].start_seconds == pytest.approx(28, abs=1)
    worker = process.processId()
    searched.close()
    assert process.state() == QProcess.ProcessState.NotRunning
    with pytest.raises(ProcessLookupError):
        os.kill(worker, 0)


def test_replacing_a_file_needs_a_yes(qtbot, searched, tmp_path):
    (path := tmp_path / "project.json").write_text("mine")
    for answer in (QMessageBox.StandardButton.No, QMessageBox.StandardButton.Yes):
        assert path.read_text() == "mine"
        searched.controller.exporter.export(searched.state.main.moments, path, "json")
        assert "project.json" in answer_question(qtbot, searched, answer)
    qtbot.waitUntil(lambda: "Saved" in searched.state.notice, timeout=PATIENCE)
    assert json.loads(path.read_text())[0]["query"] == "a sleepy cat"
