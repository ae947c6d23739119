"""Kinds of video that the awkward set lacks, and the limits."""

import struct

import av
import numpy as np
import pytest

from feature_extractors.video import VideoReader
from feature_extractors.video.seconds import each_second
from helpers import encode, shown_and_exported, write_video
from make_awkward_videos import draw_stamp, read_stamp
from ranet import RanetError
from ranet.export.clips.movie_file import box, extend_picture_entry


def rgb(picture):
    return av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "rgb24")


def test_mxf_with_dnxhr(tmp_path):
    frames = [rgb(draw_stamp(n / 25, 320, 180)) for n in range(250)]
    path = encode(tmp_path / "a.mxf", frames, "dnxhd", "yuv422p", {"profile": "dnxhr_lb"})
    assert [read_stamp(picture)[0] for picture in shown_and_exported(path, 6.2)] == [6.2, 6.2]
    with VideoReader(path) as video:
        stamps = [read_stamp(second.frame.rgb())[0] for second in each_second(video, 0)]
    assert stamps == pytest.approx(np.arange(10) + 0.5, abs=0.03)


def test_interlaced_motion_is_not_combed(tmp_path):
    pictures = np.zeros((6, 96, 256, 3), np.uint8)
    for field in range(12):
        pictures[field // 2, field % 2 :: 2, 16 * field : 16 * field + 40] = 220
    options = {"flags": "+ildct+ilme", "b": "8M"}
    frames = [rgb(picture) for picture in pictures]
    path = encode(tmp_path / "combed.mp4", frames, options=options | {"x264-params": "tff=1"})
    with VideoReader(path) as video:
        assert len(list(video.frames())) == 6
        video.decode_for_small_pictures()
        shrunk = video.frame_at(0.08).rgb((256, 24))
    for picture in (*shown_and_exported(path, 0.08), shrunk):
        combing = np.abs(np.diff(picture[4:-4].astype(int), axis=0)).mean()
        assert combing < np.abs(np.diff(pictures[2].astype(int), axis=0)).mean() / 10


@pytest.mark.parametrize(
    ("matrix", "stored"),
    [
        ((-1, 0, 0, 1), lambda p: p[:, ::-1]),
        ((1, 0, 0, -1), lambda p: p[::-1]),
        ((0, 1, 1, 0), lambda p: p.swapaxes(0, 1)),
        ((0, -1, -1, 0), lambda p: p.swapaxes(0, 1)[::-1, ::-1]),
    ],
)
def test_mirrored_video(tmp_path, matrix, stored):
    path = encode(tmp_path / "selfie.mp4", [rgb(stored(draw_stamp(1.234, 320, 180)))])
    data, (a, b, c, d) = bytearray(path.read_bytes()), (n << 16 for n in matrix)
    struct.pack_into(">5i", data, data.index(b"tkhd") + 44, a, b, 0, c, d)
    path.write_bytes(data)
    assert [read_stamp(picture) for picture in shown_and_exported(path)] == [(1.234, True)] * 2


@pytest.mark.parametrize(("kept", "shown"), [((192, 112), (192, 112)), ((236, 158), (240, 160))])
def test_a_crop_in_the_header_is_applied_unless_it_marks_only_margins(tmp_path, kept, shown):
    picture = np.pad(draw_stamp(1.5, 192, 112), ((8, 40), (40, 8), (0, 0)))
    path = encode(tmp_path / "live.mov", [rgb(picture)])
    offsets = (16, -16) if kept == shown else (0, 0)
    fields = (number for value in (*kept, *offsets) for number in (value, 1))
    extend_picture_entry(path, box(b"clap", struct.pack(">8i", *fields)))
    for own in shown_and_exported(path):
        assert own.shape[1::-1] == shown
        assert read_stamp(own if kept == shown else own[8:120, 40:232]) == (1.5, True)


def test_the_largest_of_several_video_streams_is_used(tmp_path):
    with av.open(str(tmp_path / "two.nut"), "w") as out:
        streams = [
            out.add_stream("mpeg4", 25, width=w, height=h) for w, h in ((160, 90), (640, 360))
        ]
        for stream in streams:
            out.mux(
                stream.encode(rgb(draw_stamp(stream.width / 1000, stream.width, stream.height)))
            )
            out.mux(stream.encode(None))
    with VideoReader(tmp_path / "two.nut") as video:
        assert read_stamp(video.frame_at(0).rgb())[0] == 0.64


def test_8k(tmp_path):
    frame = rgb(draw_stamp(0.777, 320, 180)).reformat(7680, 4320, "yuv420p")
    with VideoReader(
        encode(tmp_path / "8k.mp4", [frame], options={"preset": "ultrafast"})
    ) as video:
        assert read_stamp(next(each_second(video, 0)).frame.rgb((224, 224))) == (0.777, True)


def test_past_the_limits(tmp_path):
    (huge := tmp_path / "huge.y4m").write_bytes(b"YUV4MPEG2 W16000 H16000 F25:1 C420\nFRAME\n")
    frames = [rgb(np.zeros((16, 16, 3), np.uint8)) for _ in range(2)]
    frames[1].pts = 25 * 3600 * 101
    for path, cause in (
        (huge, "larger than"),
        (encode(tmp_path / "long.mkv", frames), "100 hours"),
    ):
        with pytest.raises(RanetError, match=cause):
            VideoReader(path)


def test_a_playlist_is_not_followed(tmp_path):
    write_video(tmp_path / "private.ts", [draw_stamp(0, 320, 180)] * 5)
    (path := tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile private.ts\n")
    with pytest.raises(RanetError, match="not a video"):
        VideoReader(path)
