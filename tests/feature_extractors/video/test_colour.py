"""Colours as a player shows them, in our own pictures and in clips."""

import colorsys
from fractions import Fraction

import av
import numpy as np
import pytest

from feature_extractors.video import VideoReader
from feature_extractors.video.seconds import each_second
from helpers import encode, shown_and_exported
from make_awkward_videos import draw_stamp, read_stamp

RED = np.array([200, 30, 30])
WEIGHTS = {601: (0.299, 0.114), 709: (0.2126, 0.0722), 2020: (0.2627, 0.0593)}
TO_BT2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.088, 0.8956]])


def ycbcr(signal, standard):
    red, blue = WEIGHTS[standard]
    luma = signal @ [red, 1 - red - blue, blue]
    return luma, (signal[2] - luma) / (2 - 2 * blue), (signal[0] - luma) / (2 - 2 * red)


def flat(path, planes, size=(64, 64), **tags):
    """Write one frame of one colour, given as luma and two chromas."""
    frame = av.VideoFrame(*size, "yuv420p10le")
    levels = np.array([64, 512, 512]) + np.array([876, 896, 896]) * planes
    for plane, level in zip(frame.planes, levels, strict=True):
        plane.update(np.full(plane.buffer_size // 2, round(level), "<u2"))
    return encode(path, [frame], pix_fmt="yuv420p10le", options={"preset": "ultrafast"}, **tags)


def with_matrix(path, matrix):
    """Change the tag alone, which no encoder would do without converting."""
    target = path.with_name("tagged.mkv")
    with av.open(path) as source, av.open(target, "w") as out:
        copy = out.add_stream_from_template(stream := source.streams.video[0])
        tagging = av.BitStreamFilterContext(
            f"h264_metadata=matrix_coefficients={matrix}", stream, copy
        )
        for packet in tagging.filter(next(source.demux())):
            packet.stream = copy
            out.mux(packet)
    return target


@pytest.mark.parametrize(
    ("size", "matrix", "standard"),
    [
        ((1280, 720), 2, 709),
        ((720, 1280), 2, 709),
        ((1280, 544), 3, 709),
        ((720, 576), 2, 601),
        ((1280, 720), 6, 601),
        ((64, 64), 1, 709),
        ((64, 64), 9, 2020),
        ((64, 64), 10, 2020),
        ((64, 64), 12, 601),
    ],
)
def test_the_matrix_is_the_tagged_one_or_that_of_the_size(tmp_path, size, matrix, standard):
    path = with_matrix(flat(tmp_path / "a.mkv", ycbcr(RED / 255, standard), size), matrix)
    for picture in shown_and_exported(path):
        assert picture[32, 32] == pytest.approx(RED, abs=3)


def test_ycgco(tmp_path):
    planes = np.array([[0.25, 0.5, 0.25], [-0.25, 0.5, -0.25], [0.5, 0, -0.5]]) @ RED / 255
    path = with_matrix(flat(tmp_path / "a.mkv", planes), 8)
    for picture in shown_and_exported(path):
        assert picture[32, 32] == pytest.approx(RED, abs=3)
    with VideoReader(path) as video:
        assert len(list(each_second(video, 0))) == 1


def pq(light):
    power = (light * 203 / 10_000) ** 0.1593
    return ((0.8359 + 18.8516 * power) / (1 + 18.6875 * power)) ** 78.84


def hlg(light):
    scene = light * 0.265
    return np.where(
        scene < 1 / 12, np.sqrt(3 * scene), 0.178833 * np.log(abs(12 * scene - 0.284669)) + 0.559911
    )


@pytest.mark.parametrize("colour", [(235, 130, 30), (60, 140, 240)], ids=["orange", "sky"])
@pytest.mark.parametrize(("kind", "times_white"), [("HLG", 3), ("PQ", 3), ("PQ", 20), ("ICtCp", 3)])
def test_bright_hdr_keeps_its_hue_and_strength(tmp_path, colour, kind, times_white):
    light = TO_BT2020 @ (np.array(colour) / 255) ** 2.2 * times_white
    planes = ycbcr(hlg(light) if kind == "HLG" else pq(light), 2020)
    if kind == "ICtCp":
        cones = np.array([[1688, 2146, 262], [683, 2951, 462], [99, 309, 3688]]) / 4096 @ light
        planes = np.array([[2048, 2048, 0], [6610, -13613, 7003], [17933, -17390, -543]]) @ pq(
            cones
        )
        planes /= 4096
    tags = {"color_trc": 18 if kind == "HLG" else 16, "color_primaries": 9}
    path = with_matrix(flat(tmp_path / "a.mkv", planes, **tags), 14 if kind == "ICtCp" else 2)
    for picture in shown_and_exported(path):
        hue, strength, brightness = colorsys.rgb_to_hsv(*picture[32, 32] / 255)
        wanted = colorsys.rgb_to_hsv(*colour)
        assert (hue, strength) == (
            pytest.approx(wanted[0], abs=0.01),
            pytest.approx(wanted[1], abs=0.06),
        )
        assert brightness > 0.9


@pytest.mark.parametrize(("transfer", "curve"), [(16, pq), (18, hlg)])
def test_hdr_at_ordinary_levels_does_not_wash_out(tmp_path, transfer, curve):
    """White, red, green and dark grey, at the levels of ITU-R BT.2408."""
    for light in np.array([[1, 1, 1], [1, 0, 0], [0, 1, 0], [0.05] * 3]):
        path = flat(tmp_path / "a.mkv", ycbcr(curve(TO_BT2020 @ light), 2020), color_trc=transfer)
        for picture in shown_and_exported(path):
            shown, is_lit = picture[32, 32], light > 0
            assert shown[is_lit] == pytest.approx(228 if light.max() == 1 else 67, abs=3)
            assert (shown[~is_lit] < 40).all()


@pytest.mark.parametrize(
    ("name", "codec", "pix_fmt"),
    [
        ("a.mov", "prores_ks", "yuva444p10le"),
        ("a.mov", "qtrle", "argb"),
        ("a.webm", "libvpx-vp9", "yuva420p"),
    ],
)
def test_white_and_black_titles_on_a_clear_ground_both_show(tmp_path, name, codec, pix_fmt):
    picture = np.zeros((64, 128, 4), np.uint8)
    picture[:, :64, :3], picture[:, 32:96, 3] = 255, 255
    path = encode(tmp_path / name, [av.VideoFrame.from_ndarray(picture, "rgba")], codec, pix_fmt)
    for shown in shown_and_exported(path):
        assert shown[32, 16::32, 0] == pytest.approx([128, 255, 0, 128], abs=4)


def test_a_screen_recorders_unused_alpha_hides_nothing(tmp_path):
    picture = np.dstack([draw_stamp(1.5, 192, 112), np.zeros((112, 192), np.uint8)])
    frame = av.VideoFrame.from_ndarray(picture, "rgba")
    path = encode(tmp_path / "a.avi", [frame], "rawvideo", "bgra")
    assert [read_stamp(shown)[0] for shown in shown_and_exported(path)] == [1.5, 1.5]


def test_a_motion_photo_is_read_from_its_moving_track(tmp_path):
    with av.open(tmp_path / "a.mp4", "w") as out:
        sizes = {2: (384, 224), 50: (192, 112)}
        streams = {n: out.add_stream("mpeg4", 25, width=w, height=h) for n, (w, h) in sizes.items()}
        for count, stream in streams.items():
            for number in range(count):
                frame = av.VideoFrame.from_ndarray(draw_stamp(number / 25, *sizes[count]), "rgb24")
                frame.pts, frame.time_base = number, Fraction(1, 25)
                out.mux(stream.encode(frame))
            out.mux(stream.encode(None))
    with VideoReader(tmp_path / "a.mp4") as video:
        assert len(list(video.frames())) == 50
