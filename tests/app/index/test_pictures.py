"""Coarse to fine."""

import numpy as np
import pytest

from ranet import Library, Moment, RanetError
from stand_in import write_ramp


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
