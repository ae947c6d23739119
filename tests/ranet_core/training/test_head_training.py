"""Training and calibrating on made-up clips, in which a query is true for the second shot."""

import numpy as np
import pytest
import torch

from ranet_core import Snippets
from ranet_core.head.evidence import Banks
from ranet_core.head.lens import Lens
from ranet_core.head.network import EvidenceHead
from ranet_core.head.search import OneVideo, Search
from ranet_core.training import head as training
from ranet_core.training.calibrating import best_sightings, calibrate
from ranet_core.training.samples import Sampler
from ranet_core.training.takes import EncodedQuery, unit
from ranet_resources import DEFAULT_HEAD, PICTURE_HEAD

MAKERS = ("alone", "among_others", "look_alike", "lasting", "faint", "brief", "fixed_camera")
WIDTH = 256


def make_queries(clips, seed):
    random, queries = np.random.default_rng(seed), []
    for _ in range(clips):
        looks, cut = random.normal(size=(3, WIDTH)), int(random.integers(3, 12))
        rows = unit(
            looks[:2].repeat([cut, 15 - cut], axis=0) + 0.2 * random.normal(size=(15, WIDTH))
        )
        present, absent = unit(looks[1:] + 3 * random.normal(size=(2, WIDTH)))
        video = Snippets.spread(rows, 15)
        queries += [EncodedQuery(video, present, [(cut, 15)]), EncodedQuery(video, absent, [])]
    return queries


def train(steps, seed):
    queries = make_queries(60, seed=0)
    vectors = torch.from_numpy(np.stack([query.vector for query in queries]))
    frames = torch.from_numpy(np.concatenate([query.video.vectors for query in queries]))
    lens = Lens(torch.zeros(WIDTH), torch.zeros(WIDTH, 1), torch.tensor(1.0), torch.zeros(WIDTH))
    torch.manual_seed(seed)
    head = EvidenceHead(lens, Banks.summarise(vectors[:20], frames, vectors, 0.1))
    training.train_head(head, Sampler(queries, {"alone": 1}, seed), steps)
    return head, queries


@pytest.fixture(autouse=True)
def short_windows(monkeypatch):
    monkeypatch.setattr(training, "WINDOW_LENGTHS", (15,))


def test_a_trained_head_finds_what_is_present_and_only_that():
    head, queries = train(120, seed=0)
    videos = [query.video for query in queries[::2]]
    calibrate(head, queries, [*best_sightings(head, queries, videos)])
    right = []
    for query in make_queries(20, seed=1):
        search = Search(head, OneVideo(query.video), torch.from_numpy(query.vector)[None])
        right.append([each.span for each in search.best(None)] == query.windows)
    assert np.mean(right) >= 0.8


@pytest.mark.parametrize("maker", MAKERS)
@pytest.mark.parametrize("length", [4, 15, 64])
def test_a_sample_has_the_length_asked_for_and_spans_within_it(maker, length):
    sampler = Sampler(make_queries(20, seed=0), {maker: 1}, seed=0)
    takes = [sampler.draw(length)[0] for _ in range(30)]
    for take in takes:
        assert (take.frames.shape, take.edges.shape) == ((length, WIDTH), (length + 1,))
        assert (np.diff(take.edges) > 0).all()
        assert ((take.spans >= 0) & (take.spans <= take.edges[-1])).all()
    assert any(len(take.spans) for take in takes) == (maker != "look_alike")


def test_a_seed_repeats_and_a_saved_head_loads(tmp_path):
    train(12, seed=5)[0].save(tmp_path / "head.safetensors")
    loaded = EvidenceHead.load(tmp_path / "head.safetensors")
    torch.testing.assert_close(
        loaded.state_dict(), train(12, seed=5)[0].state_dict(), atol=0, rtol=0
    )


def test_the_shipped_heads_are_small():
    assert DEFAULT_HEAD.stat().st_size + PICTURE_HEAD.stat().st_size < 5_000_000
