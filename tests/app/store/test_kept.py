"""A kept moment belongs to its video's contents."""

import shutil
from dataclasses import replace

import pytest

from helpers import caught_up, raw_video, write_raw
from ranet import Library, Moment, RanetError, export_moments
from ranet.index import collection


@pytest.fixture(params=["small", "large"])
def library(request, stand_in):
    if request.param == "large":
        request.getfixturevalue("all_large")
    return Library()


@pytest.fixture
def video(library, tmp_path):
    library.add((video := write_raw(tmp_path / "old" / "C1.y4m", 50)).parent)
    library.kept.put(Moment(video, 0, 1, note="the best take"))
    return video


def kept():
    return Library().kept.all()[1]


def test_it_follows_a_rename_and_not_its_old_name(library, video):
    renamed = video.rename(video.with_name("monday.y4m"))
    write_raw(video, 200)
    assert (kept().video, kept().missing, kept().note) == (renamed, False, "the best take")


def test_it_follows_a_copy_once_the_original_has_gone(library, video, tmp_path):
    library.add(copy := shutil.copy(video, tmp_path / "copy.y4m"))
    assert kept().video == video
    video.unlink()
    assert kept().video == copy


@pytest.mark.parametrize("loss", ["removed", "deleted", "expired"])
def test_it_outlives_the_index(library, video, home, monkeypatch, loss):
    (new := video.parent.with_name("new")).mkdir()
    shutil.copyfile(video, new / "other name.y4m")
    video.unlink()
    if loss == "removed":
        library.remove(video.parent)
    elif loss == "deleted":
        shutil.rmtree(home / "index")
    else:
        monkeypatch.setattr(collection, "GRACE_SECONDS", -1)
        library.refresh()
    assert (kept().missing, list(home.rglob("whole.*"))) == (True, [])
    Library().enqueue([new])
    assert kept().video == new / "other name.y4m"


def test_it_remembers_a_move_that_only_the_index_saw(library, video, home, tmp_path):
    library.add(moved := video.rename(tmp_path / "moved.y4m"))
    shutil.rmtree(home / "index")
    assert (kept().video, kept().missing) == (moved, False)


@pytest.mark.parametrize("name", ["a.mp4", "a.edl", "a.csv", "a.srt"])
def test_other_footage_is_never_exported_in_its_place(library, video, tmp_path, name):
    earlier = kept()
    write_raw(video, 200)
    caught_up(library)
    assert (kept().missing, kept().offline) == (True, False)
    for moment in (earlier, kept()):
        with pytest.raises(RanetError, match="no longer the footage"):
            export_moments([moment], tmp_path / name)
    write_raw(video, 50)
    assert export_moments([kept()], tmp_path / name)


def test_a_moment_that_a_program_points_elsewhere_is_taken_at_its_word(video, tmp_path):
    proxy = write_raw(tmp_path / "proxy.y4m", 200)
    assert export_moments([replace(kept(), video=proxy)], tmp_path / "a.mp4")


def test_relinking(library, video, tmp_path):
    library.kept.put(Moment(video, 1, 2))
    library.kept.put(Moment(write_raw(video.with_name("C2.y4m"), 90, ends=9), 0, 1))
    elsewhere = video.parent.rename(tmp_path / "elsewhere")
    assert [moment.missing for moment in library.kept.all().values()] == [True] * 3
    converted = write_raw(tmp_path / "converted.y4m", 200)
    with pytest.raises(RanetError, match="is not the footage that was kept from C1"):
        library.kept.relink(1, converted)
    library.kept.relink(1, elsewhere / "C1.y4m")
    found = [moment.video for moment in library.kept.all().values() if not moment.missing]
    assert found == [elsewhere / name for name in ("C1.y4m", "C1.y4m", "C2.y4m")]
    library.kept.relink(2, converted, force=True)
    assert (kept().video.read_bytes(), kept().missing) == (raw_video(200), False)


def test_damage_to_either_store_leaves_the_other_working(library, video, home):
    catalogue, moments = home / "index" / "catalogue.sqlite3", home / "user" / "kept.sqlite3"
    sound, renamed = catalogue.read_bytes(), video.rename(video.with_name("monday.y4m"))
    catalogue.write_bytes(b"junk" * 1000)
    with pytest.raises(RanetError, match=r"catalogue\.sqlite3: it is damaged\. Delete that file"):
        Library()
    assert library.kept.all()[1].video == renamed
    catalogue.write_bytes(sound)
    moments.write_bytes(b"junk" * 1000)
    with pytest.raises(RanetError, match=r"kept\.sqlite3: it is damaged\. Restore it"):
        kept()
    assert caught_up(Library()) == {"monday.y4m": "ready"}
    assert moments.read_bytes() == b"junk" * 1000


@pytest.mark.parametrize("is_quick", [False, True])
def test_it_follows_a_copy_though_indexing_stopped_before_the_checksum(
    stand_in, all_large, tmp_path, is_quick
):
    def stop(progress):
        if progress.task.startswith("Checking"):
            raise InterruptedError

    library, video = Library(), write_raw(tmp_path / "old" / "C1.y4m", 50)
    with pytest.raises(InterruptedError):
        library.add(video, stop)
    library.kept.put(library.find("anything")[0], quick=is_quick)
    if is_quick:
        library.kept.all()
    copy = shutil.copy(video, tmp_path / "copy.y4m")
    video.unlink()
    library.add(copy)
    assert (kept().video, kept().missing) == (copy, False)


def test_a_hit_in_supplied_features_is_tied_to_its_footage(library, video, tmp_path):
    library.use_features(video, library.features(video))
    hit = library.find("anything")[0]
    write_raw(video, 200)
    with pytest.raises(RanetError, match="no longer the footage"):
        export_moments([hit], tmp_path / "cut.csv")
