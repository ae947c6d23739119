"""Timecode, reel and date, wherever each kind of file keeps them."""

from fractions import Fraction

import av
import pytest

from camera_files import patch, set_timecode_track, write_camera, write_sony
from feature_extractors.video.reader import read_info
from feature_extractors.video.smpte import NTSC
from feature_extractors.video.tags import CameraTags, read_tags
from ranet.timecode import camera_time


@pytest.mark.parametrize(
    ("rate", "track", "label", "at_picture_rate"),
    [
        (50, (90_020, 0, 25, 1, 25), "01:00:00:20", "01:00:00:40"),
        (60 * NTSC, (107_902, 1, 30_000, 1001, 30), "01:00:00;10", "01:00:00;20"),
        (60, (108_010, 0, 60, 1, 30), "01:00:00:10", "01:00:00:20"),
        (30 * NTSC, (108_010, 0, 30_000, 1001, 29), "01:00:00:10", "01:00:00:10"),
        (24, (86_401, 1, 24, 1, 24), "01:00:00:01", "01:00:00:01"),
        (240, (108_029, 0, 30, 1, 30), "01:00:00:29", "01:00:00:232"),
    ],
)
def test_a_timecode_track_has_its_own_rate(tmp_path, rate, track, label, at_picture_rate):
    movie = write_camera(tmp_path / "a.mov", rate, timecode="00:00:00:00")
    info = read_info(set_timecode_track(movie, *track))
    assert (info.timecode, info.camera.has_timecode_track) == (label, True)
    assert camera_time(info, 0) == at_picture_rate


def test_an_edit_list_moves_the_timecode(tmp_path):
    movie = write_camera(tmp_path / "a.mov", timecode="01:00:00:00")
    with av.open(str(movie)) as opened:
        ticks = int(Fraction(10, 25) / opened.streams.data[0].time_base)
    assert read_info(patch(movie, b"elst", 8, ">II", 500, ticks)).timecode == "01:00:00:10"


@pytest.mark.parametrize(("value", "label"), [("20420914", ":20"), ("60420914", ";20")])
def test_sony_says_in_its_xml_whether_frames_are_dropped(tmp_path, value, label):
    xml = f'<LtcChange frameCount="0" value="{value}" status="increment"/>'.encode()
    tags = read_info(write_sony(tmp_path / "a.mov", 30 * NTSC, xml)).camera
    assert tags == CameraTags(f"14:09:42{label}", has_timecode_track=False)


def test_mxf_may_count_at_half_the_rate(tmp_path):
    video = write_camera(tmp_path / "a.mxf", 50, timecode="00:00:01:20", reel_name="B002")
    video.write_bytes(video.read_bytes().replace(b"\x15\x02\0\x02\0\x32", b"\x15\x02\0\x02\0\x19"))
    info = read_info(video)
    assert (info.camera, camera_time(info, 0)) == (
        CameraTags("00:00:02:20", 25, True, "B002"),
        "00:00:02:40",
    )


def test_dv_in_avi_has_its_timecode_only_in_the_frames(tmp_path):
    tape = write_camera(tmp_path / "a.dv", size=(720, 576), timecode="10:23:45:12")
    with av.open(str(tape)) as source, av.open(str(tmp_path / "a.avi"), "w") as out:
        stream = out.add_stream("dvvideo", 25, width=720, height=576)
        for number, packet in zip(range(2), source.demux(video=0), strict=False):
            packet.stream, packet.pts, packet.dts = stream, number * 2400, number * 2400
            out.mux(packet)
    for video in (tape, tmp_path / "a.avi"):
        assert read_info(video).camera == CameraTags("10:23:45:12", has_timecode_track=True)
    assert read_info(write_camera(tmp_path / "none.avi", size=(720, 576))).timecode == ""


@pytest.mark.parametrize(("start", "label"), [("02:00:00:10",) * 2, ("00:00:00:00", "")])
def test_mpeg_has_its_timecode_in_the_first_frame(tmp_path, start, label):
    with av.open(str(write_camera(tmp_path / "a.ts", options={"gop_timecode": start}))) as video:
        first = next(video.decode(video=0))
        assert read_tags(video, video.streams.video[0], first) == CameraTags(label)


@pytest.mark.parametrize(
    ("tags", "found"),
    [
        ({"TIMECODE": "01:02:03:04", "reel_name": "A 1"}, CameraTags("01:02:03:04", reel="A 1")),
        ({"timecode": "soon", "modification_date": "1970-01-01T00:00:00Z"}, CameraTags()),
        (
            {"com.apple.quicktime.creationdate": "2024-05-06T07:08:09+0200"},
            CameraTags(created="2024-05-06T07:08:09+02:00"),
        ),
    ],
)
def test_plain_tags(tmp_path, tags, found):
    assert read_info(write_camera(tmp_path / "a.mkv", **tags)).camera == found
