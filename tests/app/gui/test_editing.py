"""An edit changes only the moment that is visibly selected. No display is needed."""

import pytest

from feature_extractors.video.reader import read_info
from ranet import Library, Moment, SearchResult
from ranet.gui.controllers.editing import Editor
from ranet.gui.state import ViewerState
from ranet.home import Home
from ranet.identity import KnownFile
from ranet_resources import SAMPLE_VIDEO


@pytest.fixture
def state():
    state = ViewerState()
    state.show_video(SAMPLE_VIDEO, read_info(SAMPLE_VIDEO), KnownFile.read(SAMPLE_VIDEO))
    return state


@pytest.fixture
def editor(state):
    return Editor(state, Home.locate())


def play(state, editor, keys):
    """Carry out keys such as "I5 O8 S P1 Z": in, out, keep, pick in the kept list, and undo."""
    for key, number in ((word[0], int(word[1:] or 0)) for word in keys.split()):
        if key in "IO":
            state.playhead_seconds = number - (key == "O") / 24
            editor.mark("start" if key == "I" else "end")
        elif key == "P":
            state.show_tab("kept")
            state.select(state.kept[number], number)
        else:
            {"S": editor.keep, "Z": editor.undo, "R": lambda: state.show_tab("results")}[key]()


def kept_spans():
    return [tuple(map(round, moment.span)) for moment in Library().kept.all().values()]


@pytest.mark.parametrize("tab", ["results", "kept"])
@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ("I2 O4 S I10 O12 S I20 O22 S", [(2, 4), (10, 12), (20, 22)]),
        ("I20 O22 S I10 O12 S I2 O4 S", [(20, 22), (10, 12), (2, 4)]),
        ("I2 O20 S I5 O8 S I6 O30 S", [(2, 20), (5, 8), (6, 30)]),
        ("O4 I2 S O12 I10 S", [(2, 4), (10, 12)]),
        ("I2 O4 S S", [(2, 4)]),
        ("I10 O15 S P1 I11 O14", [(11, 14)]),
        ("I10 O15 S P1 I11 O14 Z", [(11, 15)]),
        ("I10 O15 S P1 I11 S I12 O13 S", [(11, 15), (12, 13)]),
        ("I10 O15 S P1 I20 O22 S", [(10, 15), (20, 22)]),
        ("I10 O15 S P1 I2 O4 S", [(10, 15), (2, 4)]),
        ("I10 O15 S P1 O22 I20 S", [(10, 15), (20, 22)]),
        ("I10 O15 S P1 I8 I20 O22 S", [(8, 15), (20, 22)]),
        ("I10 O15 S P1 R I11 O14", [(10, 15)]),
    ],
)
def test_marking_and_keeping(state, editor, tab, keys, expected):
    state.show_tab(tab)
    play(state, editor, keys)
    assert kept_spans() == expected


def test_an_in_point_where_playback_stopped_begins_the_next_select(state, editor):
    play(state, editor, "I10 O15 S P1")
    state.playhead_seconds = 15 - 1 / state.info.frame_rate
    editor.mark("start")
    play(state, editor, "O18 S")
    assert kept_spans() == [(10, 15), (15, 18)]


def test_a_new_select_takes_nothing_from_the_one_before(state, editor):
    state.select(Moment(SAMPLE_VIDEO, 2, 4, 1, "hello", text="Hello", source="speech"))
    play(state, editor, "S")
    editor.set_note(1, "the first")
    play(state, editor, "I10 O12 S")
    kept = [(m.note, m.text, m.source) for m in Library().kept.all().values()]
    assert kept == [("the first", "Hello", "speech"), ("", "", "picture")]


@pytest.mark.parametrize("query", ["a cat", "a dog"], ids=["other results", "another query"])
def test_new_results_let_go_of_the_moment_that_was_kept(state, editor, query):
    first, second = (Moment(SAMPLE_VIDEO, at, at + 2, 1) for at in (2, 10))
    state.show_result(state.main, SearchResult("a cat", (first,), {}))
    state.select(first)
    editor.keep()
    state.show_result(state.main, SearchResult(query, (second,), {}))
    editor.discard(state.kept_key)
    assert (state.selection, kept_spans()) == (None, [(2, 4)])
