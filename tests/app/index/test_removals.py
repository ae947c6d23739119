"""A removal sticks, and hides nothing else."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from helpers import caught_up, states, write_raw
from ranet import Library, RanetError
from stand_in import write_ramp


def stored_files(library):
    return [
        path
        for path in library.home.index.rglob("*")
        if path.is_file() and "sqlite" not in path.name
    ]


@pytest.mark.parametrize("task", ["Indexing", "Checking"])
@pytest.mark.parametrize("what", ["video", "folder"])
def test_a_removal_during_indexing_sticks(library, all_large, tmp_path, task, what):
    (tmp_path / "footage").mkdir()
    video, removed = write_ramp(tmp_path / "footage" / "long.mp4", 70), []

    def remove(progress):
        if (
            progress.task.startswith(task)
            and (progress.done > 40 or task == "Checking")
            and not removed
        ):
            removed.append(Library().remove(video if what == "video" else video.parent))

    assert (library.add(video.parent, remove), removed) == ([], [1])
    assert (caught_up(library), stored_files(library)) == ({}, [])


def test_a_video_removed_while_it_waits_its_turn_is_passed_over(library, folder):
    results = library.add_each([folder])
    next(results)
    library.remove(folder / "z.y4m")
    assert [result.video.name for result in results] == ["private.y4m"]
    assert "z.y4m" not in caught_up(library)


@pytest.mark.parametrize("is_indexed", [True, False])
@pytest.mark.parametrize("what", ["day 2/private.y4m", "day 2"])
def test_a_removal_outlasts_searches_and_renames(ranet, library, folder, what, is_indexed):
    library.add(folder) if is_indexed else library.enqueue([folder])
    library.remove(folder / what)
    assert ranet("find", "anything", folder)[0] == 0
    assert ranet("find", "anything", folder.parent)[0] == 0
    (folder / "day 2" / "private.y4m").rename(folder / "day 2" / "renamed.y4m")
    assert set(caught_up(library)) == {"a.y4m", "z.y4m"}
    assert ranet("index", folder)[0] == 0
    assert states(library)["renamed.y4m"] == "ready"


def test_a_removed_folder_stays_shut_but_for_what_is_added_again(library, folder):
    library.add(folder)
    library.remove(folder / "day 2")
    write_raw(folder / "day 2" / "later.y4m", 200)
    library.add(write_raw(folder / "day 2" / "wanted" / "b.y4m", 210).parent)
    write_raw(folder / "day 2" / "wanted" / "c.y4m", 220)
    assert set(states(library)) == {"a.y4m", "z.y4m", "b.y4m", "c.y4m"}


def test_a_video_added_alone_and_removed_stays_out_of_a_search_of_its_folder(
    ranet, library, folder
):
    library.add(folder / "a.y4m")
    library.remove(folder / "a.y4m")
    out = ranet("find", "anything", folder, "--json", "--top", 99)[1]
    assert {Path(m["video"]).name for m in json.loads(out)["moments"]} == {
        "private.y4m",
        "z.y4m",
    }


@pytest.mark.parametrize("by_another", [False, True])
def test_a_removed_video_is_not_searched_through_supplied_features(library, folder, by_another):
    library.add(folder)
    library.use_features(video := folder / "a.y4m", features := library.features(video))
    (Library() if by_another else library).remove(video)
    assert video not in {moment.video for moment in library.find("anything", top=99)}
    library.use_features(video, features)
    assert video in {moment.video for moment in library.find("anything", top=99)}


def test_a_removal_that_was_cut_short_is_finished_by_the_next_refresh(library, folder, monkeypatch):
    library.add(folder)
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(shutil, "rmtree", lambda *_, **__: sys.exit())
        library.remove(folder)
    assert (states(library), stored_files(library)) == ({}, [])


def test_an_empty_name_is_not_the_current_folder(ranet, library, folder, monkeypatch):
    library.add(folder)
    monkeypatch.chdir(folder)
    for command in (["library", "remove"], ["index"], ["find", "anything"]):
        status, _, err = ranet(*command, "")
        assert (status > 0, "empty" in err) == (True, True)
    with pytest.raises(RanetError, match="empty"):
        library.remove("")
    assert len(states(library)) == 3


@pytest.mark.parametrize("fate", ["deleted", "renamed"])
def test_another_video_may_take_a_removed_ones_name(library, folder, fate):
    library.add(folder)
    library.remove(video := folder / "a.y4m")
    if fate == "deleted":
        video.unlink()
        library.refresh()
    else:
        video.rename(folder / "renamed.y4m")
    write_raw(video, 250).touch()
    assert set(caught_up(library)) == {"a.y4m", "private.y4m", "z.y4m"}


def test_a_removed_video_stays_out_when_it_grows_or_is_reached_by_a_link(ranet, library, folder):
    library.add(folder)
    library.remove(folder / "a.y4m")
    with (folder / "a.y4m").open("ab") as file:
        file.write(b"FRAME\n" + bytes(384))
    library.remove(folder / "z.y4m")
    (folder / "second name.y4m").hardlink_to(folder / "z.y4m")
    assert set(caught_up(library)) == {"private.y4m"}
    library.remove(folder / "day 2" / "private.y4m")
    (link := folder.with_name("link")).symlink_to(folder / "day 2")
    ranet("find", "anything", link)
    assert caught_up(library) == {}


@pytest.mark.parametrize("is_deleted", [True, False])
def test_removing_a_duplicate_never_hides_the_copy_that_was_left(library, folder, is_deleted):
    shutil.copytree(folder / "day 2", folder / "backup")
    library.add(folder)
    library.remove(folder / "backup" / "private.y4m")
    if is_deleted:
        shutil.rmtree(folder / "backup")
    else:
        (folder / "backup").rename(folder / "older")
    (folder / "day 2").rename(folder / "monday")
    library.refresh()
    private = [each for each in library.listing().videos if each.video.stem == "private"]
    assert [(each.video.parent.name, each.state) for each in private] == [("monday", "ready")]


def test_a_removal_stays_with_its_file_and_not_with_a_copy(library, folder):
    library.add(folder)
    library.remove(video := folder / "a.y4m")
    video.touch()
    shutil.copy(video, folder / "copy.y4m")
    library.refresh()
    assert set(caught_up(library)) == {"copy.y4m", "private.y4m", "z.y4m"}


def test_a_removal_outlasts_renumbering(library, folder):
    library.add(folder)
    library.remove(folder / "a.y4m")
    (folder / "z.y4m").rename(folder / "last.y4m")
    (folder / "a.y4m").rename(folder / "z.y4m")
    assert caught_up(library) == {"last.y4m": "ready", "private.y4m": "ready"}
