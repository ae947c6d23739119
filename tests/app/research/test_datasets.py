"""Datasets of videos, with an extractor that is added as docs/architecture.md says."""

import json

import numpy as np
import pytest

from feature_extractors import encoders
from feature_extractors.encoders import Encoder
from feature_extractors.weights import WeightFile, Weights
from helpers import states
from ranet import Library, research
from stand_in import MeanColour, write_ramp


@pytest.fixture
def videos(tmp_path):
    (folder := tmp_path / "videos").mkdir()
    for number in range(3):
        write_ramp(folder / f"{number}.mp4", 40, 80 * number)
    lines = (
        {"video": f"{n}.mp4", "sentence": s, "windows": [[1, 9]]}
        for n in range(3)
        for s in ("red", "blue")
    )
    (folder / "labels.jsonl").write_text("\n".join(map(json.dumps, lines)))
    return folder


@pytest.mark.parametrize("file_count", [0, 2])
def test_an_added_extractor_extracts_trains_and_searches(
    ranet, glove, videos, file_server, tmp_path, monkeypatch, file_count
):
    file_server.files |= {f"/{n}.bin": bytes([n]) for n in range(file_count)}
    files = tuple(WeightFile(path[1:], file_server.url + path, 1) for path in file_server.files)

    def with_ours(folder, others=encoders.all_encoders):
        weights = Weights("colours", "Colours", "CC0", files, folder)
        return others(folder) | {"colours": Encoder("colours", 3, weights, MeanColour, {})}

    monkeypatch.setattr(encoders, "all_encoders", with_ours)
    assert ranet("extract", videos, "--extractor", "colours", "--out", tmp_path / "out")[0] == 0
    assert np.load(tmp_path / "out" / "2.npy")[7] == pytest.approx([7, 0, 160], abs=4)
    train = ("train", videos / "labels.jsonl", "--preset", "small", "--epochs", 1, "--name", "mine")
    assert ranet(*train, "--videos", videos, "--extractor", "colours")[0] == 0
    assert states(Library()) == {}
    assert "colours features" in ranet("models", "list")[1]
    status, out, _ = ranet("find", "red", videos, "--model", "mine", "--json")
    assert (status, len(json.loads(out)["moments"])) == (0, 5)


def test_evaluating_and_tuning_add_nothing_to_the_library_but_use_what_it_has(stand_in, videos):
    Library().add(videos / "0.mp4")
    reports = []
    assert research.evaluate(videos / "labels.jsonl", videos=videos, on_progress=reports.append)
    research.train(videos / "labels.jsonl", name="mine", preset="default", epochs=1)
    assert states(Library()) == {"0.mp4": "ready"}
    assert {r.task for r in reports if "Indexing" in r.task} == {"Indexing 1.mp4", "Indexing 2.mp4"}
