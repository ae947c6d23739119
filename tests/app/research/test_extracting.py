import json
import shutil

import h5py
import numpy as np
import pytest

from events import make_events, write_table
from helpers import write_raw
from ranet import Library, RanetError, research
from ranet_resources import SAMPLE_VIDEO


def test_extract_resumes_packs_and_feeds_training(ranet, warm_home, glove, tmp_path):
    videos, out = tmp_path / "videos", tmp_path / "out"
    table = write_table(tmp_path / "labels.csv", make_events(videos, 2, 3, 2, 3, seed=0))
    command = ("--extractor", "siglip2", "--out", out, "--json")
    assert ranet("extract", videos / "0-0.mp4", *command)[0] == 0
    first = np.load(out / "0-0.npy")
    assert (first.shape, first.dtype) == ((3, 768), np.float32)

    _, lines, _ = ranet("extract", videos, *command, "--format", "hdf5")
    assert [json.loads(line)["status"] for line in lines.splitlines()] == ["unchanged", "indexed"]
    with h5py.File(out / "features.hdf5") as packed:
        np.testing.assert_array_equal(packed["0-0"], first)
    assert not list(out.glob("*.npy"))

    twin = shutil.copy(SAMPLE_VIDEO, tmp_path / "0-1.mov")
    assert "already has other features called 0-1" in ranet("extract", twin, *command)[2]
    assert "Use another folder" in ranet("extract", videos, *command[2:], "--extractor", "vgg16")[2]

    # The manifest tells the model where its features came from, so that it can read video.
    research.train(table, name="own", preset="small", features=out / "features.hdf5", epochs=1)
    with Library(model="own") as library:
        library.add(videos)
        assert len(library.find("a red thing")) == 5
    for source in ({"features": out}, {"videos": videos}):
        assert research.evaluate(table, **source)["R5@0.3"] == 100


def test_another_extractors_features_are_refused(checkpoint, tmp_path):
    Library().models.import_checkpoint(checkpoint("charades/vgg-dot+gat"), "vgg")
    np.save(tmp_path / "sample.npy", np.ones((9, 4096)))
    line = {"name": "sample", "duration": 38, "decoder": "pyav", "video_id": "0"}
    line |= {"extractor": "vgg16", "identity": "vgg16-123"}
    (tmp_path / "features.jsonl").write_text(json.dumps(line))
    with pytest.raises(RanetError, match="not trained on features from vgg16-123"):
        Library(model="vgg").use_features(SAMPLE_VIDEO, tmp_path / "sample.npy")


@pytest.mark.parametrize("case", ["the video changes", "it is packed", "a dataset has its name"])
def test_extract_never_replaces_the_users_array(stand_in, ranet, tmp_path, case):
    video, out, mine = write_raw(tmp_path / "a.y4m", 50), tmp_path / "out", np.ones((7, 5), "f4")
    command = ("extract", video, "--extractor", "siglip2", "--out", out)
    assert ranet(*command)[0] == 0
    if case == "a dataset has its name":
        with h5py.File(out / "features.hdf5", "w") as file:
            file["a"] = mine
    else:
        np.save(out / "a.npy", mine)
    before = {path: path.read_bytes() for path in out.glob("*.*") if path.is_file()}
    if case == "the video changes":
        write_raw(video, 200)
    status, _, err = ranet(*command, "--format", "npy" if case == "the video changes" else "hdf5")
    assert (status, "is not as `ranet extract` wrote it" in err) == (1, True)
    assert {path: path.read_bytes() for path in before} == before


def test_extract_replaces_its_own_array_when_the_video_changes(stand_in, ranet, tmp_path):
    out, seen = tmp_path / "out", set()
    for shade in (50, 120, 200):
        command = ("extract", write_raw(tmp_path / "a.y4m", shade), "--extractor", "siglip2")
        assert ranet(*command, "--out", out, "--format", "hdf5")[0] == 0
        with h5py.File(out / "features.hdf5") as file:
            seen.add(file["a"][:].tobytes())
    assert len(seen) == 3
