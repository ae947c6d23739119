"""What is heard of a file's tracks and channels."""

import numpy as np
import pytest

from feature_extractors.speech.whisper import _mono
from feature_extractors.video.reader import read_info
from recordings import MPEG2, Sound, beeps, heard, pitches, record

ENGLISH, FRENCH = {"language": "eng"}, {"language": "fra"}


def live(channel, of):
    return tuple(500 * (number == channel) for number in range(1, of + 1))


@pytest.mark.parametrize(
    ("name", "sounds", "left", "right"),
    [
        ("a.mxf", [Sound((p,)) for p in (500, 900, 0, 1300)], {500}, {900, 1300}),
        ("a.mov", [Sound((p,)) for p in (500, 900, 1300)], {500, 1300}, {900, 1300}),
        ("a.mov", [Sound((0, 0)), Sound((500, 900))], {500}, {900}),
        ("a.mp4", [Sound((500,), "aac"), Sound((900,), "aac")], {500}, {900}),
        ("a.mkv", [Sound((500,))], {500}, {500}),
        ("a.mkv", [Sound(live(4, of=8))], set(), {500}),
        ("a.mkv", [Sound(live(31, of=32))], {500}, set()),
        ("a.mov", [Sound(live(4, of=8), layout="7.1")], {500}, {500}),
        ("a.mkv", [Sound(live(3, of=6), "ac3", "5.1(side)")], {500}, {500}),
        ("a.mkv", [Sound((500,), tags=ENGLISH), Sound((900,), tags=FRENCH)], {500}, {500}),
        ("a.mkv", [Sound((900,), tags={"title": "Commentary"}), Sound((500,))], {500}, {500}),
        (
            "a.mkv",
            [Sound((900, 900), "aac"), Sound((500, 0), "aac", is_default=True)],
            {500},
            set(),
        ),
        ("a.mp4", [Sound((p, 0), "aac", is_default=True) for p in (500, 900)], {500, 900}, set()),
    ],
)
def test_what_a_person_expects_is_heard(tmp_path, name, sounds, left, right):
    sound = heard(record(tmp_path / name, 2, sounds, "mpeg2video", MPEG2), 0.5)
    assert (pitches(sound[:, 0]), pitches(sound[:, 1])) == (left, right)
    assert beeps(sound) == pytest.approx([0.5], abs=0.025)


def test_a_track_that_cannot_be_decoded_is_passed_over(tmp_path):
    sounds = [Sound((900, 900), "alac", is_default=True), Sound((500, 500), "aac")]
    path = record(tmp_path / "phone.mov", 1, sounds)
    path.write_bytes(path.read_bytes().replace(b"alac", b"apac"))
    assert pitches(heard(path)[:, 0]) == {500}
    assert read_info(path).sound_choices == [1]


def test_each_track_can_be_chosen_after_the_mix(tmp_path):
    sounds = [Sound((900,), tags={"title": "Commentary"}), Sound((500,)), Sound((1300,))]
    path = record(tmp_path / "a.mkv", 1, sounds)
    assert read_info(path).sound_choices == [None, 1, 2, 0]
    assert [pitches(heard(path, track=n)[:, 1]) for n in range(3)] == [{900}, {500}, {1300}]


def test_a_loud_mix_is_turned_down_and_not_clipped(tmp_path):
    sound = heard(record(tmp_path / "a.mkv", 2, [Sound((500,) * 8, level=0.8)]), 0.5)
    assert pitches(sound[:, 0]) == {500}, "clipping would add overtones"
    assert np.abs(sound).max() > 0.9


def test_a_track_that_ends_early_does_not_hold_up_the_others(tmp_path):
    path = record(tmp_path / "a.mov", 9, [Sound(span=(0, 1)), Sound(span=(1.5, 9))])
    assert beeps(heard(path)) == pytest.approx([0, *range(2, 9)], abs=0.002)


def test_sides_of_opposite_sign_do_not_cancel_for_transcription():
    wave = (8000 * np.sin(np.arange(1000) / 5)).astype(np.int16)
    same, opposite = (next(_mono([np.column_stack([wave, s * wave])], 1000)) for s in (1, -1))
    assert same == pytest.approx(wave / 32768) and opposite == pytest.approx(same)
