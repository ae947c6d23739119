"""The real extractor around a fake tower, on the path that every long video takes."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from feature_extractors import siglip
from feature_extractors.encoders import all_encoders
from feature_extractors.siglip import extractor as module
from feature_extractors.video import VideoReader
from helpers import write_video
from ranet_core import Snippets

SECONDS, SHOT_SECONDS = 100, 7


class FakeRuntime:
    """A picture's vector is made from its colour, so that it tells which shot it is."""

    precision, workers = "float32", 2

    def __init__(self, tensors, cache_folder):
        pass

    def encode(self, picture):
        shot = round(picture[..., 0].mean() / 16)
        return torch.nn.functional.one_hot(torch.tensor(shot), 16).float()

    def pool(self):
        return ThreadPoolExecutor(self.workers)


@pytest.fixture
def extractor(monkeypatch):
    monkeypatch.setattr(module, "VisionRuntime", FakeRuntime)
    return module.SiglipExtractor(SimpleNamespace(path=Path), Path())


@pytest.fixture(scope="module", params=[4, 40], ids=["camera keyframes", "web keyframes"])
def video(request, tmp_path_factory):
    """Four frames a second. Each shot has its own red, and its own place for a green bar."""

    def picture(shot):
        frame = np.full((32, 64, 3), (16 * shot, 0, 0), np.uint8)
        frame[:, 16 * (shot % 4) :][:, :16, 1] = 200
        return frame

    pictures = (picture(n // (4 * SHOT_SECONDS)) for n in range(4 * SECONDS))
    path = tmp_path_factory.mktemp("shots") / "shots.mp4"
    return write_video(path, pictures, rate=4, g=str(request.param), sc_threshold="0")


def extract(extractor, video, *span):
    with VideoReader(video) as reader:
        return Snippets.join(list(extractor.extract(reader, *span)))


def test_parts_in_any_order_are_what_one_pass_gives(extractor, video):
    whole = extract(extractor, video)
    assert whole.vectors.argmax(axis=1).tolist() == [n // SHOT_SECONDS for n in range(SECONDS)]
    assert whole.cuts_seconds.tolist() == [*range(SHOT_SECONDS, SECONDS, SHOT_SECONDS)]
    last, middle, first = (extract(extractor, video, *span) for span in ((64,), (32, 64), (0, 32)))
    parts = [first, middle, last]
    assert [(part.start_seconds, part.end_seconds) for part in parts] == [
        (0, 32),
        (32, 64),
        (64, 100),
    ]
    for name in ("vectors", "times_seconds", "cuts_seconds", "thumbnails"):
        np.testing.assert_array_equal(getattr(Snippets.join(parts), name), getattr(whole, name))


def test_a_glance_sees_the_keyframe_before_each_time(extractor, video):
    with VideoReader(video) as reader:
        shots = [vector.argmax() for vector in extractor.glance(reader, [0, 20.6, 50.6, 90.6, 100])]
    assert shots[:4] == [0, 20 // SHOT_SECONDS, 50 // SHOT_SECONDS, 90 // SHOT_SECONDS]
    assert shots[4] in {90 // SHOT_SECONDS, 99 // SHOT_SECONDS}


@pytest.mark.parametrize("pixels_a_frame", [0, 1], ids=["still", "panning"])
@pytest.mark.parametrize("keyframe_gap", [25, 15, 12, 250])
def test_every_event_of_a_second_is_encoded(extractor, tmp_path, pixels_a_frame, keyframe_gap):
    """Each event is a small square, whose red tells which it is. They start at all phases."""
    scene = (
        np.random.default_rng(0).integers(0, 255, (9, 140, 3), np.uint8).repeat(8, 0).repeat(8, 1)
    )
    scene[..., 0], starts = 0, [60 * event + 7 + event for event in range(15)]

    def picture(index):
        frame = scene[:, pixels_a_frame * index :][:, :128].copy()
        for event, start in enumerate(starts, 1):
            if start <= index < start + 25:
                frame[32:48, 56:72] = 16 * event, 0, 0
        return frame

    def encode(picture):
        return torch.eye(16)[round(picture[112:136, 106:118, 0].mean() / 16)]

    extractor.runtime.encode, options = encode, {"g": str(keyframe_gap), "sc_threshold": "0"}
    video = write_video(tmp_path / "a.mp4", map(picture, range(925)), 25, crf="12", **options)
    vectors = extract(extractor, video).vectors
    assert set(vectors.max(axis=1)) == {1}, "none is a blend of others"
    assert set(vectors.argmax(axis=1)) == set(range(16))


def test_a_picture_that_has_not_changed_is_not_encoded_again(extractor, video):
    encoded, encode = [], extractor.runtime.encode
    extractor.runtime.encode = lambda picture: encoded.append(1) or encode(picture)
    assert len(extract(extractor, video).vectors) == SECONDS
    assert len(encoded) < SECONDS / 4


def test_a_setting_is_part_of_the_identity():
    source = Path(siglip.__file__).read_text()
    changed = {}
    exec(source.replace("\nCUT_COSINE = ", "\nCUT_COSINE = 12345\n_ = "), changed)
    encoder = all_encoders(Path())["siglip2"]
    assert not replace(encoder, settings=changed["SETTINGS"]).is_current(encoder.settings_id)
