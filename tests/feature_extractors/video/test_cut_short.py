"""A file that is cut short says so, and a whole one does not."""

import pytest

from feature_extractors.video import VideoReader
from ranet import Library
from recordings import MPEG2, Sound, record

KINDS = {
    "a.mp4": {"flags": {"movflags": "faststart"}, "sounds": [Sound(codec="aac")]},
    "fragments.mp4": {"flags": {"movflags": "frag_keyframe+empty_moov"}},
    "a.mkv": {"sounds": [Sound()]},
    "live.mkv": {"flags": {"live": "1"}},
    "a.avi": {"sounds": [Sound()]},
    "a.flv": {"sounds": [Sound(codec="aac")]},
    "a.wmv": {"codec": "wmv2", "options": {}},
    "a.mxf": {"codec": "mpeg2video", "options": MPEG2, "sounds": [Sound()]},
    "a.ts": {"sounds": [Sound(codec="aac")]},
    "a.m2ts": {"sounds": [Sound(codec="ac3")]},
    "a.vob": {"codec": "mpeg2video", "options": MPEG2},
    "a.ogv": {"codec": "libvpx", "options": {"deadline": "realtime"}},
    "a.y4m": {"codec": "wrapped_avframe", "options": {}},
    "a.gif": {"codec": "gif", "options": {}, "pix_fmt": "rgb8"},
}


def is_cut_short(path):
    with VideoReader(path) as video:
        assert not video.is_cut_short, "it is known only at the end"
        video.measure_duration()
        return video.is_cut_short


@pytest.mark.parametrize("name", KINDS)
def test_every_kind_of_file(tmp_path, name):
    whole = (path := record(tmp_path / name, 2, **KINDS[name])).read_bytes()
    assert not is_cut_short(path)
    for share in (0.6, 0.9):
        path.write_bytes(whole[: round(share * len(whole)) | 1])
        assert is_cut_short(path), share


def test_a_download_that_was_given_its_whole_size(tmp_path):
    whole = (path := record(tmp_path / "a.mkv", 2, [Sound()])).read_bytes()
    path.write_bytes(whole[: len(whole) // 2].ljust(len(whole), b"\0"))
    assert is_cut_short(path)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
def test_a_cameras_trailer_is_no_damage(tmp_path, name):
    path = record(tmp_path / name, 1, **KINDS[name])
    path.write_bytes(path.read_bytes() + b"\x7f\xff\xff\xffSEFT and more of a maker's own data")
    assert not is_cut_short(path)


def test_indexing_says_where_it_ends_and_the_library_remembers(tmp_path, stand_in):
    whole = (path := record(tmp_path / "a.mkv", 4, [Sound()])).read_bytes()
    path.write_bytes(whole[: len(whole) * 55 // 100])
    (result,) = Library().add(path)
    assert f"{path} is cut short" in result.warning and "ends at 0:02." in result.warning
    assert [each.warning for each in Library().listing().videos] == [result.warning]
