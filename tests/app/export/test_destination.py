"""No export or plot replaces anything that the user made."""

import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pysubs2
import pytest
from matplotlib.figure import Figure

from helpers import write_raw
from ranet import Library, Moment, RanetError, export_moments, save_score_map
from ranet.export.figure import SUFFIXES
from ranet.export.formats import FORMATS
from ranet_resources import SAMPLE_VIDEO

CUE = "1\n00:00:00,100 --> 00:00:00,900\nThe results are in\n"


@pytest.fixture
def video(tmp_path):
    return write_raw(tmp_path / "talk.y4m", 50)


def check_only_our_own_is_replaced(path, write):
    path.write_text("mine")
    with pytest.raises(RanetError, match="would replace"):
        write()
    assert path.read_text() == "mine"
    write(overwrite=True)
    write()
    edited = bytearray(path.read_bytes())
    edited[len(edited) // 2] ^= 1
    path.write_bytes(edited)
    with pytest.raises(RanetError, match="would replace"):
        write()
    assert path.read_bytes() == edited


@pytest.mark.parametrize("name", FORMATS)
def test_every_format(video, tmp_path, name):
    path, moments = (
        tmp_path / f"out{(*FORMATS[name].suffixes, '.anything')[0]}",
        [Moment(video, 0, 1, query="a dog")],
    )
    check_only_our_own_is_replaced(path, lambda **how: export_moments(moments, path, name, **how))


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_every_kind_of_score_map(stand_in, video, tmp_path, suffix):
    Library().add(video)
    path, result = tmp_path / f"map{suffix}", Library().find("anything")
    check_only_our_own_is_replaced(path, lambda **how: save_score_map(result, path, **how))


def test_one_numbered_file_in_the_way_stops_them_all(video, tmp_path):
    (tmp_path / "cut-02-talk.mp4").write_text("mine")
    with pytest.raises(RanetError, match=r"cut-02-talk\.mp4"):
        export_moments([Moment(video, 0, 1)] * 2, tmp_path / "cut.mp4", "clips")
    assert [path.name for path in tmp_path.glob("*cut*")] == ["cut-02-talk.mp4"]


def test_a_file_that_appears_during_the_export_stays(video, tmp_path):
    path = tmp_path / "cut.mp4"
    with pytest.raises(RanetError, match="would replace"):
        export_moments([Moment(video, 0, 1)], path, on_progress=lambda _: path.write_text("mine"))
    assert (path.read_text(), list(tmp_path.glob(".*"))) == ("mine", [])


def test_an_export_that_the_user_renamed_or_linked_is_theirs(video, tmp_path):
    (first,) = export_moments(moments := [Moment(video, 0, 1)], tmp_path / "a.json")
    shutil.copy(first, tmp_path / "final.json")
    (tmp_path / "link.json").symlink_to(first)
    (tmp_path / "dangling.json").symlink_to(tmp_path / "on another drive")
    for name in ("final", "link", "dangling"):
        with pytest.raises(RanetError, match="would replace"):
            export_moments(moments, tmp_path / f"{name}.json")


def test_force_never_replaces_the_source_or_a_folder(video, tmp_path):
    for path, cause in ((video, "that it is made from"), (tmp_path, "a folder")):
        with pytest.raises(RanetError, match=cause):
            export_moments([Moment(video, 0, 1)], path, "csv", overwrite=True)


@pytest.mark.parametrize(("option", "name"), [("--export", "talk.srt"), ("--plot", "map.csv")])
def test_the_command_refuses_before_it_indexes(ranet, stand_in, video, tmp_path, option, name):
    (path := tmp_path / name).write_text(CUE)
    status, _, err = ranet("find", "a dog", video, option, path)
    assert (status, "--force" in err, path.read_text()) == (1, True, CUE)
    assert Library().listing().videos == ()
    assert ranet("find", "a dog", video, option, path, "--force")[0] == 0
    assert path.read_text() != CUE


@pytest.mark.parametrize("saved_as", ["talk.srt", "talk.en.vtt", "talk.ass"])
def test_our_subtitles_are_never_speech_but_lines_added_to_them_are(
    stand_in, video, tmp_path, saved_as
):
    (ours,) = export_moments([Moment(video, 0, 1, query="a dog barks")], tmp_path / "out.srt")
    edited = pysubs2.load(ours)
    edited.append(pysubs2.SSAEvent(2000, 2500, "Down, boy"))
    edited.save(tmp_path / saved_as)
    library = Library(tmp_path / "a colleague's home")
    library.add(video)
    assert [line.text for line in library.transcript(video)] == ["Down, boy"]


def test_a_saved_map_is_titled_after_the_video_that_it_shows(
    stand_in, video, tmp_path, monkeypatch
):
    Library().add(write_raw(tmp_path / "other.y4m", 200).parent)
    result, titles = Library().find("anything", top=20), []
    monkeypatch.setattr(
        Figure, "savefig", lambda self, *_, **__: titles.append(self.axes[0].get_title())
    )
    for path, scores in result.scores.items():
        save_score_map(result, tmp_path / "map.png", scores.maps[0])
        assert titles[-1].endswith(path.name)
    assert len(np.unique(titles)) == 2


@pytest.mark.skipif(sys.platform == "win32", reason="Its signals differ.")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP", "SIGINT"])
def test_a_stopped_command_leaves_no_partial_file(tmp_path, name):
    work = """if True:
        import signal, sys, ranet, ranet.cli
        signal.signal(signal.SIGHUP, signal.SIG_DFL)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        moments = [ranet.Moment(ranet.home.absolute(sys.argv[1]), 0, 38)] * 99
        ranet.cli.main = lambda _: ranet.export_moments(moments, sys.argv[2])
        ranet.cli.launch()
    """
    (out := tmp_path / "out").mkdir()
    command = [sys.executable, "-c", work, SAMPLE_VIDEO, out / "reel.mp4"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        while not any(out.iterdir()):
            assert process.poll() is None
            time.sleep(0.02)
        process.send_signal(getattr(signal, name))
    assert list(out.iterdir()) == []


def test_a_name_that_is_too_long_stops_every_file(video, tmp_path):
    moments = [Moment(v, 0, 1) for v in (write_raw(video.with_stem("x" * 250), 90), video)]
    with pytest.raises(RanetError, match="too long"):
        export_moments(moments, tmp_path / "selects.srt")
    assert list(tmp_path.glob("*.srt")) == []


def test_a_program_may_name_its_video_by_a_relative_path(video, monkeypatch):
    monkeypatch.chdir(video.parent)
    (file,) = export_moments([Moment(video.relative_to(video.parent), 0, 1)], "cut.xml")
    assert video.as_posix() in file.read_text()
