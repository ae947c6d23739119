import numpy as np
import pytest
import torch

from ranet.store import corpus
from ranet.store.corpus import BlockCache, Corpus
from ranet.store.features import Footage
from ranet_core import Snippets


@pytest.fixture(scope="module")
def footage():
    random = np.random.default_rng(0)
    videos = [random.normal(size=(n, 16)).astype(np.float16) for n in (1, 70, 300, 9, 700)]
    return [Footage(Snippets.spread(rows, len(rows))) for rows in videos]


@pytest.mark.parametrize("held_seconds", [0, 400, 10_000])
def test_every_second_is_compared_whatever_fits_in_memory(footage, monkeypatch, held_seconds):
    monkeypatch.setattr(corpus, "BLOCK_SECONDS", 350)
    monkeypatch.setattr(corpus, "HELD_SECONDS", held_seconds)
    everything = Corpus(footage, BlockCache())
    firsts = np.concatenate([video.load().vectors[:, 0] for video in footage])
    np.testing.assert_array_equal(everything.products(torch.eye(16)[0]), firsts)
    assert everything.table.firsts.tolist() == [0, 1, 71, 371, 380, 1080]


def test_a_new_video_does_not_reload_the_rest(footage, monkeypatch):
    monkeypatch.setattr(corpus, "BLOCK_SECONDS", 350)
    loaded, cache = [], BlockCache()
    videos = [Footage(video.load()) for video in footage]
    for n, (video, own) in enumerate(zip(videos, footage, strict=True)):
        video.load = lambda n=n, own=own: loaded.append(n) or own.load()
    for searched in (videos[:3], videos[4:], videos[:4]):
        Corpus(searched, cache)
    assert loaded == [0, 1, 2, 4, 2, 3]
