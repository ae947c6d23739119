"""What an earlier release stored opens, whole."""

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
from safetensors.torch import load_file

from feature_extractors.encoders import FORMAT_1_SETTINGS, all_encoders
from helpers import caught_up, states, write_raw
from ranet import Library, Moment, RanetError
from ranet.search.spoken import find_spoken
from ranet.store import formats, kept
from ranet.store.words import WordStore
from ranet_core.fingerprint import WHOLE_UP_TO_BYTES, fingerprint
from ranet_resources import SAMPLE_VIDEO

TESTS = Path(__file__).parents[2]


@pytest.fixture
def old_home(home):
    """The library of format 1, with one video, which is offline."""
    return shutil.copytree(TESTS / "fixtures" / "store_format_1", home, dirs_exist_ok=True)


def run_sql(path, statement, *values):
    with closing(sqlite3.connect(path)) as database, database:
        return database.execute(statement, values).fetchall()


def contents(home):
    def dump(path):
        with closing(sqlite3.connect(path)) as database:
            return [*database.iterdump(), *database.execute("PRAGMA user_version")]

    return {path.name: dump(path) for path in home.rglob("*.sqlite3")}


def place_video(home, video):
    """Have the old library hold its video at this path, as it would have stored that."""
    path, status = os.fsencode(video), video.stat()
    catalogue = home / "index" / "catalogue.sqlite3"
    run_sql(catalogue, "UPDATE files SET path = ?, modified_ns = ?", path, status.st_mtime_ns)
    run_sql(catalogue, "UPDATE folders SET path = ?", os.fsencode(video.parent))
    run_sql(home / "user" / "kept.sqlite3", "UPDATE moments SET video = ?", path)


@pytest.mark.parametrize("name", ["index/catalogue", "index/speech", "user/kept"])
def test_a_newer_store_is_refused_untouched(home, name):
    Library().kept.put(Moment(SAMPLE_VIDEO, 0, 1))
    with closing(sqlite3.connect(home / f"{name}.sqlite3")) as database:
        database.execute("PRAGMA user_version = 99")
    before = {path: path.read_bytes() for path in home.rglob("*.*")}
    with pytest.raises(RanetError, match="newer"):
        Library().kept.all()
    assert {path: path.read_bytes() for path in home.rglob("*.*")} == before


def test_a_store_of_format_1_opens_whole(warm_home, old_home):
    with Library() as library:
        (moment,) = library.kept.all().values()
        assert (moment.start_seconds, moment.query, moment.note) == (18, "a cat", "For the opening")
        assert [folder.name for folder in library.listing().folders] == ["footage"]
        assert [(m.start_seconds, m.offline) for m in library.find("a cat", top=1)] == [(18, True)]
        assert library.find('"lift off"')[0].text == "We have lift-off."
        assert library.add(SAMPLE_VIDEO)[0].status == "unchanged"
        assert (moment.missing, library.kept.all()[1].video) == (True, SAMPLE_VIDEO)
        assert [result.status for result in library.update()] == ["indexed"], "to see every second"
        assert (library.waiting(), library.find("a cat")[0].span) == ([], (18, 24))


def test_words_of_format_1_are_indexed_and_read_again(stand_in, old_home, tmp_path):
    video, speech = tmp_path / "talk.mp4", old_home / "index" / "speech.sqlite3"
    place_video(old_home, shutil.copy(SAMPLE_VIDEO, video))
    (sidecar := video.with_suffix(".srt")).write_text("1\n00:05,000 --> 00:07,000\n<Ann> Go!\n")
    version = f"{sidecar.stat().st_size} {sidecar.stat().st_mtime_ns}"
    run_sql(
        speech, "UPDATE tracks SET source = ?, version = ? WHERE id = 2", bytes(sidecar), version
    )
    for key, source, text, words in (
        (3, b"transcript", "Don't stop", '[[1, 2, "Don\'t"], [2, 3, " stop"]]'),
        (4, b"embedded 1", "GPS(1.0,2.0,3) BAROMETER:1.5 ISO:100", "[]"),
        (5, b"embedded 2", "misread", "[]"),
    ):
        track = "INSERT INTO tracks SELECT ?, video_id, ?, 'done', '' FROM tracks WHERE id = 1"
        run_sql(speech, track, key, source)
        run_sql(speech, "INSERT INTO lines VALUES (NULL, ?, 1, 3, ?, ?)", key, text, words)

    run_sql(speech, "INSERT INTO tracks VALUES (6, 'silent', ?, 'done', '')", b"transcript")

    def said():
        store, queries = (
            WordStore(speech.parent),
            ("liftoff", "dont", "barometer", "misread", "ann"),
        )
        videos = [store.tracks()[0].video_id]
        return [query for query in queries if find_spoken(store, [query], videos, 1, False)]

    assert said() == ["liftoff", "dont", "misread"]
    assert WordStore(speech.parent).tracks("silent") == [], "it may have heard the wrong track"
    library = Library()
    assert caught_up(library) == {"talk.mp4": "ready"}
    assert (said(), library.waiting(speech=True)) == (["dont", "ann"], [])
    assert library.find('"stop"')[0].span == (1.9, 3)


def test_a_tuned_model_of_format_1_frames_moments_with_its_own_weights(warm_home, old_home):
    """The fixture is the head of that format, with its banks, which are never tuned, cut short."""
    (folder := old_home / "user" / "models" / "mine").mkdir(parents=True)
    file = shutil.copy(TESTS / "fixtures/tuned_format_1.safetensors", folder / "model.safetensors")
    before, library = file.read_bytes(), Library(model="mine")
    result, loaded = library.find("a cat"), library.model.ranker.head.state_dict()
    assert (result.found, result[0].span) == (True, (18, 24))
    assert not library.find("two footballers on a pitch").found
    tuned = {k: v for k, v in load_file(file).items() if not k.startswith(("banks", "found"))}
    assert len(tuned) == 29
    for key, weights in tuned.items():
        assert loaded[key][tuple(map(slice, weights.shape))].equal(weights)
        assert loaded[key].count_nonzero() == weights.count_nonzero()
    assert file.read_bytes() == before


@pytest.mark.parametrize("has_index", [True, False])
def test_an_old_kept_moment_gets_the_contents_that_it_was_kept_from(
    stand_in, old_home, tmp_path, has_index
):
    (tmp_path / "footage").mkdir()
    place_video(old_home, video := shutil.copy(SAMPLE_VIDEO, tmp_path / "footage" / "C1.y4m"))
    if not has_index:
        shutil.rmtree(old_home / "index")
        Library()
    renamed = video.rename(video.with_name("monday.mp4"))
    write_raw(video, 50)
    caught_up(Library())
    assert Library().kept.all()[1].video == renamed


def test_large_files_that_format_1_took_for_one_are_told_apart(
    stand_in, old_home, tmp_path, monkeypatch
):
    monkeypatch.setitem(FORMAT_1_SETTINGS, "siglip2", all_encoders(Path())["siglip2"].settings_id)
    catalogue, data = old_home / "index" / "catalogue.sqlite3", SAMPLE_VIDEO.read_bytes()
    padding = bytearray((WHOLE_UP_TO_BYTES).to_bytes(4) + b"free" + bytes(WHOLE_UP_TO_BYTES - 8))
    ((old_id,),) = run_sql(catalogue, "SELECT id FROM videos")
    for name, mark in (("first", 0), ("copy", 0), ("twin", 1)):
        padding[-70_000] = mark
        (video := tmp_path / f"{name}.mp4").write_bytes(data + padding)
        key, status = fingerprint(video, len(data + padding)), video.stat()
        row = os.fsencode(video), key, status.st_size, status.st_mtime_ns, b"/"
        run_sql(catalogue, "INSERT INTO files VALUES (?, ?, ?, ?, ?, 'present', '')", *row)
    run_sql(catalogue, "DELETE FROM files WHERE video_id = ?", old_id)
    run_sql(catalogue, "UPDATE videos SET id = ?, fingerprint = ?", key, key)
    run_sql(catalogue, "UPDATE coverage SET video_id = ?", key)
    run_sql(old_home / "index" / "speech.sqlite3", "UPDATE tracks SET video_id = ?", key)
    (features,) = old_home.glob("index/features/*/*")
    features.rename(features.with_name(key))
    library = Library()
    assert set(states(library).values()) == {"ready"}
    results = {result.video.stem: result.status for result in library.update()}
    assert results == {"copy": "unchanged", "first": "unchanged", "twin": "indexed"}
    first, twin = (library.features(tmp_path / f"{n}.mp4").vectors for n in ("first", "twin"))
    assert (np.array_equal(first, twin), library.waiting()) == (False, [])


def test_a_drive_of_format_1_is_recognised_by_its_files(stand_in, old_home, tmp_path, mount):
    drive = mount(tmp_path / "drive", "-t", "tmpfs", "none")
    place_video(old_home, video := shutil.copy(SAMPLE_VIDEO, drive / "C1.mp4"))
    run_sql(old_home / "index" / "catalogue.sqlite3", "UPDATE files SET volume = ?", bytes(drive))
    mount(drive, "-t", "tmpfs", "none")
    assert states(Library()) == {"C1.mp4": "offline"}
    mount(drive)
    library = Library()
    assert library.add(video)[0].status == "unchanged"
    assert [each.state for each in library.listing().videos] == ["ready"]
    video.unlink()
    assert states(library) == {}


def test_a_read_only_home_of_format_1_is_searched_untouched(stand_in, old_home, mount):
    library = Library(mount(old_home, "-o", "bind,ro", old_home))
    assert states(library) == {"sample.mp4": "offline"}
    assert library.find('"lift off"').found
    assert library.kept.all()[1].note == "For the opening"


@pytest.mark.skipif(sys.platform == "win32", reason="It forks.")
def test_a_migration_survives_a_kill_or_a_full_disk_at_any_point(stand_in, old_home, tmp_path):
    before, script = contents(old_home), Path(__file__).with_name("interrupted.py")
    command = [sys.executable, script, old_home, tmp_path / "runs"]
    subprocess.run(command, check=True, env={**os.environ, "PYTHONPATH": str(TESTS)})
    migrated = Library() and contents(old_home)
    Library().kept.all()
    after, homes, had_copy = contents(old_home), list((tmp_path / "runs").iterdir()), False
    assert len(homes) > 20
    for home in homes:
        for name, own in contents(home).items():
            assert own in (before[name], migrated[name], after[name]), "it is never half migrated"
        for copy in home.glob("user/*.before-upgrade"):
            had_copy = run_sql(copy, "SELECT note FROM moments") == [("For the opening",)]
            assert had_copy
        Library(home).kept.all()
        assert (contents(home), list(home.glob("user/*.before-upgrade"))) == (after, [])
    assert had_copy


def test_a_migration_that_fails_changes_nothing_and_keeps_its_copy(stand_in, old_home, monkeypatch):
    before = contents(old_home)["kept.sqlite3"]
    monkeypatch.setattr(kept, "KEPT", (*formats.KEPT, "DELETE FROM moments;\nnonsense;\n"))
    with pytest.raises(RanetError, match=r"kept\.sqlite3"):
        Library().kept.all()
    assert contents(old_home)["kept.sqlite3"] == before
    assert (old_home / "user" / "kept.sqlite3.before-upgrade").exists()


def test_several_programs_may_migrate_at_once(stand_in, old_home):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: len(Library().kept.all()), range(4))) == [1] * 4
