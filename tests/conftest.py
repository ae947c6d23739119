import pytest
from make_awkward_videos import make_all

from feature_extractors.siglip import siglip_weights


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
