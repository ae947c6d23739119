"""Subtitles beside a video count only for the video that they lie beside."""

import shutil

import pytest

from helpers import caught_up, write_raw
from ranet import Library


def say(video, words):
    video.with_suffix(".srt").write_text(f"1\n00:00:00,100 --> 00:00:00,900\n{words}\n")


def sayers(library, words):
    caught_up(library)
    return [moment.video.stem for moment in library.find(words, only="speech")]


@pytest.fixture
def talk(tmp_path):
    say(talk := write_raw(tmp_path / "drive" / "talk.y4m", 50), "budget")
    return talk


@pytest.fixture
def library(stand_in, talk):
    library = Library()
    library.add(talk.parent)
    return library


def test_they_stay_with_a_video_that_leaves_them_behind_until_its_name_is_taken(library, talk):
    talk.rename(talk.with_stem("monday"))
    assert sayers(library, "budget") == ["monday"]
    say(write_raw(talk, 200), "hiring")
    assert (sayers(library, "budget"), sayers(library, "hiring")) == ([], ["talk"])


def test_two_videos_that_trade_names_trade_subtitles(library, talk):
    say(other := write_raw(talk.with_stem("other"), 200), "hiring")
    caught_up(library)
    aside = talk.rename(talk.with_stem("aside"))
    other.rename(talk)
    aside.rename(other)
    assert (sayers(library, "budget"), sayers(library, "hiring")) == (["talk"], ["other"])


@pytest.mark.parametrize(("fate", "expected"), [("offline", ["copy"]), ("removed", [])])
def test_they_serve_a_copy_while_their_own_video_is_in_the_library(
    library, talk, tmp_path, fate, expected
):
    library.add(shutil.copy(talk, tmp_path / "copy.y4m"))
    if fate == "offline":
        talk.parent.rename(tmp_path / "away")
    else:
        library.remove(talk.parent)
    assert sayers(library, "budget") == expected


def test_a_video_with_an_unknown_extension_has_them_too(library, tmp_path):
    say(video := write_raw(tmp_path / "dive.insv", 90), "turtle")
    library.add(video)
    assert sayers(library, "turtle") == ["dive"]
