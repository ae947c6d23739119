"""Choosing how to export, in the real window."""

from xml.etree import ElementTree

from PySide6.QtCore import Qt

from camera_files import write_camera
from gui_helpers import PATIENCE
from ranet import Library, Moment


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
    assert (choose("MP4 for each"), "offline" in dialog.problem.text()) == ((False,) * 3, True)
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
