import hashlib
import random

import pytest

from feature_extractors.weights import WeightFile, Weights
from ranet_core import RanetError

CONTENT = random.Random(0).randbytes(3_000_000)


@pytest.fixture
def weights(file_server, tmp_path):
    file_server.files["/w.bin"] = CONTENT
    digest = hashlib.sha256(CONTENT).hexdigest()
    file = WeightFile("w.bin", f"{file_server.url}/w.bin", len(CONTENT), digest)
    return Weights("test", "Test weights", "CC0", (file,), tmp_path / "weights")


@pytest.mark.parametrize("honours_ranges", [True, False])
def test_a_cancelled_download_resumes(weights, file_server, honours_ranges):
    def cancel_midway(progress):
        if progress.done > 1_000_000:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        weights.download(cancel_midway)
    assert not weights.installed
    file_server.honours_ranges = honours_ranges
    weights.download()
    assert file_server.offsets[-1] > 1_000_000
    assert weights.path("w.bin").read_bytes() == CONTENT

    weights.download()
    assert len(file_server.offsets) == 2, "installed weights need no network"


def test_a_damaged_download_is_discarded(weights, file_server):
    file_server.files["/w.bin"] = CONTENT[::-1]
    with pytest.raises(RanetError, match="arrived damaged"):
        weights.download()
    assert not list(weights.folder.glob("w.bin*"))


def test_a_failed_download_names_the_address(weights, file_server):
    file_server.files.clear()
    with pytest.raises(RanetError, match=r"Cannot download .*w\.bin.*404"):
        weights.download()


def test_installing_from_a_folder(weights, tmp_path):
    with pytest.raises(RanetError, match=r"there is no .*w\.bin"):
        weights.copy_from(tmp_path)
    (tmp_path / "w.bin").write_bytes(b"other")
    with pytest.raises(RanetError, match="checksum"):
        weights.copy_from(tmp_path)
    (tmp_path / "w.bin").write_bytes(CONTENT)
    weights.copy_from(tmp_path)
    assert weights.installed


def test_checksums_as_git_and_torchvision_publish_them(tmp_path):
    (path := tmp_path / "hello").write_bytes(b"hello\n")
    assert WeightFile("", "", 6, git_hash="ce013625030ba8dba906f756967f9e9ca394464a").matches(path)
    assert WeightFile("", "", 6, sha256="5891b5b5").matches(path)
    assert not WeightFile("", "", 6, git_hash="0" * 40).matches(path)
