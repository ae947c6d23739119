import shutil
import threading

import pytest

from feature_extractors.siglip import siglip_weights
from file_server import FileServer
from make_awkward_videos import make_all
from ranet import Library
from ranet.cli import main
from ranet_resources import SAMPLE_VIDEO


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
    weights = siglip_weights()
    weights.download()
    return weights


@pytest.fixture(scope="session")
def indexed_home(siglip, tmp_path_factory):
    """A library that holds the sample. Copy it, through `sample_home`, before changing it."""
    folder = tmp_path_factory.mktemp("indexed")
    with Library(folder) as library:
        library.add(SAMPLE_VIDEO)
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
