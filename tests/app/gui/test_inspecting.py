"""The heatmap's read-out, explanations, annotations and comparing, in the real window."""

import pytest
from PySide6.QtWidgets import QAbstractItemView, QComboBox, QLineEdit

from gui_helpers import PATIENCE, press


def test_explanations_name_the_word_that_mattered(qtbot, searched):
    pane = searched.state.main
    press(searched, "Return", "Space", "W")
    qtbot.waitUntil(lambda: pane.explanation is not None, timeout=PATIENCE)
    assert max(searched.maps[0].words.words, key=lambda pair: pair[1])[0] == "cat"
    assert pane.explanation.attention.shape == (2, 38)
    assert pane.explanation.attention.sum() == pytest.approx(1, abs=1e-4)


def test_hovering_previews_without_seeking(qtbot, searched):
    panel = searched.maps[0]
    for point, text in (((4.5, 9.5), "0:04.0 to 0:10.0 (6.0 s)"), ((30, 5), "not scored")):
        qtbot.mouseMove(panel.plot.viewport(), panel.plot.to_pixels(*point).toPoint())
        qtbot.waitUntil(lambda text=text: panel.read_out.text().startswith(text))
    assert (searched.state.selection, searched.state.playhead_seconds) == (None, 0)


def test_annotations_show_iou(qtbot, searched, tmp_path):
    labels = tmp_path / "labels.csv"
    labels.write_text("video,start,end,sentence\nsample,18,21,A sleepy cat\nother.mp4,0,1,no\n")
    searched.controller.load_annotations(labels)
    qtbot.waitUntil(searched.query_bar.annotated.isVisible)
    assert searched.query_bar.annotated.count() == 1
    press(searched, "Return")
    assert "IoU 0.50" in searched.maps[0].read_out.text()


def test_comparing_two_queries(qtbot, searched):
    state = searched.state
    press(searched, "Ctrl+D")
    searched.query_bar.second.ask("a rocket")
    qtbot.waitUntil(
        lambda: bool(state.second.result and not state.second.searching), timeout=PATIENCE
    )
    assert searched.maps[1].isVisible()
    assert [pane.moments[0].span for pane in state.panes] == [(18, 24), (4, 10)]
    assert searched.minimumSizeHint().width() <= 1280


def test_controls_have_accessible_names(searched):
    kinds = (QAbstractItemView, QComboBox, QLineEdit)
    shown = [w for kind in kinds for w in searched.findChildren(kind) if w.isVisible()]
    assert len(shown) >= 4
    assert all(widget.accessibleName() for widget in shown)
