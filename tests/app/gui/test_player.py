"""The player, judged by the time stamped on the picture that it shows."""

from functools import partial
from types import SimpleNamespace

import pytest
from PySide6.QtCore import QObject
from PySide6.QtGui import QImage
from PySide6.QtMultimedia import QVideoFrame, QVideoSink

from feature_extractors.video import VideoReader
from helpers import PLAYABLE, assert_shows, pixels
from make_awkward_videos import read_stamp
from ranet import Moment
from ranet.gui.playback import player as player_module
from ranet.gui.playback.engine import Request
from ranet.gui.playback.own_engine import OwnEngine
from ranet.gui.playback.player import Player
from ranet.gui.playback.qt_engine import QtEngine
from ranet.gui.state import ViewerState
from ranet.gui.stills import Still, Stills
from ranet.gui.views.screen import Screen


@pytest.fixture
def load(qtbot, awkward):
    owner, state, shown = QObject(), ViewerState(), []
    player = Player(state, owner)
    player.picture_changed.connect(lambda image: image.isNull() or shown.append(pixels(image)))

    def start(name):
        state.duration_seconds = awkward[1][name]["duration"]
        player.load(VideoReader(awkward[0] / name))
        qtbot.waitUntil(lambda: bool(shown))
        shown.clear()
        return player, state, shown

    yield start
    player.close()


@pytest.mark.parametrize("name", PLAYABLE)
def test_every_file_seeks_and_plays_only_the_span(qtbot, awkward, load, name):
    facts = awkward[1][name]
    player, state, shown = load(name)
    start = round(0.61 * facts["duration"], 2)
    end = min(start + 0.3, facts["duration"])

    player.seek(start)
    qtbot.waitUntil(lambda: bool(shown))
    assert_shows(shown.pop(), start, facts)

    player.play(start, end)
    qtbot.waitUntil(lambda: not state.playing, timeout=10_000)
    first = max(time for time in facts["frame_times"] if time <= start)
    assert shown
    for picture in shown:
        stamp, upright = read_stamp(picture)
        assert upright
        assert first <= stamp < end
    height, width = shown[0].shape[:2]
    assert width / height == pytest.approx(facts["width"] / facts["height"], rel=0.01)
    assert end - 0.1 < state.playhead_seconds < end


def test_plain_files_play_through_qt(qtbot, load):
    player, state, _ = load("h264_plain.mp4")
    player.play(1, 1.2)
    qtbot.waitUntil(lambda: not state.playing)
    assert isinstance(player.engine, QtEngine)


@pytest.mark.parametrize(("microseconds", "is_shown"), [(900_000, False), (1_000_000, True)])
def test_the_frame_that_ends_at_the_start_is_not_shown(qtbot, awkward, microseconds, is_shown):
    owner, frame = QObject(), QVideoFrame(QImage(16, 16, QImage.Format.Format_RGB32))
    engine = QtEngine(awkward[0] / "h264_plain.mp4", owner)
    engine.start(Request(1, 2))
    frame.setStartTime(microseconds)
    frame.setEndTime(microseconds + 100_000)
    engine.findChild(QVideoSink).setVideoFrame(frame)
    assert (engine.poll().image is not None) == is_shown
    engine.close()


def test_a_file_that_qt_fails_on_falls_back(qtbot, load, monkeypatch, tmp_path):
    monkeypatch.setattr(player_module, "QtEngine", lambda _, up: QtEngine(tmp_path / "no.mp4", up))
    player, state, shown = load("h264_plain.mp4")
    player.play(2, 2.2)
    qtbot.waitUntil(lambda: not state.playing, timeout=10_000)
    assert isinstance(player.engine, OwnEngine)
    assert 2 <= read_stamp(shown[-1])[0] < 2.2


def test_stepping_crosses_a_held_frame(qtbot, load):
    player, state, shown = load("vfr.mkv")
    player.seek(2)
    for frames, expected in ((1, 3.5), (1, 3.6), (-2, 1.0), (-1, 0.98)):
        player.step(frames)
        qtbot.waitUntil(lambda at=expected: state.playhead_seconds == pytest.approx(at))
        assert read_stamp(shown[-1])[0] == expected


@pytest.mark.parametrize("name", ["h264_plain.mp4", "vp9.webm"])
def test_looping_at_speed_stays_in_the_span(qtbot, load, name):
    player, state, shown = load(name)
    state.selection = Moment(None, 1, 1.6)
    player.toggle_loop()
    player.set_speed(2)
    player.play(1, 1.6)

    def went_round():
        stamps = [read_stamp(picture)[0] for picture in shown]
        assert all(1 <= stamp < 1.6 for stamp in stamps)
        return stamps != sorted(stamps)

    qtbot.waitUntil(went_round, timeout=10_000)


@pytest.mark.parametrize("name", PLAYABLE)
def test_every_file_shows_the_right_frame_on_the_screen_itself(qtbot, awkward, load, name):
    facts = awkward[1][name]
    player, state, shown = load(name)
    screen = Screen(SimpleNamespace(player=player, state=state, examples=None), lambda: None)
    qtbot.addWidget(screen)
    screen.setFixedSize(3 * facts["width"], 3 * facts["height"])
    with qtbot.waitExposed(screen):
        screen.show()
    player.seek(seconds := 0.83 * facts["duration"])
    qtbot.waitUntil(lambda: bool(shown))
    screen.repaint()
    assert_shows(pixels(screen.screen().grabWindow(screen.winId()).toImage()), seconds, facts)


def test_every_file_gives_thumbnails(qtbot, awkward):
    stills = Stills(owner := QObject())
    for name in PLAYABLE:
        seconds = round(0.4 * awkward[1][name]["duration"], 2) + 0.005
        wanted = partial(stills.want, owner, 0, [Still(awkward[0] / name, seconds)])
        qtbot.waitUntil(lambda wanted=wanted: not wanted()[0].isNull())
        assert_shows(pixels(wanted()[0]), seconds, awkward[1][name])
    stills.close()
