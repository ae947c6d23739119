"""What the library makes of files that come, go, move and change."""

import json
import os
import shutil
import sys

import pytest

from helpers import states
from ranet import Library, Moment, RanetError
from ranet.index import collection
from stand_in import write_ramp


@pytest.fixture
def folder(stand_in, tmp_path):
    (footage := tmp_path / "drive" / "footage" / "day 1").mkdir(parents=True)
    for shade, name in enumerate(("a.mp4", "b.mp4")):
        write_ramp(footage / name, 12, 90 * shade)
    return footage.parent


@pytest.fixture
def library(folder):
    with Library() as library:
        library.add(folder)
        yield library


def hits(library, within=None):
    return {(m.video.name, m.offline) for m in library.find("anything", within, top=50)}


def test_new_and_changed_files_are_picked_up(library, folder):
    write_ramp(folder / "c.mp4", 5, 200)
    (folder / "notes.mp4").write_text("not a video")
    changed = folder / "day 1" / "a.mp4"
    data, before = bytearray(changed.read_bytes()), changed.stat()
    data[data.index(b"x264") + 5] ^= 1
    changed.write_bytes(data)
    os.utime(changed, ns=(0, before.st_mtime_ns + 1))
    assert hits(library) == {("b.mp4", False)}, "its old index does not answer for it"
    assert states(library) == dict.fromkeys(["a.mp4", "c.mp4", "notes.mp4"], "waiting") | {
        "b.mp4": "ready"
    }
    assert [result.status for result in library.update()] == ["indexed", "indexed", "failed"]
    assert "not a video" in library.listing().videos[-1].error
    assert states(library)["notes.mp4"] == "failed"
    assert list(library.update()) == []


def test_a_moved_video_keeps_its_index_and_its_kept_moments(library, folder):
    old, new = folder / "day 1" / "a.mp4", folder / "renamed.mp4"
    library.kept.put(Moment(old, 1, 2, note="mine"))
    old.rename(new)
    assert hits(library) == {("renamed.mp4", False), ("b.mp4", False)}
    assert states(library) == {"renamed.mp4": "ready", "b.mp4": "ready"}
    assert [moment.video for moment in library.kept.all().values()] == [new]


def test_an_unplugged_drive_stays_and_a_deleted_video_goes(library, folder, monkeypatch):
    (folder / "day 1" / "a.mp4").unlink()
    assert hits(library) == {("b.mp4", False)}
    away = folder.parent.rename(folder.parent.with_name("away"))
    assert hits(library) == {("b.mp4", True)}
    assert states(library) == {"b.mp4": "offline"}
    away.rename(folder.parent)
    assert states(library) == {"b.mp4": "ready"}

    assert len(list(library.home.index.rglob("whole.*"))) == 2
    monkeypatch.setattr(collection, "GRACE_SECONDS", -1)
    library.refresh()
    assert len(list(library.home.index.rglob("whole.*"))) == 1


def test_removing_frees_space_and_leaves_the_file(ranet, library, folder):
    video, before = folder / "day 1" / "a.mp4", library.size_bytes()
    assert ranet("library", "remove", video)[0] == 0
    assert video.exists()
    assert library.size_bytes() < before - 12 * 768 * 2
    assert hits(library) == {("b.mp4", False)}
    (line,) = map(json.loads, ranet("library", "list", "--json")[1].splitlines())
    assert line == {
        "video": str(video.with_name("b.mp4")),
        "status": "ready",
        "duration": 12,
        "error": None,
    }
    assert "not in the library" in ranet("library", "remove", video)[2]
    assert library.add(video)[0].status == "indexed"
    assert library.remove(folder) == 2
    assert (states(library), library.listing().folders) == ({}, ())


def test_removing_a_copy_keeps_the_index_of_the_other(library, folder):
    copy = shutil.copy(folder / "day 1" / "a.mp4", folder.parent / "copy.mp4")
    assert library.add(copy)[0].status == "unchanged"
    library.remove(folder)
    assert hits(library) == {("copy.mp4", False)}


def test_a_folder_does_not_cover_its_namesake(library, folder):
    (folder / "day 10").mkdir()
    library.add(write_ramp(folder / "day 10" / "c.mp4", 5, 200))
    assert hits(library, folder / "day 1") == {("a.mp4", False), ("b.mp4", False)}
    with pytest.raises(RanetError, match="Nothing in"):
        library.find("anything", folder / "day")


def test_a_rescan_reads_no_video(library, folder, monkeypatch):
    for reader in ("ranet.index.decoder.stream", "ranet_core.fingerprint.fingerprint"):
        monkeypatch.setattr(reader, lambda *_, **__: pytest.fail("a video was read"))
    library.refresh()
    assert [result.status for result in library.add(folder)] == ["unchanged"] * 2


@pytest.mark.skipif(sys.platform == "win32", reason="Links and pipes need privileges there.")
def test_loops_pipes_and_unreadable_folders_do_not_stop_a_scan(folder, monkeypatch):
    (elsewhere := folder.parent / "elsewhere").mkdir()
    write_ramp(elsewhere / "c.mp4", 5, 200)
    (folder / "locked").mkdir()
    for name, target in (
        ("loop", folder),
        ("up", folder.parent),
        ("self", "self"),
        ("more", elsewhere),
    ):
        (folder / name).symlink_to(target)
    (elsewhere / "back").symlink_to(elsewhere)
    os.mkfifo(folder / "pipe.mp4")
    scandir = os.scandir

    def refusing(path):
        if str(path).endswith("locked"):
            raise PermissionError(13, "Permission denied", path)
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    results = {result.video.name: result.status for result in Library().add(folder)}
    assert results == {"locked": "failed", "pipe.mp4": "failed"} | dict.fromkeys(
        ["a.mp4", "b.mp4", "c.mp4"], "indexed"
    )
