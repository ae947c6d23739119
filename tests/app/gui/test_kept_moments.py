"""Kept moments and the library's upkeep, in the real window."""

import shutil

from PySide6.QtWidgets import QMessageBox

from gui_helpers import PATIENCE, answer_question, press
from helpers import states, write_raw
from ranet import Library, Moment
from ranet_resources import SAMPLE_VIDEO


def test_in_out_and_keep_three_times_make_three_selects(qtbot, searched):
    for start in (2, 12, 22):
        for seconds, key in ((start, "I"), (start + 2, "O")):
            searched.player.seek(seconds)
            press(searched, key)
        press(searched, "S")
    assert [round(m.start_seconds) for m in Library().kept.all().values()] == [2, 12, 22]

    press(searched, "N")
    qtbot.keyClicks(searched.results.note, "for the third")
    searched.controller.play(searched.state.kept[1], 1)  # The box keeps the focus.
    press(searched, "Return")
    assert [m.note for m in Library().kept.all().values()] == ["", "", "for the third"]
    searched.query_bar.main.ask("a rocket")
    qtbot.waitUntil(lambda: searched.state.main.result.query == "a rocket", timeout=PATIENCE)
    assert (searched.results.keep.text(), searched.results.keep.isEnabled()) == ("Keep", False)


def test_a_missing_moment_is_not_played_or_edited_and_can_be_located(
    qtbot, sample_home, open_window, tmp_path
):
    video = write_raw(tmp_path / "card" / "C1.y4m", 50)
    Library().kept.put(moment := Moment(video, 1, 2, query="mine", note="the best take"))
    window = open_window()
    state, controller = window.state, window.controller
    controller.show_tab("kept")
    moved = shutil.move(video, tmp_path / "moved.y4m")
    controller.open([write_raw(video, 200)])
    qtbot.waitUntil(lambda: state.video == video and window.isActiveWindow())
    controller.play_listed(0)
    qtbot.waitUntil(window.results.locate.isVisible, timeout=PATIENCE)
    assert (state.playing, state.selection, state.listed_index) == (False, None, 0)
    window.results.focus()
    press(window, "I")
    assert (state.kept_key, state.selection.start_seconds) == (None, 0)
    assert Library().kept.all()[1].note == moment.note

    controller.play_listed(0)
    controller.relink(1, video)
    assert "is not the footage" in answer_question(qtbot, window, QMessageBox.StandardButton.No)
    controller.relink(1, moved)
    qtbot.waitUntil(lambda: state.video == moved and state.selection is not None, timeout=PATIENCE)
    assert (state.selection.span, window.results.locate.isVisible()) == ((1, 2), False)


def test_the_open_video_stays_removed_when_another_program_removes_it(qtbot, searched):
    Library().remove(SAMPLE_VIDEO)
    searched.query_bar.main.ask("a rocket")
    qtbot.waitUntil(lambda: "has been removed" in searched.state.problem, timeout=PATIENCE)
    assert states(Library()) == {}


def test_the_queue_goes_on_after_a_listing_and_a_rescan_have_failed(
    qtbot, sample_home, open_window, tmp_path
):
    window = open_window()
    state, catalogue = window.state, sample_home / "index" / "catalogue.sqlite3"
    qtbot.waitUntil(lambda: bool(state.listing.videos), timeout=PATIENCE)
    Library().enqueue([(folder := write_raw(tmp_path / "footage" / "a.y4m", 50).parent)])
    window.controller.queue.toggle_pause()
    qtbot.waitUntil(lambda: len(state.listing.videos) == 2, timeout=PATIENCE)
    sound = catalogue.read_bytes()
    catalogue.write_bytes(b"junk" * 1000)
    window.controller.wake()
    qtbot.waitUntil(lambda: "damaged" in state.problem, timeout=PATIENCE)
    qtbot.wait(1500)  # The listing, which runs each second, fails too.
    catalogue.write_bytes(sound)
    write_raw(folder / "b.y4m", 200)
    window.controller.wake()
    qtbot.waitUntil(lambda: len(state.listing.videos) == 3, timeout=20_000)
