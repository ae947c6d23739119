import gc
import sys

import numpy as np
import psutil
import pytest
import torch
from huggingface_hub import hf_hub_download
from transformers import AutoTokenizer, SiglipModel

from feature_extractors.siglip import REPO, REVISION, TENSORS, int8, runtime
from feature_extractors.siglip.extractor import SiglipExtractor
from feature_extractors.siglip.text import SiglipTextEncoder
from feature_extractors.siglip.towers import VisionTower
from feature_extractors.video import VideoReader
from helpers import write_video
from ranet_core import Snippets
from ranet_resources import SAMPLE_VIDEO


@pytest.fixture(scope="module")
def pictures():
    with VideoReader(SAMPLE_VIDEO) as video:
        return torch.from_numpy(np.stack([video.frame_at(t).rgb((224, 224)) for t in (5, 26)]))


def test_both_towers_match_transformers(siglip, pictures):
    for name in ("config.json", "tokenizer.json", "tokenizer_config.json"):
        hf_hub_download(REPO, name, revision=REVISION)
    reference = SiglipModel.from_pretrained(siglip.path(TENSORS).parent)
    sentences = ["a dog jumps into the pool", "ein hund 🐕"]
    tokens = AutoTokenizer.from_pretrained(siglip.path(TENSORS).parent)(
        sentences, padding="max_length", max_length=64, return_tensors="pt"
    )
    with torch.inference_mode():
        expected = reference(tokens.input_ids, pictures.permute(0, 3, 1, 2) / 127.5 - 1)
    seen = VisionTower(siglip.path(TENSORS))(pictures)
    read = SiglipTextEncoder(siglip).encode([" A dog  jumps into the POOL", sentences[1]])
    torch.testing.assert_close(seen, expected.image_embeds, atol=1e-4, rtol=0)
    torch.testing.assert_close(read, expected.text_embeds, atol=1e-4, rtol=0)


def test_the_chosen_precision_stays_close_to_float32(siglip, indexed_home):
    chosen = runtime.VisionRuntime(siglip.path(TENSORS), indexed_home / "cache").tower
    with VideoReader(SAMPLE_VIDEO) as video:  # One from each shot, mirrored so as to be new.
        shots = [video.frame_at(at).rgb((224, 224)) for at in (2, 5, 12, 16, 20, 26, 30, 35)]
    unseen = torch.from_numpy(np.stack(shots)).flip(2)
    cosines = (chosen(unseen) * VisionTower(siglip.path(TENSORS))(unseen)).sum(dim=1)
    assert cosines.mean() >= 0.97


def test_an_inaccurate_precision_is_not_chosen(siglip, tmp_path, monkeypatch):
    monkeypatch.setattr(int8, "WEIGHT_LIMIT", 1)
    assert runtime.VisionRuntime(siglip.path(TENSORS), tmp_path).precision != "int8"


def test_only_changed_pictures_are_encoded(siglip, indexed_home, tmp_path):
    scene = np.full((360, 640, 3), 150, np.uint8)
    crossed = scene.copy()
    crossed[200:214, 300:305] = 30  # Someone far away.
    path = write_video(tmp_path / "still.mp4", [scene] * 9 + [crossed] + [scene] * 10, rate=1)
    extractor, encoded = SiglipExtractor(siglip, indexed_home / "cache"), []
    extractor.runtime.tower.register_forward_hook(lambda _, __, out: encoded.append(len(out)))
    with VideoReader(path) as video:
        snippets = Snippets.join(list(extractor.extract(video)))
    assert sum(encoded) == 3
    assert np.flatnonzero(np.diff(snippets.vectors, axis=0).any(axis=1)).tolist() == [8, 9]
    assert snippets.times_seconds.tolist() == [second + 0.5 for second in range(20)]


def test_someone_small_who_crosses_a_wide_shot_survives(siglip, indexed_home, tmp_path):
    with VideoReader(SAMPLE_VIDEO) as video:
        scenes = [video.frame_at(7).rgb().copy() for _ in range(24)]
        person = video.frame_at(12).rgb((64, 36))[:, 22:42]
    for step, second in enumerate(range(9, 14)):
        scenes[second][310:346, 40 + 120 * step :][:, :20] = person
    # Lossless, or the traces that the codec leaves afterwards count for as much as the person.
    with VideoReader(write_video(tmp_path / "wide.mp4", scenes, rate=1, qp="0")) as video:
        rows = Snippets.join(
            list(SiglipExtractor(siglip, indexed_home / "cache").extract(video))
        ).vectors
    assert sorted((rows @ rows[0]).argsort()[:5]) == [9, 10, 11, 12, 13]


def test_the_fast_text_tower_stays_close_to_float32(siglip, indexed_home):
    sentences = ["the dog jumps into the pool", "一只猫"]
    fast, exact = (
        SiglipTextEncoder(siglip, cache).encode(sentences)
        for cache in (indexed_home / "cache", None)
    )
    assert (fast * exact).sum(dim=1).min() >= 0.997


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux gives the size of each mapping.")
def test_a_tower_maps_no_more_than_twice_its_own_weights(siglip):
    path, process = siglip.path(TENSORS), psutil.Process()

    def mapped():
        gc.collect()
        maps = process.memory_maps(grouped=True)
        return sum(each.size for each in maps if each.path == str(path.resolve()))

    before, tower = mapped(), VisionTower(path)
    own = sum(tensor.nbytes for tensor in tower.state_dict().values())
    assert own <= mapped() - before <= 2.1 * own
