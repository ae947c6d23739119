import json
import os
from pathlib import Path

import numpy as np
import pytest
import torch

from ranet import Library, RanetError
from ranet.models.presets import load_preset, preset_names
from ranet_core.network import RaNet
from ranet_resources import SAMPLE_VIDEO

PUBLISHED = json.loads((Path(__file__).parents[2] / "fixtures/checkpoint_shapes.json").read_text())
I3D, VGG = "charades/i3d-finetune-dynamic+gat", "charades/vgg-dynamic+gat"


@pytest.fixture
def as_published(glove, monkeypatch):
    """Let the few test words pass for the published vocabulary."""
    monkeypatch.setattr("ranet.models.paper.PUBLISHED_WORDS", 9)


@pytest.mark.parametrize("name", PUBLISHED)
def test_presets_have_the_published_keys_and_shapes(name):
    preset = load_preset(name)
    shapes = {key: list(value.shape) for key, value in RaNet(preset.network).state_dict().items()}
    assert shapes == PUBLISHED[name]["state_dict"]
    assert preset.nms_threshold == PUBLISHED[name]["nms_threshold"]
    assert (preset.extractor is not None) == (name == I3D or name.startswith("tacos"))
    assert name in preset_names()


def test_a_checkpoint_of_another_shape_is_refused_with_its_preset(ranet, checkpoint):
    file = checkpoint(VGG)
    status, _, err = ranet("models", "import", file, "--preset", I3D, "--name", "mine")
    assert status == 1
    assert f"It fits the preset {VGG}" in err
    assert ranet("models", "import", file, "--name", "mine")[0] == 0
    assert f"Imported as {VGG}; feature files only" in ranet("models", "list")[1]
    assert "is taken" in ranet("models", "import", file, "--name", "mine")[2]
    assert "cannot be a model's name" in ranet("models", "remove", "../..")[2]
    assert ranet("models", "remove", "mine")[0] == 0
    assert "mine" not in ranet("models", "list")[1]


def test_a_checkpoint_that_would_run_code_is_refused(ranet, tmp_path):
    class Hostile:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save({"weight": Hostile()}, tmp_path / "bad.pkl")
    status, _, err = ranet("models", "import", tmp_path / "bad.pkl", "--preset", I3D, "--name", "x")
    assert status == 1
    assert "would run code" in err
    assert not (tmp_path / "ran").exists()


def test_the_i3d_checkpoint_runs_on_video(ranet, checkpoint, seeded, as_published, awkward):
    ranet("models", "import", checkpoint(I3D), "--preset", I3D, "--name", "i3d")
    install = ("models", "download", "i3d-charades", "--from", seeded("i3d-charades"))
    assert "checksum" in ranet(*install)[2]
    assert ranet(*install, "--custom")[0] == 0
    video = awkward[0] / "under_a_second.mp4"
    status, out, err = ranet(
        "find", "a person, zyx, opens the door.", video, "--model", "i3d", "--json"
    )
    assert (status, len(json.loads(out)["moments"])) == (0, 5)
    assert "re-made" in err
    assert "does not know: “zyx”\n" in err


def test_the_vgg_checkpoint_runs_only_on_feature_files(checkpoint, as_published, tmp_path):
    Library().models.import_checkpoint(checkpoint(VGG), "vgg")
    np.save(tmp_path / "right.npy", np.random.default_rng(0).random((200, 4096)))
    np.save(tmp_path / "narrow.npy", np.ones((200, 500)))
    with Library(model="vgg") as library:
        with pytest.raises(RanetError, match="cannot read video"):
            library.add(SAMPLE_VIDEO)
        with pytest.raises(RanetError, match="500 wide"):
            library.use_features(SAMPLE_VIDEO, tmp_path / "narrow.npy")
        library.use_features(SAMPLE_VIDEO, tmp_path / "right.npy")
        result = library.find("a door")
        (score_map,) = result.scores[SAMPLE_VIDEO].maps
        assert score_map.edges_seconds == pytest.approx(np.linspace(0, 38, 17))
        assert (result.found, result.notes) == (True, ())
        assert not library.find("xyzzy").found


def test_a_published_checkpoint_refuses_other_word_vectors(checkpoint, glove):
    Library().models.import_checkpoint(checkpoint(VGG), "vgg")
    with pytest.raises(RanetError, match="other word vectors"):
        _ = Library(model="vgg").model.ranker


def test_the_papers_model_explains_itself_by_attention(paper_model, tmp_path):
    paper_model("vgg", VGG)
    np.save(tmp_path / "f.npy", np.random.default_rng(0).random((200, 4096)))
    with Library(model="vgg") as library:
        library.use_features(SAMPLE_VIDEO, tmp_path / "f.npy")
        explanation = library.explain(library.find("The red door")[0])
    words, weights = zip(*explanation.words, strict=True)
    assert (words, explanation.attention.shape) == (("the", "red", "door"), (2, 16))
    assert (sum(weights), explanation.attention.sum()) == pytest.approx((1, 1), abs=1e-4)


def test_removing_a_model_leaves_what_the_user_put_beside_it(ranet, checkpoint, home, tmp_path):
    models = home / "user" / "models"
    for name in ("mine", "linked"):
        Library().models.import_checkpoint(checkpoint(VGG), name)
    (models / "mine" / "notes.txt").write_text("what worked")
    status, _, err = ranet("models", "remove", "mine")
    assert (status, "notes.txt" in err) == (0, True)
    assert [path.name for path in (models / "mine").iterdir()] == ["notes.txt"]
    (models / "linked").symlink_to((models / "linked").rename(tmp_path / "elsewhere"))
    assert ranet("models", "remove", "linked")[0] == 0
    assert (tmp_path / "elsewhere" / "model.safetensors").exists()
    assert Library().models.names() == ["default"]
