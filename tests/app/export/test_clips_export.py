import shutil

import numpy as np
import pytest

from feature_extractors.video import VideoReader
from feature_extractors.video.sound import read_sound
from helpers import PLAYABLE
from make_awkward_videos import read_stamp
from ranet import Moment, RanetError, export_moments
from ranet_resources import SAMPLE_VIDEO


@pytest.mark.parametrize("name", PLAYABLE)
def test_a_clip_holds_exactly_the_frames_on_screen(awkward, tmp_path, name):
    facts = awkward[1][name]
    start, end = (round(share * facts["duration"], 2) + 0.005 for share in (0.55, 0.9))
    (path,) = export_moments([Moment(awkward[0] / name, start, end + 0.01)], tmp_path / "out.mp4")
    first = max(time for time in facts["frame_times"] if time <= start + 0.001)
    expected = [time for time in facts["frame_times"] if first <= time < end + 0.009]
    with VideoReader(path) as clip:
        frames = list(clip.frames())
        assert frames[0].size == pytest.approx((facts["width"], facts["height"]), abs=1)
        assert [read_stamp(frame.rgb()) for frame in frames] == [(time, True) for time in expected]
        assert frames[0].rgb().max() > 215, "white stays white, from HDR too"
        assert clip.end_seconds >= min(end, facts["duration"]) - start - 0.002
        steps = np.diff([frame.time_seconds for frame in frames[1:]])
        assert steps == pytest.approx(np.diff(expected[1:]), abs=0.002)


def test_a_reel_keeps_sound_in_step_across_sizes_and_silence(awkward, tmp_path):
    moments = [
        Moment(SAMPLE_VIDEO, 3.75, 4.25),
        Moment(awkward[0] / "rotate_90.mp4", 1.25, 1.75),
        Moment(SAMPLE_VIDEO, 14.75, 15.25),
    ]
    (path,) = export_moments(moments, tmp_path / "reel.mp4", handles_seconds=0.25)
    with VideoReader(path) as reel:
        assert reel.measure_duration() == pytest.approx(3, abs=0.01)
        upright = reel.frame_at(1.5).rgb()
        assert read_stamp(upright[:, 219:421]) == (1.48, True)
        origin = reel.info.origin_seconds
    loud = np.abs(np.concatenate(list(read_sound(path, origin, 0, 8000)))[:, 0]) > 600
    # The sample's notes begin with its shots, at 4 s and 15 s.
    assert loud.argmax() / 8000 == pytest.approx(0.5, abs=0.02)
    assert loud[8400:].argmax() / 8000 + 1.05 == pytest.approx(2.5, abs=0.02)


def test_a_video_is_never_replaced(tmp_path):
    source, other = (shutil.copy(SAMPLE_VIDEO, tmp_path / name) for name in ("a.mp4", "b.MP4"))
    (tmp_path / "link.csv").symlink_to(source)
    for target, name in (
        (source, None),
        (other, None),
        (other, "csv"),
        (tmp_path / "link.csv", None),
    ):
        with pytest.raises(RanetError, match="would replace"):
            export_moments([Moment(source, 0, 1)], target, name)
    assert source.read_bytes() == other.read_bytes() == SAMPLE_VIDEO.read_bytes()
    for _ in range(2):  # Our own earlier export may go, unless it is what we are reading.
        (clip,) = export_moments([Moment(source, 0, 0.2)], tmp_path / "clip.mp4")
    with pytest.raises(RanetError, match="would replace a video"):
        export_moments([Moment(clip, 0, 0.1)], clip)


def test_a_cancelled_export_leaves_nothing(tmp_path):
    def cancel_in_the_second(progress):
        if "-02-" in progress.task:
            raise KeyboardInterrupt

    moments = [Moment(SAMPLE_VIDEO, 0, 0.5), Moment(SAMPLE_VIDEO, 5, 5.5)]
    with pytest.raises(KeyboardInterrupt):
        export_moments(moments, tmp_path / "cut.mp4", "clips", on_progress=cancel_in_the_second)
    assert not list(tmp_path.iterdir())
    files = export_moments(moments, tmp_path / "cut.mp4", "clips")
    assert [file.name for file in files] == ["cut-01-sample.mp4", "cut-02-sample.mp4"]
