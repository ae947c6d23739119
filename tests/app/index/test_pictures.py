"""Coarse to fine."""

from concurrent.futures import CancelledError

import numpy as np
import pytest

from feature_extractors import siglip
from helpers import states
from ranet import Library, Moment, RanetError
from stand_in import load_opposite, write_ramp


def test_a_long_video_is_searchable_at_once_and_refined_where_asked(stand_in, tmp_path):
    video, reports, asked = write_ramp(tmp_path / "long.mp4", 650), [], []
    with Library(tmp_path / "quiet") as quiet:
        quiet.add(video)
        expected = quiet.features(video)

    with Library() as library:

        def ask_once(progress):
            reports.append(progress.spans)
            if progress.task.startswith("Indexing") and progress.total and not asked:
                rough = library.features(video)
                assert (len(rough.vectors), len(np.unique(rough.vectors, axis=0))) == (650, 21)
                asked.append(library.find_like(Moment(video, 400, 410), top=1))

        library.add(video, ask_once)
        finished = library.features(video)
    (result,) = asked
    assert result.notes == ("Only 0% of long.mp4 is fully indexed.",)
    assert 384 <= result[0].start_seconds < 416
    assert next(filter(None, reports))[0][0] == 384, "that part was done first"
    assert reports[-1] == ((0, 650),)
    np.testing.assert_array_equal(finished.vectors, expected.vectors)
    np.testing.assert_array_equal(finished.times_seconds, expected.times_seconds)


def test_a_file_that_is_still_being_written_is_not_called_whole(stand_in, tmp_path):
    video = write_ramp(tmp_path / "growing.mkv", 100)
    whole = video.read_bytes()
    video.write_bytes(whole[: len(whole) * 2 // 3])

    def finish_writing(progress):
        if progress.done > 8:
            video.write_bytes(whole)

    with Library() as library:
        with pytest.raises(RanetError, match="changed while it was being read"):
            library.add(video, finish_writing)
        library.refresh()
        assert [result.duration_seconds for result in library.update()] == [100]


def test_features_with_other_settings_answer_until_they_are_remade(stand_in, tmp_path, monkeypatch):
    video, answers = write_ramp(tmp_path / "a.mp4", 70), []
    Library().add(video)
    old = Library().features(video).vectors
    monkeypatch.setitem(siglip.SETTINGS, "code", "next")
    monkeypatch.setattr(siglip, "load_video", load_opposite)
    library = Library()
    assert library.add(video)[0].status == "unchanged", "no search waits for it"
    assert (states(library), library.waiting()) == ({"a.mp4": "ready"}, [video])

    def ask_then_cancel(progress):
        if progress.done > 40:
            answers.append((library.find("anything").notes, library.features(video).vectors))
            raise CancelledError

    with pytest.raises(CancelledError):
        list(library.update(ask_then_cancel))
    assert answers[0][0] == ()
    np.testing.assert_array_equal(answers[0][1], old)
    before = library.find("anything").scores[video].relevance
    assert [result.status for result in library.update()] == ["indexed"]
    np.testing.assert_array_equal(library.features(video).vectors, -old)
    assert not np.array_equal(library.find("anything").scores[video].relevance, before)
    assert library.waiting() == []


def test_one_video_never_mixes_two_precisions(stand_in, tmp_path, monkeypatch):
    def cancel(progress):
        if progress.done > 40:
            raise CancelledError

    video = write_ramp(tmp_path / "a.mp4", 70)
    with pytest.raises(CancelledError):
        Library().add(video, cancel)
    begun = Library().features(video).vectors
    monkeypatch.setattr(siglip, "load_video", load_opposite)
    Library().add(video)
    np.testing.assert_array_equal(Library().features(video).vectors[:32], -begun)
