import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from helpers import states, write_raw
from ranet import Library, Moment, RanetError
from stand_in import write_ramp

TESTS = Path(__file__).parents[2]


@pytest.mark.heavy
@pytest.mark.skipif(sys.platform == "win32", reason="It forks.")
def test_kills_and_a_full_disk_at_any_point(stand_in, tmp_path):
    done, long = write_ramp(tmp_path / "done.mp4", 9, 200), write_ramp(tmp_path / "long.mp4", 310)
    with Library(tmp_path / "start") as start, Library(tmp_path / "calm") as calm:
        start.add(done)
        start.kept.put(Moment(done, 1, 2, note="mine"))
        calm.add(long)
        expected = calm.features(long).vectors
    script = Path(__file__).with_name("interrupted.py")
    command = [sys.executable, script, tmp_path / "start", tmp_path / "runs", long]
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

    def has_extracted(_):
        reports = []
        assert Library().add(video, reports.append)[0].duration_seconds == 310
        return any(report.task == "Indexing long.mp4" for report in reports)

    with ThreadPoolExecutor(3) as pool:
        assert sorted(pool.map(has_extracted, range(3))) == [False, False, True]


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


def test_a_read_only_home_is_searched_and_says_what_it_cannot_do(
    ranet, stand_in, home, tmp_path, mount
):
    gone, video = (write_raw(tmp_path / "footage" / f"{n}.y4m", 50 * n) for n in (1, 2))
    Library().add(video.parent)
    Library().kept.put(Moment(video, 0, 1))
    mount(home, "-o", "bind,ro", home)
    gone.unlink()
    renamed = video.rename(video.with_name("renamed.y4m"))
    for place in ([], [video.parent]):
        status, out, _ = ranet("find", "anything", *place, "--json")
        assert (status, {m["video"] for m in json.loads(out)["moments"]}) == (0, {str(renamed)})
    library = Library()
    assert library.kept.all()[1].video == renamed
    for change in (
        lambda: library.remove(video.parent),
        lambda: library.kept.put(Moment(renamed, 1, 2)),
        lambda: library.add(write_raw(gone, 222)),
    ):
        with pytest.raises(RanetError, match=r"(?i)read-only"):
            change()


def test_a_video_can_be_removed_from_a_full_disk(stand_in, home, tmp_path, mount):
    mount(home, "-t", "tmpfs", "-o", "size=1m", "none")
    (video := write_raw(tmp_path / "talk.y4m", 50)).with_suffix(".srt").write_text(
        "1\n00:00:00,100 --> 00:00:00,900\nHello\n"
    )
    Library().add(video)
    with pytest.raises(OSError, match="No space"):
        (home / "filler").write_bytes(bytes(2**20))
    assert Library().remove(video) == 1
    assert (states(Library()), list(home.rglob("whole.*"))) == ({}, [])
