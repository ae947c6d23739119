import numpy as np
import pytest
import torch

from ranet_core.head.network import EvidenceHead
from ranet_core.training import head as training
from ranet_core.training.splices import CaptionedClips, Splicer
from ranet_resources import DEFAULT_HEAD


def unit(vectors):
    return (vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)).astype(np.float32)


@pytest.fixture
def train(monkeypatch):
    """Train briefly on made-up clips, each of which is a noisy copy of its own direction."""
    monkeypatch.setattr(training, "WINDOW_LENGTHS", (10,))
    random = np.random.default_rng(0)
    looks = random.normal(size=(40, 1, 256))
    clips = CaptionedClips(
        unit(looks + 0.2 * random.normal(size=(40, 6, 256))).reshape(-1, 256),
        [(6 * index, 6 * index + 6) for index in range(40)],
        unit(looks + 4 * random.normal(size=(40, 5, 256))),
    )
    bank = torch.from_numpy(unit(random.normal(size=(20, 256))))
    return lambda steps, seed: (training.train_head(clips, bank, steps, seed), clips)


def test_training_lowers_the_loss_on_new_splices(train):
    head, clips = train(60, seed=0)
    splicer = Splicer(clips, seed=1)
    splices = [splicer.draw(10) for _ in range(64)]
    barely_trained, _ = train(12, seed=0)
    assert training.splice_loss(head, splices) < 0.8 * training.splice_loss(barely_trained, splices)


def test_a_seed_repeats_and_a_saved_head_loads(train, tmp_path):
    train(3, seed=5)[0].save(tmp_path / "head.safetensors")
    loaded = EvidenceHead.load(tmp_path / "head.safetensors")
    torch.testing.assert_close(
        loaded.state_dict(), train(3, seed=5)[0].state_dict(), atol=0, rtol=0
    )


def test_the_shipped_head_is_small():
    assert DEFAULT_HEAD.stat().st_size < 5_000_000
