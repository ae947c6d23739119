import json
import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest
import torch

import plain_networks
from feature_extractors.glove import Glove
from feature_extractors.siglip import siglip_weights
from file_server import FileServer
from helpers import write_word_vectors
from make_awkward_videos import make_all
from ranet import Library
from ranet.cli import main
from ranet.home import Home
from ranet.models import ModelManager
from ranet.models.card import Card, save_model
from ranet.models.presets import load_preset
from ranet_core import fingerprint
from ranet_resources import SAMPLE_VIDEO
from stand_in import install as install_stand_in


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Run the window's tests last: PyTorch's compiler crashes on import once Qt has loaded Mesa."""
    items.sort(key=lambda item: "gui" in item.path.parts)
    for item in items:
        if not {"siglip", "seeded", "checkpoint", "qapp", "qtbot"}.isdisjoint(item.fixturenames):
            item.add_marker("heavy")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Keep every test away from the user's own library."""
    monkeypatch.setenv("RANET_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(scope="session")
def awkward(tmp_path_factory):
    """The folder of awkward videos, and the true facts about each."""
    folder = tmp_path_factory.mktemp("awkward")
    return folder, make_all(folder)


@pytest.fixture(scope="session")
def siglip():
    """The real SigLIP 2 weights, downloaded once for the machine."""
    weights = siglip_weights(Home.locate().weights)
    weights.download()
    return weights


@pytest.fixture(scope="session")
def indexed_home(siglip, tmp_path_factory):
    """A library that holds the sample. Copy it, through `sample_home`, before changing it."""
    folder = tmp_path_factory.mktemp("indexed")
    with Library(folder) as library:
        library.add(SAMPLE_VIDEO)
        library.find("a cat")
    return folder


@pytest.fixture
def sample_home(indexed_home, home):
    return shutil.copytree(indexed_home, home)


@pytest.fixture
def warm_home(indexed_home, home):
    """An empty library that need not measure the processor again."""
    shutil.copytree(indexed_home / "cache", home / "cache")
    return home


@pytest.fixture
def stand_in(monkeypatch):
    """Index and search with made-up vectors, which is quick and needs no weights."""
    install_stand_in(monkeypatch.setattr)


@pytest.fixture
def ranet(capsys):
    """Run the command line, and return its exit status, standard output and standard error."""

    def run(*arguments):
        with pytest.raises(SystemExit) as ending:
            main([str(argument) for argument in arguments])
        return ending.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def file_server():
    with FileServer() as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="session")
def seeded(tmp_path_factory):
    """Give the path of a file of seeded weights with the published keys and shapes."""
    folder = tmp_path_factory.mktemp("seeded")
    makers = {
        "i3d-kinetics": lambda: plain_networks.seeded_i3d(400),
        "i3d-charades": lambda: plain_networks.seeded_i3d(157),
        "c3d": plain_networks.seeded_c3d,
        "vgg16": plain_networks.seeded_vgg,
    }

    def path(name):
        if not (folder / name).exists():  # In the format from before PyTorch 1.6, as published.
            torch.save(makers[name](), folder / name, _use_new_zipfile_serialization=False)
        return folder / name

    yield path
    shutil.rmtree(folder)


@pytest.fixture
def glove(home, tmp_path):
    """Install a few made-up word vectors as GloVe."""
    words = ["a", "person", "opens", "the", "door", "red", "green", "blue", "thing"]
    ModelManager(Home.locate()).install(
        ["glove"], write_word_vectors(tmp_path / "words.txt", words)
    )


@pytest.fixture
def checkpoint(tmp_path):
    """Write a file as the authors saved theirs, with the published keys and shapes of a preset."""
    published = json.loads((Path(__file__).parent / "fixtures/checkpoint_shapes.json").read_text())

    def write(preset):
        torch.manual_seed(0)
        shapes = published[preset]["state_dict"]
        state = {key: 0.03 * torch.randn(shape) for key, shape in shapes.items()}
        torch.save(state, tmp_path / "authors.pkl", _use_new_zipfile_serialization=False)
        return tmp_path / "authors.pkl"

    return write


@pytest.fixture
def paper_model(glove, checkpoint):
    """Store a published configuration, with seeded weights, that takes the test's word vectors."""

    def store(name, preset):
        home = Home.locate()
        words, _ = Glove(ModelManager(home).weights["glove"]).about
        card = Card("imported", preset, load_preset(preset), words_identity=words)
        save_model(home.models / name, card, torch.load(checkpoint(preset)))

    return store


@pytest.fixture(scope="session")
def sample_library(indexed_home):
    """For tests that only search."""
    with Library(indexed_home) as library:
        yield library


@pytest.fixture
def all_large(monkeypatch):
    """Treat every file as a large one, whose sample is only its two ends."""
    for name, value in {"WHOLE_UP_TO_BYTES": 200, "BLOCKS": 2, "BLOCK_BYTES": 64}.items():
        monkeypatch.setattr(fingerprint, name, value)


@pytest.fixture
def mount():
    """Give a function that mounts something at a folder, or with nothing to mount unmounts it."""
    if sys.platform != "linux" or os.geteuid() != 0:
        pytest.skip("Mounting needs root on Linux.")
    mounted = []

    def run(place, *what):
        if not what:
            subprocess.run(["umount", "-l", place], check=True)
            mounted.remove(place)
            return place
        place.mkdir(parents=True, exist_ok=True)
        if subprocess.run(["mount", *what, place]).returncode:
            pytest.skip("Mounting is not allowed here.")
        mounted.append(place)
        return place

    yield run
    for place in reversed(mounted):
        subprocess.run(["umount", "-l", place])
