"""Searching by example."""

import json

import numpy as np
import pytest
from PIL import ExifTags, Image

from feature_extractors.video.thumbnails import correlation_with, thumbnail
from helpers import still
from ranet import Example, Library, Moment
from ranet_core import Snippets
from ranet_resources import SAMPLE_VIDEO


def test_a_cropped_sideways_photo_finds_its_shot(ranet, sample_home, tmp_path):
    upright, exif = Image.fromarray(still(12)[30:330, 100:560]), Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    upright.transpose(Image.Transpose.ROTATE_90).save(tmp_path / "photo.jpg", exif=exif, quality=60)
    assert np.abs(Example.read(tmp_path / "photo.jpg").picture - np.float32(upright)).mean() < 5
    status, out, _ = ranet(
        "find", "--like", tmp_path / "photo.jpg", "--json", "--plot", tmp_path / "map.npz"
    )
    answer = json.loads(out)
    assert (status, answer["query"], answer["found"]) == (0, "like photo.jpg", True)
    assert (answer["moments"][0]["start"], answer["moments"][0]["end"]) == pytest.approx(
        (10, 15), abs=1
    )
    assert np.nanmax(np.load(tmp_path / "map.npz")["scores"]) == pytest.approx(
        answer["moments"][0]["score"], abs=1e-3
    )


def test_a_moment_finds_its_shot_and_a_stranger_is_not_found(sample_library):
    best = sample_library.find_like(Moment(SAMPLE_VIDEO, 29, 30))[0]
    assert (best.start_seconds, best.end_seconds) == pytest.approx((28, 33), abs=1)
    with Library(sample_library.home.index.parent) as other:
        other.use_features(
            SAMPLE_VIDEO, Snippets.spread(other.features(SAMPLE_VIDEO).vectors[:18], 18)
        )
        assert not other.find_like(Example(still(20))).found, "the cat comes later"


@pytest.mark.parametrize(
    ("size", "cause"), [(0, "not a JPEG"), (900, "damaged"), (None, "No such file")]
)
def test_a_broken_image_gets_a_message(ranet, tmp_path, size, cause):
    Image.fromarray(still(20)).save(path := tmp_path / "photo.png")
    path.unlink() if size is None else path.write_bytes(path.read_bytes()[:size])
    status, _, err = ranet("find", "--like", path)
    assert status == 1
    assert cause in err.split("photo.png: ")[1]


def test_a_crop_is_recognised_among_frames_that_differ_little():
    frames = [still(20).copy() for _ in range(6)]
    for step, frame in enumerate(frames):
        frame[150:210, 150 + 50 * step :][:, :30] = 0
    fits = correlation_with(
        frames[4][25:320, 70:600], np.stack([*map(thumbnail, [*frames, still(7)])])
    )
    assert (fits.argmax(), fits.max() > 0.9, fits[-1] < 0.7) == (4, True, True)


def test_a_blank_picture_is_a_crop_of_nothing():
    blank = np.full((90, 160, 3), 40, np.uint8)
    assert correlation_with(blank, thumbnail(still(20))[None]).tolist() == [0]
    assert correlation_with(still(20), thumbnail(blank)[None]).tolist() == [0]
