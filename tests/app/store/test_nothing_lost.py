import os
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from ranet import Library, Moment, RanetError
from ranet_resources import SAMPLE_VIDEO
from stand_in import write_ramp

TESTS = Path(__file__).parents[2]


@pytest.mark.skipif(sys.platform == "win32", reason="It forks.")
def test_kills_and_a_full_disk_at_any_point(stand_in, tmp_path):
    done, long = write_ramp(tmp_path / "done.mp4", 9, 200), write_ramp(tmp_path / "long.mp4", 310)
    with Library(tmp_path / "start") as start, Library(tmp_path / "calm") as calm:
        start.add(done)
        start.kept.put(Moment(done, 1, 2, note="mine"))
        calm.add(long)
        expected = calm.features(long).vectors
    script = Path(__file__).with_name("interrupted.py")
    command = [sys.executable, script, long, tmp_path / "start", tmp_path / "runs"]
    subprocess.run(command, check=True, env={**os.environ, "PYTHONPATH": str(TESTS)})

    resumed_at = set()
    for home in (tmp_path / "runs").iterdir():
        library, reports = Library(home), []
        states = {each.video: each.state for each in library.listing().videos}
        assert states[done] == "ready"
        assert [moment.note for moment in library.kept.all().values()] == ["mine"]
        if states.get(long) == "ready":
            np.testing.assert_array_equal(library.features(long).vectors, expected)
        library.add(long, reports.append)
        np.testing.assert_array_equal(library.features(long).vectors, expected)
        resumed_at |= {min((r.done for r in reports if r.total == 310), default=310)}
    assert resumed_at == {*range(0, 310, 32), 310}


def test_two_libraries_index_one_video_once(stand_in, tmp_path):
    video = write_ramp(tmp_path / "long.mp4", 310)
    with ThreadPoolExecutor(3) as pool:
        results = pool.map(lambda _: Library().add(video)[0].status, range(3))
    assert sorted(results) == ["indexed", "unchanged", "unchanged"]


@pytest.mark.parametrize(
    "damage",
    [
        lambda b: b"",
        lambda b: b[:900],
        lambda b: b[:20] + b"?" + b[21:],
        lambda b: b[:-9] + bytes(9),
    ],
)
def test_a_damaged_feature_file_is_noticed_and_rebuilt(stand_in, home, tmp_path, damage):
    video = write_ramp(tmp_path / "a.mp4", 9)
    Library().add(video)
    (file,) = home.rglob("whole.safetensors")
    original = file.read_bytes()
    file.write_bytes(damage(original))
    with Library() as library:
        with pytest.raises(RanetError, match="Nothing in"):
            library.find("anything")
        assert [result.status for result in library.update()] == ["indexed"]
    assert file.read_bytes() == original


@pytest.mark.parametrize("name", ["index/catalogue", "index/speech", "user/kept"])
def test_a_newer_store_is_refused_untouched(home, name):
    Library().kept.put(Moment(SAMPLE_VIDEO, 0, 1))
    with closing(sqlite3.connect(home / f"{name}.sqlite3")) as database:
        database.execute("PRAGMA user_version = 99")
    before = {path: path.read_bytes() for path in home.rglob("*.*")}
    with pytest.raises(RanetError, match="newer"):
        Library().kept.all()
    assert {path: path.read_bytes() for path in home.rglob("*.*")} == before


def test_a_store_of_format_1_opens_whole(warm_home):
    shutil.copytree(TESTS / "fixtures" / "store_format_1", warm_home, dirs_exist_ok=True)
    with Library() as library:
        (kept,) = library.kept.all().values()
        assert (kept.start_seconds, kept.query, kept.note) == (18, "a cat", "For the opening")
        assert [folder.name for folder in library.listing().folders] == ["footage"]
        assert [(m.start_seconds, m.offline) for m in library.find("a cat", top=1)] == [(18, True)]
        assert library.find('"lift off"')[0].text == "We have lift-off."
        assert library.add(SAMPLE_VIDEO)[0].status == "unchanged"
