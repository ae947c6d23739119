import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from helpers import write_raw
from ranet import Library, RanetError
from stand_in import write_ramp


def test_threads_that_search_and_explain_get_their_own_answers(stand_in, tmp_path):
    library, together = Library(), threading.Barrier(4)
    videos = [write_ramp(tmp_path / f"{n}.mp4", 10 + n, 50 * n) for n in range(4)]
    library.add(tmp_path)

    def ask(video):
        result = library.find("one two", video)
        return result.moments, library.explain(result[0]).attention.tolist()

    def ask_often(video):
        together.wait()
        return [ask(video) for _ in range(8)]

    expected = [[ask(video)] * 8 for video in videos]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(ask_often, videos)) == expected


def test_a_result_does_not_stand_for_the_footage_that_replaced_it(stand_in, tmp_path):
    library, video = Library(), write_raw(tmp_path / "a.y4m", 50)
    library.add(video)
    moment = library.find("one two")[0]
    library.add(write_raw(video, 200))
    for use in (library.find_like, library.explain):
        with pytest.raises(RanetError, match="no longer the footage"):
            use(moment)
    assert library.kept.all() == {}
    key = library.kept.put(moment)
    assert library.kept.all()[key].missing
