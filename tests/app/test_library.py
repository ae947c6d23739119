import shutil

import numpy as np
import pytest
from safetensors.numpy import load_file

from feature_extractors.video import VideoReader
from helpers import write_video
from ranet import Library, RanetError
from ranet_resources import SAMPLE_QUERIES, SAMPLE_VIDEO


class Cancelled(Exception):
    pass


@pytest.fixture(scope="module")
def slides(tmp_path_factory):
    """Three minutes of stills from the sample: the cat from 90 to 100 s, across a window's side,
    and the rocket from 100 to 170 s, which is longer than a window."""
    with VideoReader(SAMPLE_VIDEO) as video:
        plan = [(2, 30), (12, 25), (30, 35), (20, 10), (7, 70), (35, 10)]
        pictures = [p for at, count in plan for p in [video.frame_at(at).rgb((320, 180))] * count]
    return write_video(tmp_path_factory.mktemp("slides") / "slides.mp4", pictures, rate=1)


def stored_vectors(home):
    return load_file(next(home.rglob("whole.safetensors")))["vectors"]


def test_the_suggested_queries_find_their_shots(sample_home):
    with Library() as library:
        for query, span in zip(
            SAMPLE_QUERIES, [(18, 24), (4, 10), (28, 33), (10, 15)], strict=True
        ):
            result = library.find(query)
            assert result.found
            assert (result[0].start_seconds, result[0].end_seconds) == pytest.approx(span, abs=1)
            assert [m.score for m in result] == sorted((m.score for m in result), reverse=True)
            (score_map,) = result.scores[SAMPLE_VIDEO].maps
            assert result[0].score == np.nanmax(score_map.scores)
        absent = library.find("two footballers on a pitch", top=2)
        assert (absent.found, len(absent)) == (False, 2)
        assert "left out" in library.find("a cat " * 80).notes[0]


def test_a_long_video_is_searched_across_windows(warm_home, slides):
    with Library() as library:
        library.add(slides)
        cat, rocket = library.find("a cat")[0], library.find("a rocket on the launch pad")[0]
    assert (cat.start_seconds, cat.end_seconds) == pytest.approx((90, 100), abs=1)
    assert (rocket.start_seconds, rocket.end_seconds) == pytest.approx((100, 170), abs=6)


def test_cancelling_keeps_chunks_and_resuming_gives_the_same_features(warm_home, slides):
    def stop_midway(progress):
        if progress.done > 80:
            raise Cancelled

    with Library() as library:
        with pytest.raises(Cancelled):
            library.add(slides, stop_midway)
        assert library.find("an astronaut").notes == ("Only 36% of slides.mp4 is fully indexed.",)
        reports = []
        assert library.add(slides, reports.append)[0].status == "indexed"
        assert min(report.done for report in reports if report.total) == 64
        resumed = stored_vectors(warm_home)

        stored = next(warm_home.rglob("whole.safetensors"))
        damaged = bytearray(stored.read_bytes())
        damaged[5000] ^= 1
        stored.write_bytes(damaged)
        assert library.add(slides)[0].status == "indexed"
    np.testing.assert_array_equal(stored_vectors(warm_home), resumed)
    assert len(resumed) == 180


def test_a_video_is_indexed_once_under_any_name(sample_home, tmp_path):
    first = shutil.copy(SAMPLE_VIDEO, tmp_path / "it's; a copy.mp4")
    with Library() as library:
        assert library.add(first)[0].status == "unchanged"
        renamed = first.rename(tmp_path / "renamed.MP4")
        assert library.add(renamed)[0].status == "unchanged"
        assert {moment.video for moment in library.find("a cat", tmp_path)} == {renamed}
        spans = [(moment.start_seconds, moment.end_seconds) for moment in library.find("a cat")]
        assert len(set(spans)) == len(spans)
        renamed.unlink()
        with pytest.raises(RanetError, match="Nothing in"):
            library.find("a cat", tmp_path)


def test_a_bad_file_fails_alone(sample_home, tmp_path):
    folder = tmp_path / "footage"
    folder.mkdir()
    (folder / "a.mp4").write_text("not a video")
    (folder / "._b.mp4").write_text("left by macOS")
    shutil.copy(SAMPLE_VIDEO, folder / "b.mp4")
    with Library() as library:
        assert [result.status for result in library.add(folder)] == ["failed", "unchanged"]
        with pytest.raises(RanetError, match=r"a\.mp4: it is not a video"):
            library.add(folder / "a.mp4")


def test_order_counts_in_a_sentence_with_parts(sample_home):
    with Library() as library:
        best = library.find("a rocket on the launch pad and then an astronaut")[0]
        backwards = library.find("an astronaut and then a rocket on the launch pad")[0]
    assert (best.start_seconds, best.end_seconds) == pytest.approx((4, 15), abs=1)
    assert backwards.score < 0.6 * best.score


@pytest.mark.parametrize(
    "query", ["A CAT!!!", "🐈", "eine Katze", "un gato", "кошка", "一只猫", "قطة", "a cat " * 80]
)
def test_however_it_is_typed(sample_library, query):
    best = sample_library.find(query)[0]
    assert (best.start_seconds, best.end_seconds) == pytest.approx((18, 24), abs=1)


@pytest.mark.parametrize("size", [(180, 320), (640, 180)], ids=["portrait", "very wide"])
def test_other_shapes_and_every_occurrence(warm_home, tmp_path, size):
    with VideoReader(SAMPLE_VIDEO) as video:
        shots = [video.frame_at(at).rgb() for at in (2, 20, 30, 7, 20, 26)]
    left, top = (640 - size[0]) // 2, (360 - size[1]) // 2
    pictures = [
        shot[top : top + size[1], left : left + size[0]] for shot in shots for _ in range(37)
    ]
    with Library() as library:
        library.add(write_video(tmp_path / "shape.mp4", pictures))
        spans = sorted((m.start_seconds, m.end_seconds) for m in library.find("a cat", top=2))
    np.testing.assert_allclose(spans, [(3.7, 7.4), (14.8, 18.5)], atol=0.05)
