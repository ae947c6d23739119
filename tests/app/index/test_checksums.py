"""Two files share an index only if they are the same."""

import shutil

import numpy as np
import pytest

from helpers import caught_up, states, write_raw
from ranet import Library, RanetError
from ranet.identity import Stamp


class Cancelled(Exception):
    pass


@pytest.fixture
def library(stand_in, all_large):
    return Library()


@pytest.fixture
def plain(library, tmp_path):
    library.add(write_raw(tmp_path / "footage" / "plain.y4m", 50).parent)
    return tmp_path / "footage" / "plain.y4m"


def is_alike(library, video, vectors):
    return np.array_equal(library.features(video).vectors, vectors)


@pytest.mark.parametrize("first", ["stays", "is deleted", "is overwritten", "loses its catalogue"])
def test_files_that_differ_only_between_the_sampled_blocks(library, plain, home, first):
    before, titled = library.features(plain).vectors, plain.with_name("titled.y4m")
    if first == "is deleted":
        plain.unlink()
    elif first == "is overwritten":
        titled = plain
    elif first == "loses its catalogue":
        (home / "index" / "catalogue.sqlite3").unlink()
        library = Library()
    assert library.add(write_raw(titled, 200))[0].status == "indexed"
    assert not is_alike(library, titled, before)
    assert library.add(write_raw(plain.with_name("again.y4m"), 50))[0].status == "unchanged"
    assert is_alike(library, plain.with_name("again.y4m"), before)


def test_a_twin_is_told_apart_from_a_video_whose_checksum_was_never_taken(library, tmp_path):
    def cancel(progress):
        if progress.task.startswith("Checking"):
            raise Cancelled

    with pytest.raises(Cancelled):
        library.add(plain := write_raw(tmp_path / "plain.y4m", 50), cancel)
    assert (states(library), library.waiting()) == ({"plain.y4m": "ready"}, [plain])
    assert library.add(write_raw(tmp_path / "titled.y4m", 200))[0].status == "indexed"
    assert library.add(shutil.copy(plain, tmp_path / "copy.y4m"))[0].status == "unchanged"
    assert library.waiting() == []


def test_an_overwrite_that_keeps_the_size_and_time_is_noticed(library, plain):
    before = library.features(plain).vectors
    write_raw(plain, 50, ends=90)
    with pytest.raises(RanetError, match="Nothing in"):
        library.find("anything")
    assert states(library) == {"plain.y4m": "waiting"}
    write_raw(plain, 200)
    assert caught_up(library) == {"plain.y4m": "ready"}
    assert not is_alike(library, plain, before)


def test_a_named_file_is_read_where_the_system_hides_an_overwrite(stand_in, tmp_path, monkeypatch):
    as_on_windows = staticmethod(lambda status: Stamp(status.st_size, status.st_mtime_ns, 1, 1))
    monkeypatch.setattr(Stamp, "of", as_on_windows)
    for shade in (50, 200):
        assert Library().add(write_raw(tmp_path / "a.y4m", shade))[0].status == "indexed"


@pytest.mark.parametrize("change", ["rename", "chmod", "rename the folder"])
def test_a_large_file_stays_searchable_until_it_is_checked(library, plain, change):
    if change == "chmod":
        (now := plain).chmod(0o600)
    elif change == "rename":
        now = plain.rename(plain.with_name("renamed.y4m"))
    else:
        now = plain.parent.rename(plain.parent.with_name("moved")) / plain.name
        library.enqueue([now.parent])
    assert states(library) == {now.name: "ready"}
    assert library.find("anything")[0].video == now
    reports = []
    assert [r.status for r in library.update(reports.append)] == ["unchanged"] * len(reports)
    assert bool(reports) == (change != "rename the folder"), "that leaves the file untouched"
    assert library.waiting() == []


def test_touching_a_file_while_it_is_indexed_does_not_spoil_it(library, tmp_path):
    video = write_raw(tmp_path / "a.y4m", 50)
    assert library.add(video, lambda _: video.chmod(0o600))[0].status == "indexed"
