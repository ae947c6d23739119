"""A timeline or a table is the same whether or not its drive is plugged in."""

import os
import shutil
from dataclasses import replace

import pytest

from camera_files import write_camera
from helpers import caught_up, raw_video, states, write_raw
from ranet import Library, Moment, RanetError, export_moments
from ranet.export import TIMELINES
from ranet.store.facts import Facts


@pytest.fixture
def drive(tmp_path):
    (folder := tmp_path / "drive").mkdir()
    write_camera(folder / "a.mov", sounds=["stereo"], timecode="01:00:00:00", reel_name="A001")
    return folder


@pytest.fixture
def library(stand_in, tmp_path):
    """One whose home is not the default."""
    return Library(tmp_path / "elsewhere")


@pytest.fixture
def exports(tmp_path):
    def run(moments):
        path = tmp_path / "cut"
        return [export_moments(moments, path, n, 5)[0].read_bytes() for n in [*TIMELINES, "csv"]]

    return run


def unplug(drive):
    return drive.rename(drive.with_name("away"))


def stored(library):
    return [len(list(part.glob("facts/*"))) for part in (library.home.index, library.home.user)]


@pytest.mark.parametrize("is_large", [False, True])
def test_results_and_kept_moments(request, library, drive, exports, is_large):
    if is_large:
        request.getfixturevalue("all_large")
    library.add(drive)
    earlier = library.find("a dog", top=1)
    key, online = library.kept.put(earlier[0]), exports(earlier)
    assert b"01:00:00:00,01:00:01:00" in online[-1]
    unplug(drive)
    assert states(library) == {"a.mov": "offline"}
    for moments in (earlier, library.find("a dog", top=1), library.kept.all().values()):
        assert exports(moments) == online
    library.remove(drive)
    assert stored(library) == [0, 1]
    shutil.rmtree(library.home.index)
    library = Library(library.home.user.parent)
    assert exports(library.kept.all().values()) == online
    library.kept.remove(key)
    assert stored(library) == [0, 0]


def test_a_kept_moment_that_was_never_indexed(library, drive, exports):
    key = library.kept.put(Moment(drive / "a.mov", 0.2, 0.4))
    online = exports([kept := library.kept.all()[key]])
    unplug(drive)
    library.kept.remove(key, may_undo=True)
    library.kept.put(kept, key, quick=True)
    assert exports(library.kept.all().values()) == online


def test_the_command_and_a_moment_made_by_hand(ranet, stand_in, drive, exports, tmp_path):
    find = "find", "a dog", "--export", tmp_path / "a.xml", "--handles", 1
    ranet("index", drive)
    ranet(*find)
    online, by_hand = (tmp_path / "a.xml").read_text(), exports([Moment(drive / "a.mov", 0, 1)])
    (tmp_path / "a.xml").unlink()
    unplug(drive)
    assert (ranet(*find)[0], (tmp_path / "a.xml").read_text()) == (0, online)
    assert exports([Moment(drive / "a.mov", 0, 1)]) == by_hand
    with pytest.raises(RanetError, match="export a timeline or a table"):
        export_moments([Moment(drive / "a.mov", 0, 1)], tmp_path / "a.mp4")


def test_videos_that_share_a_sample_have_their_own_facts(library, all_large, exports, tmp_path):
    drive = write_raw(tmp_path / "drive" / "a.y4m", 50).parent
    long_header = raw_video(50).replace(b" A1:1 ", b" " * 60 + b" A1:1 ")
    (drive / "a.y4m").write_bytes(long_header)
    (drive / "b.y4m").write_bytes(long_header.replace(b"A1:1", b"A2:1"))
    library.add(drive)
    moments = list({m.video: m for m in library.find("a dog", top=20)}.values())
    assert len(moments) == 2
    assert moments[0].file.sample == moments[1].file.sample
    online = exports(moments)
    unplug(drive)
    assert exports(moments) == online


@pytest.mark.parametrize("content", [None, b'{"info": {"width": 64}}', b"\0"])
def test_absent_facts_are_upkeep(library, drive, exports, tmp_path, content):
    library.add(drive)
    (file,) = library.home.index.glob("facts/*")
    file.write_bytes(content) if content else file.unlink()
    library = Library(library.home.index.parent)
    assert (states(library), library.waiting()) == ({"a.mov": "ready"}, [drive / "a.mov"])
    online, away = exports(found := library.find("a dog")), unplug(drive)
    with pytest.raises(RanetError, match=r"Plug in its drive.*ranet index"):
        exports(found)
    assert export_moments(found, tmp_path / "a.csv")[0].read_text().endswith("a dog,,,\n")
    away.rename(drive)
    assert (caught_up(library), library.waiting()) == ({"a.mov": "ready"}, [])
    unplug(drive)
    assert exports(found) == online


@pytest.mark.parametrize("trouble", ["disk", "decoder"])
def test_facts_that_cannot_be_stored_fail_nothing(library, drive, monkeypatch, trouble):
    if trouble == "disk":
        (library.home.index / "facts").write_text("in the way")
    else:
        monkeypatch.setattr(Facts, "read", os.rmdir)  # It raises in the child, as a bug would.
    assert [result.status for result in library.add(drive)] == ["indexed"]
    assert (states(library), library.waiting(), stored(library)) == ({"a.mov": "ready"}, [], [0, 0])


def test_stored_facts_never_stand_for_a_deleted_file_or_other_footage(library, drive, exports):
    library.add(drive)
    found = library.find("a dog")[0]
    write_camera(drive / "a.mov", 50)
    with pytest.raises(RanetError, match="no longer the footage"):
        exports([replace(found, offline=True)])
    (drive / "a.mov").rename(drive / "b.mov")
    with pytest.raises(RanetError, match="Cannot open"):
        exports([found])
