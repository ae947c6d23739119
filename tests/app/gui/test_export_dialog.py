"""Choosing how to export, in the real window."""

from xml.etree import ElementTree

import numpy as np
from PIL import Image
from PySide6.QtCore import Qt

from camera_files import write_camera
from gui_helpers import PATIENCE, press
from make_awkward_videos import read_stamp
from ranet import Library, Moment
from recordings import Sound, record


def test_a_sequence_of_offline_moments(qtbot, open_window, tmp_path):
    (drive := tmp_path / "drive").mkdir()
    with Library() as library:
        for rate in (25, 50):
            library.kept.put(Moment(write_camera(drive / f"{rate}.mov", rate), 0, 1))
    drive.rename(tmp_path / "away")
    window = open_window()
    (dialog := window.export_dialog).open()

    def choose(title):
        dialog.format.setCurrentIndex(dialog.format.findText(title, Qt.MatchFlag.MatchContains))
        return dialog.frame_size.isVisible(), dialog.rate.isVisible(), dialog.go.isEnabled()

    assert (choose("JSON"), dialog.problem.isVisible()) == ((False, False, True), False)
    assert (choose("MP4 for each"), "offline" in dialog.problem.text()) == (
        (True, True, False),
        True,
    )
    assert choose("EDL") == (False, True, False)
    assert "25 and 50 frames a second" in dialog.problem.text()
    dialog.rate.setCurrentText("25")
    assert dialog.go.isEnabled()
    dialog.frame_size.setCurrentText("<b>wide")
    assert choose("Premiere") == (True, True, False)
    assert '"<b>wide"' in dialog.problem.text()
    dialog.frame_size.setCurrentText("640 x 480")
    dialog.export_to(tmp_path / "cut.xml")
    qtbot.waitUntil(lambda: "Saved" in window.state.notice, timeout=PATIENCE)
    tree = ElementTree.parse(tmp_path / "cut.xml")
    assert [tree.findtext(path) for path in ("sequence/duration", ".//value")] == ["50", "1000"]


def test_a_cameras_tracks_a_frame_and_a_copy(qtbot, warm_home, open_window, tmp_path):
    video = record(tmp_path / "a.mkv", 2, [Sound(), Sound(tags={"title": "Boom"})])
    window = open_window()
    state, exporter, tracks = window.state, window.controller.exporter, window.player_panel.tracks
    window.controller.open([video])
    qtbot.waitUntil(lambda: state.video == video and window.isActiveWindow())
    titles = [tracks.itemText(n).strip() for n in range(tracks.count())]
    assert titles == ["All audio", "Audio 1", "Audio 2 Boom"]
    window.escape()
    press(window, "A", "A")
    assert tracks.currentIndex() == 2

    window.player.seek(1.25)
    exporter.save_frame(tmp_path / "frame.png")
    qtbot.waitUntil(lambda: "frame.png" in state.notice, timeout=PATIENCE)
    assert read_stamp(np.array(Image.open(tmp_path / "frame.png")))[0] == 1.24
    exporter.export([Moment(video, 0.6, 0.96)], tmp_path / "copy.mkv", "lossless")
    qtbot.waitUntil(lambda: "begins 0.12 s early" in state.problem, timeout=PATIENCE)
