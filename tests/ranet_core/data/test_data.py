import json
from itertools import pairwise
from pathlib import Path

import h5py
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ranet import research
from ranet_core import RanetError
from ranet_core.data.annotations import read_annotations
from ranet_core.data.batches import resample
from ranet_core.data.feature_files import feature_files
from ranet_core.data.names import match_videos
from ranet_core.data.records import Annotation
from ranet_core.metrics import query_scores

PUBLISHED = Path(__file__).parents[4] / "shared" / "data" / "annotations"
needs_published = pytest.mark.skipif(
    not PUBLISHED.exists(), reason="the published annotations are not beside the checkout"
)


@needs_published
@pytest.mark.parametrize(
    ("name", "kept", "dropped"),
    [
        ("charades_sta/charades_sta_train.txt", 12_404, 4),
        ("charades_sta/charades_sta_test.txt", 3_720, 0),
        ("activitynet_captions/train.json", 37_417, 4),
        ("activitynet_captions/val.json", 17_505, 0),
        ("activitynet_captions/test.json", 17_031, 0),
        ("tacos/train.json", 9_790, 0),
        ("tacos/val.json", 4_436, 0),
        ("tacos/test.json", 4_001, 0),
    ],
)
def test_published_counts(name, kept, dropped):
    found = read_annotations(PUBLISHED / name)
    assert (len(found.annotations), found.dropped) == (kept, dropped)


@needs_published
def test_published_scores(tmp_path):
    folder = PUBLISHED / "qvhighlights"
    scores = research.evaluate(
        folder / "highlight_val_release.jsonl", predictions=folder / "sample_val_preds.jsonl"
    )
    assert [round(scores[key], 2) for key in ("R1@0.5", "R1@0.7", "mAP")] == [53.94, 34.84, 32.2]

    path = PUBLISHED / "charades_sta" / "charades_sta_test.txt"
    blind = (
        {"query": q.sentence, "moments": [{"video": q.video, "start": 0, "end": end}]}
        for q in read_annotations(path).annotations
        if (end := 0.31 * q.duration_seconds)
    )
    (tmp_path / "blind.jsonl").write_text("\n".join(map(json.dumps, blind)))
    scores = research.evaluate(path, predictions=tmp_path / "blind.jsonl")
    assert [round(scores[key], 1) for key in ("R1@0.5", "R1@0.7")] == [30.6, 15.8]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "video,start,end,sentence\nv.mp4,1.5,83.5,a door\n"),
        ("a.csv", "v.mp4,1.5,8.35E+01,a door"),
        ("a.CSV", "\ufeffMy labels\r\n\r\nSentence;Video;Start (s);End\r\na door;v.mp4;1,5;1:23,5"),
        ("a.tsv", 'video\tstart\tend\tsentence\t\n\t\t\t\nv.mp4\t0:01.5\t0:01:23.5\t"a door"\t\n'),
        ("a.txt", "v.mp4 1.5 83.5##a door.\r\n"),
        ("a.jsonl", '{"video": "v.mp4", "sentence": "a door", "windows": [[1.5, 83.5]]}\n\n'),
    ],
)
def test_formats_agree(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    expected = [Annotation("v.mp4", "a door", ((1.5, 83.5),))]
    assert read_annotations(tmp_path / name).annotations == expected


def test_tacos_counts_in_frames_and_is_capped(tmp_path):
    video = {"fps": 10, "num_frames": 50, "timestamps": [[5, 70], [9, 9]], "sentences": ["a", "b"]}
    (tmp_path / "a.json").write_text(json.dumps({"s1.avi": video}))
    found = read_annotations(tmp_path / "a.json")
    assert (found.annotations, found.dropped) == ([Annotation("s1.avi", "a", ((0.5, 5),), 5)], 1)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "video,start,end,sentence\nv,1,2,ok\nv,5,3,back", "line 3: 5 to 3 is not a span"),
        ("a.csv", "video,start,end,sentence\n\nv,soon,2,x", "line 3: 'soon' is not a time"),
        ("a.csv", "video,start,end,sentence\nv,1,2,a, b", "line 2: it has too many cells"),
        ("a.csv", "video,from,to,text\nv,1,2,x", "line 1: it needs the header"),
        ("a.txt", "v 1 2##ok\nv 1 2 no mark", "line 2: it is not"),
        ("a.jsonl", '\n{"video": "v", "windows": []}', "line 2: .*sentence"),
        ("a.jsonl", "[1", "line 1: "),
        ("a.json", '{\n"v": {"timestamps": [], "sentences": ["x"]}}', "line 2, video v: .*differ"),
        ("a.json", '{\n\n"v": ,}', "line 3"),
    ],
)
def test_a_malformed_annotation_names_its_file_and_line(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(RanetError, match=f"{name}, {message}"):
        read_annotations(tmp_path / name)


def test_scores_by_hand():
    scores = query_scores([(0, 5), (20, 30), (0, 10)], [(0, 10), (20, 30)])
    assert [scores[key] for key in ("R1@0.3", "R1@0.5", "R5@0.7", "mIoU")] == [100, 0, 100, 50]
    assert scores["mAP"] == pytest.approx((100 + 9 * 100 * 2 / 3) / 10)
    assert query_scores([(0, 5)], [(0, 10)], ties_hit=True)["R1@0.5"] == 100
    assert not any(query_scores([], [(0, 10)]).values())


@settings(derandomize=True, deadline=None)
@given(st.integers(1, 300), st.integers(1, 64))
def test_resampling_follows_the_published_rule(rows, count):
    features = np.random.default_rng(rows).normal(size=(rows, 3))
    units = features / np.linalg.norm(features, axis=1, keepdims=True)
    bounds = [min(round(t * rows / count), rows - 1) for t in range(count + 1)]
    expected = [units[a : max(b, a + 1)].mean(axis=0) for a, b in pairwise(bounds)]
    np.testing.assert_allclose(resample(features, count), expected, atol=1e-5)


def test_the_published_hdf5_layouts(tmp_path):
    with h5py.File(tmp_path / "all.hdf5", "w") as file:
        file["s13-d21.avi"] = np.ones((4, 6))
        file["v_abc/c3d_features"] = np.ones((5, 7))
    files = match_videos(["s13-d21.avi", "abc.mp4"], feature_files(tmp_path / "all.hdf5"), "it")
    assert [file.read().shape for file in files.values()] == [(4, 6), (5, 7)]
