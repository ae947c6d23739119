"""Subtitles beside a video count only for the video that they lie beside."""

import shutil

import pytest

from helpers import caught_up, write_raw
from ranet import Library
from ranet.index.sidecars import owner_key, sidecars_in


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
    say(video := write_raw(tmp_path / "dive.rec", 90), "turtle")
    library.add(video)
    assert sayers(library, "turtle") == ["dive"]


@pytest.mark.parametrize(
    ("videos", "name", "owner"),
    [
        (["a", "b"], "Subs/a.en.srt", "a"),
        (["a", "b"], "SUBTITLES/French/B.vtt", "b"),
        (["a.1", "a.2"], "subs/A.2/2_English.srt", "a.2"),
        (["film", "film-sample"], "Subs/2_English.srt", "film"),
        (["a", "b"], "Subs/English.srt", None),
        (["film"], "Subs/another film.srt", None),
        (["film"], "Subs/episode 2/English.srt", None),
        (["film"], "English.srt", None),
        (["Cafe\u0301"], "Subs/CAF\u00c9/en.srt", "Cafe\u0301"),
        (["Caf\u00e9"], "Cafe\u0301.srt", "Caf\u00e9"),
    ],
)
def test_whose_they_are(tmp_path, videos, name, owner):
    for each in (name, *(f"{video}.mp4" for video in videos)):
        write_raw(tmp_path / each, 0)
    expected = {owner_key(tmp_path / f"{owner}.mp4"): [tmp_path / name]} if owner else {}
    assert sidecars_in(tmp_path) == expected


def test_those_in_a_folder_of_their_own_are_followed(library, talk):
    (subs := talk.parent / "Subs" / "talk").mkdir(parents=True)
    say(subs / "2_English", "hiring")
    assert sayers(library, "hiring") == ["talk"]
    shutil.rmtree(subs)
    assert sayers(library, "hiring") == []


def test_a_problem_stays_in_sight_until_it_is_mended(ranet, library, talk):
    with talk.with_suffix(".srt").open("a") as file:
        file.write("\n2\n00:09:00,000 --> 00:09:01,000\nlate\n")
    revision = library.revision()
    assert sayers(library, "budget") == ["talk"]
    assert library.revision() > revision
    (note,) = Library().find("late").notes
    assert note.endswith("talk.srt: 1 line timed outside the video cannot be searched.")
    assert f"{talk}\n  {note}\n" in ranet("library", "list")[1]
    assert library.find("late", only="picture").notes == ()
    say(talk, "mended")
    assert sayers(library, "mended") == ["talk"]
    assert (library.find("late").notes, library.listing().videos[0].warning) == ((), None)


def test_a_video_with_only_telemetry_waits_to_be_transcribed(library, talk):
    assert library.waiting(speech=True) == []
    say(talk, "GPS(10.0000,20.0000,16) BAROMETER:1.5 ISO:100")
    assert (sayers(library, "barometer"), library.waiting(speech=True)) == ([], [talk])
