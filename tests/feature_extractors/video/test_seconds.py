from contextlib import closing

import numpy as np
import pytest

from feature_extractors.video import VideoReader
from feature_extractors.video.keyframes import KeyframeReader
from feature_extractors.video.seconds import CutSeeker, each_second
from helpers import PLAYABLE, assert_shows, write_video
from make_awkward_videos import draw_stamp, read_stamp
from ranet_resources import SAMPLE_VIDEO


@pytest.mark.parametrize("name", PLAYABLE)
def test_every_file_gives_each_second_with_its_true_time(awkward, name):
    facts = awkward[1][name]
    with VideoReader(awkward[0] / name) as video:
        seconds = list(each_second(video, 0))
    assert video.end_seconds == pytest.approx(facts["duration"], abs=0.002)
    assert [second.index for second in seconds] == list(range(len(seconds)))
    assert abs(len(seconds) - facts["duration"]) <= 1
    for second in seconds:
        assert_shows(second.frame.rgb((224, 224)), second.time_seconds, facts)


@pytest.mark.parametrize(
    ("suffix", "options"),
    [
        ("mp4", "keyint=10"),
        ("mkv", "keyint=10"),
        ("ts", "keyint=5:open-gop=1:bframes=3"),
        ("mp4", "keyint=1"),
    ],
)
def test_dense_keyframes_stand_for_their_seconds(tmp_path, suffix, options):
    pictures = (draw_stamp(frame / 20, 320, 180) for frame in range(703))
    path = write_video(
        tmp_path / f"a.{suffix}", pictures, **{"x264-params": f"{options}:scenecut=0"}
    )
    with KeyframeReader(path) as keys:
        assert keys.are_dense()
    runs = []
    for first in (0, 32, 64):
        with VideoReader(path) as video:
            runs.append(list(each_second(video, first)))
        assert video.end_seconds == pytest.approx(70.3)
    assert [int(second.time_seconds) for second in runs[0][:70]] == list(range(70))
    assert sum(second.frame.coded.key_frame for second in runs[0]) >= 63
    for second in runs[0]:
        assert read_stamp(second.frame.rgb())[0] == pytest.approx(
            second.time_seconds / 2, abs=0.001
        )
    times = [[second.time_seconds for second in run] for run in runs]
    assert (times[1], times[2]) == (times[0][32:], times[0][64:])


def test_a_cut_between_keyframes_is_placed_to_the_frame(tmp_path):
    shots = (
        np.random.default_rng(0).integers(0, 255, (2, 9, 16, 3), np.uint8).repeat(8, 1).repeat(8, 2)
    )
    pictures = (shots[int(frame >= 53)] for frame in range(120))
    path = write_video(tmp_path / "cut.mp4", pictures, g="10", sc_threshold="0")
    with VideoReader(path) as video, closing(CutSeeker(path)) as seeker:
        cuts = [seeker.find(*second.unseen) for second in each_second(video, 0) if second.unseen]
    assert cuts == [[pytest.approx(5.3)]]


def shot(seed, frame=0):
    """Each seed gives a shot of its own, in which the picture moves by 3 pixels a frame."""
    blocks = np.random.default_rng(int(seed)).integers(0, 255, (3, 40, 3), np.uint8)
    return blocks.repeat(24, 0).repeat(32, 1)[:, 3 * frame :][:, :128].copy()


def changes_by_second(path):
    with VideoReader(path) as video:
        return [second.cuts_seconds for second in each_second(video, 0)]


def changes_between(path, first, last):
    return [cut for own in changes_by_second(path) for cut in own if first < cut <= last]


def test_the_samples_cuts_are_found():
    cuts = {round(cut, 3) for cut in changes_between(SAMPLE_VIDEO, 0, 38)}
    assert {4, 10, 15, 18, 24, 28, 33} <= cuts


def test_a_cut_is_placed_to_the_frame_and_stillness_has_none(tmp_path):
    pictures = (np.full((36, 64, 3), 40 if index < 13 else 200, np.uint8) for index in range(40))
    path = write_video(tmp_path / "cut.mp4", pictures)
    assert changes_by_second(path) == [[], [pytest.approx(1.3)], [], []]


@pytest.mark.parametrize("cut", range(39, 62, 3))
def test_a_cut_amid_fast_motion_is_placed_to_the_frame(tmp_path, cut):
    """Three frames in four are of the kind that decoding passes over."""
    pictures = (shot(frame >= cut, frame) for frame in range(200))
    options = {"x264-params": "cpu-independent=1:scenecut=0:b-adapt=0:bframes=3:b-pyramid=none"}
    path = write_video(tmp_path / "cut.mp4", pictures, 25, **options)
    assert changes_between(path, 1.5, 2.5) == [pytest.approx(cut / 25)]


@pytest.mark.parametrize("between", [shot(2), 0 * shot(2)], ids=["a brief shot", "black"])
def test_both_ends_of_what_lies_between_two_samples_are_placed(tmp_path, between):
    pictures = [shot(0)] * 44 + [between] * 10 + [shot(1)] * 46
    path = write_video(tmp_path / "cuts.mp4", pictures, 25)
    assert changes_between(path, 0, 4) == pytest.approx([44 / 25, 54 / 25])
