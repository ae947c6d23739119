import os
from pathlib import Path

import numpy as np
import pytest

from feature_extractors.video import SampleGrid, VideoReader, sample_frames
from feature_extractors.video.changes import looks_the_same
from feature_extractors.video.sound import read_sound
from helpers import PLAYABLE, assert_shows, write_video
from make_awkward_videos import draw_stamp, read_stamp
from ranet_core import RanetError
from ranet_resources import SAMPLE_VIDEO


@pytest.mark.parametrize("name", PLAYABLE)
@pytest.mark.parametrize("grid", [SampleGrid(1, 0.5), SampleGrid(0.13)], ids=["sparse", "dense"])
def test_samples_are_the_frames_on_screen(awkward, monkeypatch, name, grid):
    folder, expected = awkward
    facts = expected[name]
    monkeypatch.chdir(folder)
    with VideoReader(Path(name)) as video:
        samples = list(sample_frames(video.frames(only=grid), grid))
        size = (facts["width"], facts["height"])
        assert (video.info.width_pixels, video.info.height_pixels) == size
        assert samples[0][1].rgb().shape == (size[1], size[0], 3)
        assert video.end_seconds == pytest.approx(facts["duration"], abs=0.002)
    count = max(1, grid.count_before(facts["duration"]))
    assert [index for index, _ in samples] == list(range(count))
    for index, frame in samples:
        assert_shows(frame.rgb((224, 224)), grid.time(index), facts)


@pytest.mark.parametrize("name", PLAYABLE)
def test_seeking_in_any_order(awkward, name):
    folder, expected = awkward
    facts = expected[name]
    with VideoReader(folder / name) as video:
        assert video.stored_duration() == pytest.approx(facts["duration"], abs=0.002)
        for share in (0.71, 0.13, 0.99, 0, 0.5, 0.26, 3):
            seconds = share * facts["duration"]
            assert_shows(video.frame_at(seconds).rgb(), seconds, facts)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("bad_empty.mp4", "empty"),
        ("bad_text.mp4", "not a video"),
        ("bad_audio_only.mp4", "no video stream"),
        ("bad_no_index.mp4", "index is missing"),
        ("absent.mp4", "No such file"),
        (".", "not a file"),
    ],
)
def test_refusals_name_the_file_and_the_cause(awkward, name, cause):
    path = awkward[0] / name
    with pytest.raises(RanetError) as refusal:
        VideoReader(path)
    assert cause in str(refusal.value).split(f"{path}: ")[1]


def test_a_text_file_is_not_played_as_a_terminal(tmp_path):
    (tmp_path / "notes.txt").write_text("Scene one, take two.\n" * 500)
    with pytest.raises(RanetError, match="not a video"):
        VideoReader(tmp_path / "notes.txt")


def test_a_name_that_is_not_valid_text(tmp_path):
    path = tmp_path / os.fsdecode(b"caf\xe9.mp4")
    path.write_bytes(SAMPLE_VIDEO.read_bytes())
    with VideoReader(path) as video:
        assert video.info.width_pixels == 640


def test_damage_is_counted(awkward):
    with VideoReader(awkward[0] / "damaged_middle.mp4") as video:
        list(video.frames())
        assert video.damaged_packets == 1


def test_skipping_saves_frames_and_keeps_the_samples_exact(tmp_path):
    pictures = (draw_stamp(index / 25, 192, 108) for index in range(500))
    path = write_video(tmp_path / "b.mp4", pictures, 25, bf="3", b_strategy="0", sc_threshold="0")
    grid = SampleGrid(1, 0.5)
    with VideoReader(path) as video:
        frames = list(video.frames(only=grid))
    assert len(frames) < 320
    stamps = [read_stamp(frame.rgb())[0] for _, frame in sample_frames(frames, grid)]
    assert stamps == pytest.approx([second + 0.48 for second in range(20)])


def test_noise_is_no_change_but_a_distant_figure_is():
    random = np.random.default_rng(0)
    still, noisy = (random.normal(120, 4, (224, 224, 3)).astype(np.uint8) for _ in range(2))
    assert looks_the_same(still, noisy)
    noisy[101:109, 51:53] = 40
    assert not looks_the_same(still, noisy)


def test_sound_starts_where_asked():
    sound = np.concatenate(list(read_sound(SAMPLE_VIDEO, 0, 9.5, 8000)))
    assert len(sound) / 8000 == pytest.approx(28.5, abs=0.1)
    # The third shot's note begins at 10 s.
    assert np.argmax(np.abs(sound[:, 0]) > 300) / 8000 == pytest.approx(0.5, abs=0.02)
