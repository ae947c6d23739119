import json
import subprocess
import sys

import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from events import prove_learning, write_table
from ranet import Library, RanetError, research
from ranet_resources import PRESETS

COLOURS = ("red", "green", "blue")


@pytest.fixture
def dataset(glove, tmp_path):
    """Feature files in which each third of a video shows one colour, and sentences for them."""
    random, lines = np.random.default_rng(0), []
    (tmp_path / "features").mkdir()
    for video in range(10):
        order = random.permutation(3)
        rows = np.eye(3, 8)[order].repeat(10, axis=0) + random.normal(0, 0.1, (30, 8))
        np.save(tmp_path / "features" / f"{video}.npy", rows)
        for place, colour in enumerate(order):
            sentence = "a " * (video % 3) + f"{COLOURS[colour]} thing"
            window = [10 * place, 10 * place + 10]
            lines.append(
                {"video": str(video), "sentence": sentence, "windows": [window], "duration": 30}
            )
    (tmp_path / "labels.jsonl").write_text("\n".join(map(json.dumps, lines)))
    return {"annotations": tmp_path / "labels.jsonl", "features": tmp_path / "features"}


def last_weights(folder):
    return torch.load(folder / "last.pt")["network"]


@pytest.mark.parametrize(("extractor", "weights"), [("i3d-charades",) * 2, ("c3d-fc6", "c3d")])
def test_the_whole_path_learns(tmp_path, seeded, extractor, weights):
    real, shuffled = prove_learning(
        tmp_path, extractor, (weights, seeded(weights)), (6, 2, 3), 32, seconds=3, events=2, kinds=2
    )
    assert real >= 80
    assert shuffled <= 65  # Chance is 50.


def test_training_from_the_command_line(ranet, dataset, home):
    labels, features = dataset.values()
    options = ["--features", features, "--preset", "small", "--name", "colours", "--batch-size", 4]
    status, out, _ = ranet("train", labels, *options, "--epochs", 25)
    assert (status, len(out.splitlines())) == (0, 25)
    assert "colours" in Library().models.inventory().models
    curves = EventAccumulator(str(home / "user/models/colours/tensorboard")).Reload()
    assert len(curves.Scalars("validation/mIoU")) == 25
    assert "is taken" in ranet("train", labels, *options)[2]
    assert "changed: seed" in ranet("train", labels, *options, "--resume", "--seed", 1)[2]

    measure = ("evaluate", labels, "--features", features, "--model", "colours", "--json")
    scores = json.loads(ranet(*measure)[1])
    assert (scores["queries"], scores["R1@0.5"] > 80) == (30, True)
    assert json.loads(ranet(*measure, "--padded-batches")[1]) != scores
    assert Library().models.remove("colours") == [], "all that training wrote is known as ours"


def test_resuming_mid_epoch_is_exact(dataset, tmp_path, monkeypatch):
    preset = tmp_path / "dropout.toml"  # Dropout comes with the position embedding.
    text = (PRESETS / "small.toml").read_text()
    preset.write_text(text.replace("[network]", "[network]\nposition_embedding = true"))
    settings = {**dataset, "preset": str(preset), "epochs": 3, "batch_size": 8}
    unbroken = research.train(name="unbroken", **settings)

    def interrupt(progress):
        if "epoch 2" in progress.task and progress.done == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr("ranet_core.training.paper.SAVE_EVERY_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        research.train(name="broken", on_progress=interrupt, **settings)
    epochs = []
    resumed = research.train(name="broken", resume=True, on_epoch=epochs.append, **settings)
    assert [report.epoch for report in epochs] == [2, 3]
    torch.testing.assert_close(last_weights(resumed), last_weights(unbroken), atol=0, rtol=0)


@pytest.mark.heavy
def test_two_processes_train_as_one_does(dataset, home):
    # 27 queries in batches of 13 leave one process without work in the last step.
    alone = research.train(name="alone", preset="small", epochs=1, batch_size=13, **dataset)
    launch = "-m torch.distributed.run --nproc-per-node 2 --standalone --local-addr 127.0.0.1"
    train = "-m ranet train --name team --preset small --epochs 1 --batch-size 13 --device cpu"
    files = [dataset["annotations"], "--features", dataset["features"]]
    command = [sys.executable, *launch.split(), *train.split(), *files]
    run = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert run.returncode == 0, run.stderr[-3000:]
    assert run.stdout.count("epoch") == 1
    one, two = last_weights(alone), last_weights(home / "user/models/team")
    gaps = torch.cat([(one[key] - two[key]).abs().flatten() for key in one])
    assert gaps.mean() < 1e-5  # One step moves a weight by 2e-3.


def test_mixed_precision_trains(dataset):
    reports = []
    research.train(
        name="mixed",
        preset="small",
        epochs=3,
        precision="bfloat16",
        on_epoch=reports.append,
        **dataset,
    )
    assert reports[-1].loss < reports[0].loss


def test_everything_missing_is_listed_before_training(dataset, home, tmp_path):
    for name in ("3", "7"):
        (dataset["features"] / f"{name}.npy").unlink()
    with pytest.raises(RanetError, match="lacks 2 of 10 videos: 3, 7"):
        research.train(name="never", preset="small", **dataset)
    table = write_table(tmp_path / "a.csv", [["a.mp4", 0, 1, "red"], ["b.mp4", 0, 1, "blue"]])
    with pytest.raises(RanetError, match="lacks 2 of 2 videos"):
        research.train(table, name="never", preset="small", videos=tmp_path, extractor="vgg16")
    assert not (home / "user/models").exists()
