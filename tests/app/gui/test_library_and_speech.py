"""Folders, spoken words and examples, in the real window."""

import shutil

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication

from gui_helpers import LEFT, PATIENCE, press, search
from helpers import still, write_video
from ranet.gui.images import to_image
from ranet_resources import SAMPLE_VIDEO


def answered(qtbot, window):
    pane = window.state.main
    qtbot.waitUntil(lambda: bool(pane.result and not pane.searching), timeout=PATIENCE)
    return pane.moments[0]


def test_a_folder_is_queued_searched_and_resumed(qtbot, warm_home, open_window, tmp_path):
    (folder := tmp_path / "footage").mkdir()
    for name, times in (("a.mp4", (2, 7)), ("b.mp4", (30, 20))):
        write_video(folder / name, [still(at) for at in times for _ in range(4)], rate=1)
    (folder / "c.mp4").write_text("not a video")
    (folder / "a.srt").write_text("not subtitles")
    (folder / "d.braw").write_text("raw")

    def states():
        return [each.state for each in window.state.listing.videos]

    window = open_window()
    window.controller.queue.toggle_pause()
    window.controller.add_folder(folder)
    qtbot.waitUntil(lambda: states() == ["waiting"] * 3, timeout=PATIENCE)
    window.close()

    window = open_window()
    qtbot.waitUntil(window.welcome.library.isVisible, timeout=PATIENCE)
    qtbot.mouseClick(window.welcome.library, LEFT)
    assert window.results.library.activity.text() == "Paused"
    qtbot.mouseClick(window.results.library.pause, LEFT)
    qtbot.waitUntil(lambda: states() == ["ready", "ready", "failed"], timeout=PATIENCE)
    window.results.library.table.selectRow(2)
    assert "not a video" in window.results.library.why.text()
    window.results.library.table.selectRow(0)
    assert "a.srt: it is not SRT" in window.results.library.why.text()
    assert "(1 .braw)" in window.results.library.notes.text()

    window.query_bar.main.ask("a cat")
    best, state = answered(qtbot, window), window.state
    assert (best.video.name, best.span, state.video) == ("b.mp4", (4, 8), None)
    window.controller.play_listed(0)
    qtbot.waitUntil(lambda: state.selection == best)
    assert state.main.score_map.cell(4, 8)
    assert {moment.video.name for moment in state.main.result} == {"a.mp4", "b.mp4"}

    window.controller.remove([best.video])
    qtbot.waitUntil(lambda: states() == ["ready", "failed"], timeout=PATIENCE)
    assert (state.video, best.video.exists()) == (None, True)


def test_the_transcript_follows_and_seeks(qtbot, sample_home, open_window, tmp_path):
    video = shutil.copy(SAMPLE_VIDEO, tmp_path / "talk.mp4")
    cues = "1\n00:00:05,000 --> 00:00:07,000\nGo!\n\n"
    cues += "2\n00:00:20,000 --> 00:00:22,000\nHere, puss.\n"
    video.with_suffix(".srt").write_text(cues)
    window = open_window()
    state, transcript = window.state, window.player_panel.transcript
    window.controller.open([video])
    qtbot.waitUntil(transcript.isVisible, timeout=PATIENCE)
    search(qtbot, window, '"here puss"')
    press(window, "Return", "Space")
    assert (state.selection.text, transcript.currentIndex().row()) == ("Here, puss.", 1)
    assert window.timeline.moment_box(state.selection).top() > 30, "in a lane of its own"
    first = transcript.visualRect(transcript.model().index(0)).center()
    qtbot.mouseClick(transcript.viewport(), LEFT, pos=first)
    assert state.playhead_seconds == 5


def test_more_like_a_rectangle_and_a_pasted_picture(qtbot, searched):
    screen, shown = searched.player_panel.screen_view, []
    searched.player.picture_changed.connect(shown.append)
    searched.player.seek(30)
    qtbot.waitUntil(lambda: bool(shown))
    middle, reach, shift = (
        screen.rect().center(),
        QPoint(150, 110),
        Qt.KeyboardModifier.ShiftModifier,
    )
    qtbot.mousePress(screen, LEFT, shift, middle - reach)
    qtbot.mouseRelease(screen, LEFT, shift, middle + reach)
    assert searched.query_bar.main.box.placeholderText() == "More like part of the frame at 0:30.0"
    assert answered(qtbot, searched).span == (28, 33)

    QGuiApplication.clipboard().setImage(to_image(still(12)))
    searched.query_bar.focus()
    press(searched, "Ctrl+V")
    assert answered(qtbot, searched).span == (10, 15)
    QGuiApplication.clipboard().clear()
