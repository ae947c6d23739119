import hashlib
import random
from concurrent.futures import CancelledError

import pytest
from huggingface_hub import constants

from feature_extractors.weights import HubWeights, WeightFile, Weights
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


@pytest.fixture
def hub_weights(file_server, tmp_path, monkeypatch):
    commit = "a" * 40
    file_server.files[path := f"/some/model/resolve/{commit}/w.bin"] = CONTENT
    template = file_server.url + "/{repo_id}/resolve/{revision}/{filename}"
    for name, value in {
        "ENDPOINT": file_server.url,
        "HUGGINGFACE_CO_URL_TEMPLATE": template,
        "HF_HUB_CACHE": str(tmp_path / "hub"),
        "DOWNLOAD_CHUNK_SIZE": 500_000,
    }.items():
        monkeypatch.setattr(constants, name, value)
    monkeypatch.setenv("HF_TOKEN", "made-up")
    digest = hashlib.sha256(CONTENT).hexdigest()
    file = WeightFile("w.bin", file_server.url + path, len(CONTENT), digest)
    return HubWeights("test", "Test", "CC0", (file,), tmp_path / "own", "some/model", commit)


def large_files(folder):
    return [path for path in folder.rglob("*") if path.is_file() and path.stat().st_size > 1000]


def test_a_hub_download_reports_cancels_and_sends_only_the_token(
    hub_weights, file_server, tmp_path
):
    def cancel_midway(progress):
        if progress.done > 1_000_000:
            raise CancelledError

    with pytest.raises(CancelledError):
        hub_weights.download(cancel_midway)
    assert (hub_weights.installed, large_files(tmp_path)) == (False, [])
    reports = []
    hub_weights.download(reports.append)
    assert [report.done for report in reports] == [*range(0, 3_000_001, 500_000)]
    assert hub_weights.path("w.bin").read_bytes() == CONTENT
    for path, headers in file_server.requests:
        assert (path.endswith("w.bin"), headers["Authorization"]) == (True, "Bearer made-up")
        assert "torch" not in headers["User-Agent"]
    hub_weights.remove()
    assert (hub_weights.installed, large_files(tmp_path)) == (False, [])


def test_the_token_goes_to_no_other_host(weights, file_server, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "made-up")
    weights.download()
    assert [headers["Authorization"] for _, headers in file_server.requests] == [None]


def test_a_damaged_hub_download_is_discarded(hub_weights, file_server):
    file_server.files = dict.fromkeys(file_server.files, CONTENT[::-1])
    with pytest.raises(RanetError, match="arrived damaged"):
        hub_weights.download()
    assert not hub_weights.installed


def test_a_copy_stays_out_of_the_hubs_cache(hub_weights, tmp_path):
    (tmp_path / "w.bin").write_bytes(CONTENT)
    hub_weights.copy_from(tmp_path)
    assert hub_weights.path("w.bin").read_bytes() == CONTENT
    assert not (tmp_path / "hub").exists()
    hub_weights.remove()
    assert large_files(tmp_path) == [tmp_path / "w.bin"]


@pytest.mark.parametrize("kind", ["weights", "hub_weights"])
def test_removing_a_link_leaves_the_file_that_it_leads_to(request, tmp_path, kind):
    (weights := request.getfixturevalue(kind)).download()
    installed, own = weights.path("w.bin"), tmp_path / "my only copy"
    own.write_bytes(CONTENT)
    installed.unlink()
    installed.symlink_to(own)
    weights.remove()
    assert (weights.installed, own.read_bytes() == CONTENT) == (False, True)
