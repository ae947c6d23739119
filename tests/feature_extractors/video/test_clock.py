"""Picture, sound and subtitles keep one time line, whatever the file's stamps do."""

import re
import struct
from fractions import Fraction

import av
import numpy as np
import pytest

from feature_extractors.speech.embedded import embedded_cues
from feature_extractors.video import VideoReader, demuxer
from feature_extractors.video.seconds import each_second
from make_awkward_videos import draw_stamp, read_stamp
from recordings import B_FRAMES, MPEG2, RATE, Sound, beeps, heard, pitches, record, stamps

JOINS = {
    "camcorder": ("mpegts", "libx264", B_FRAMES, "ac3", (1, 1, 1)),
    "clock jumps on": ("mpegts", "libx264", B_FRAMES, "aac", (1, 5000, 90)),
    "DVD": ("vob", "mpeg2video", MPEG2, "mp2", (1, 1, 600)),
    "live Matroska": ("matroska", "libx264", B_FRAMES, "pcm_s16le", (0, 0, 0)),
}


def joined(path, kind, seconds=5):
    muxer, codec, options, sound, clocks = JOINS[kind]
    more = {"muxer": muxer, "flags": {"live": "1"} if muxer == "matroska" else {}}
    parts = (
        record(None, seconds, [Sound((500 * n + 500,), sound)], codec, options, **more, **place)
        for n, place in enumerate({"clock": c, "first": seconds * n} for n, c in enumerate(clocks))
    )
    path.write_bytes(b"".join(parts))
    return path


def assert_every_time_shows_its_frame(path, seconds):
    times = np.arange(25 * seconds) / 25
    with VideoReader(path) as video:
        frames = [(frame.time_seconds, read_stamp(frame.rgb())[0]) for frame in video.frames()]
        assert np.array(frames) == pytest.approx(np.column_stack([times, times]), abs=0.002)
        assert video.info.duration_seconds == pytest.approx(seconds, abs=0.1)
        found = [read_stamp(video.frame_at(time + 0.01).rgb())[0] for time in times[::-3]]
        assert found == pytest.approx(times[::-3])
        sampled = [read_stamp(second.frame.rgb())[0] for second in each_second(video, 0)]
        assert np.floor(sampled).tolist() == list(range(seconds))


@pytest.mark.parametrize("kind", JOINS)
def test_sound_and_picture_go_on_together_through_joins(tmp_path, kind):
    path = joined(tmp_path / "joined", kind)
    assert_every_time_shows_its_frame(path, 15)
    assert beeps(heard(path)) == pytest.approx(range(15), abs=0.012)
    for start, pitch in ((4.5, 1000), (8.5, 1000), (13.5, 1500)):
        sound = heard(path, start)
        assert (beeps(sound)[0], pitches(sound[:, 0])) == (pytest.approx(0.5, abs=0.012), {pitch})


@pytest.mark.parametrize("kind", ["camcorder", "clock jumps on"])
def test_samples_of_a_large_file_show_its_joins(tmp_path, monkeypatch, kind):
    monkeypatch.setattr(demuxer, "SURVEYED_BYTES", 0)
    with demuxer.Demuxer(joined(tmp_path / "joined.ts", kind)) as file:
        assert file.survey.has_joins
    with demuxer.Demuxer(record(tmp_path / "whole.ts", 15, [Sound(codec="aac")])) as file:
        assert file.survey is None, "a steady one is not read through"
    still = record(None, 30, options={"crf": "51", "g": "250"}, muxer="mpegts", clock=3)
    busy = record(None, 2, options={"qp": "0"}, muxer="mpegts", clock=1, flags={"muxrate": "9M"})
    (tmp_path / "uneven.ts").write_bytes(busy + still)
    with demuxer.Demuxer(tmp_path / "uneven.ts") as file:
        assert file.survey is None, "nor is one whose bit rate falls"


@pytest.mark.parametrize(("stream", "byte"), [(0xC0, 10), (0xE0, 10), (0xE0, 15)])
def test_one_garbled_stamp_moves_nothing(tmp_path, stream, byte):
    """Bad reception puts a stamp of the sound, or either of a frame's two, an hour late."""
    path = record(tmp_path / "tv.ts", 8, [Sound(codec="mp2")])
    data = bytearray(path.read_bytes())
    flags = b"\xc0" if stream == 0xE0 else b"\x80"
    heading = re.compile(b"\0\0\1%c..." % stream + flags, re.DOTALL)
    data[heading.search(data, len(data) // 3).start() + byte] ^= 0x50
    path.write_bytes(data)
    with VideoReader(path) as video:
        assert (video.stored_duration(), len(list(video.frames()))) == (
            pytest.approx(8, abs=0.1),
            200,
        )
        assert read_stamp(video.frame_at(7.02).rgb())[0] == pytest.approx(7, abs=0.05)
    assert beeps(heard(path)) == pytest.approx(range(8), abs=0.05)


def test_a_gap_in_the_picture_alone_is_a_held_frame(tmp_path):
    frames = [*range(25), *range(350, 375)]
    path = record(tmp_path / "a.ts", 15, [Sound(codec="mp2")], options={"bf": "0"}, frames=frames)
    with VideoReader(path) as video:
        assert [read_stamp(video.frame_at(t).rgb())[0] for t in (9, 14.21)] == [0.96, 14.2]
    assert beeps(heard(path)) == pytest.approx(range(15), abs=0.02)


def test_subtitles_follow_a_join(tmp_path):
    def part(text):
        out = av.open(tmp_path / "b.mkv", "w", container_options={"live": "1"})
        with av.open(record(tmp_path / "a.mkv")) as source, out:
            picture = out.add_stream_from_template(source.streams.video[0])
            cue = av.Packet(text)
            cue.stream = out.add_mux_stream("subrip")
            cue.pts, cue.dts, cue.duration, cue.time_base = 1, 1, 1, Fraction(1)
            out.mux(cue)
            for packet in filter(lambda packet: packet.size, source.demux()):
                packet.stream = picture
                out.mux(packet)
        return (tmp_path / "b.mkv").read_bytes()

    (path := tmp_path / "joined.mkv").write_bytes(part(b"one") + part(b"two"))
    (cues,) = embedded_cues(path, 0)
    assert [cue.start_seconds for cue in cues] == pytest.approx([1, 4], abs=0.002)


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.h264", "libx264", B_FRAMES),
        ("a.m2v", "mpeg2video", MPEG2),
        ("a.avi", "libx264", B_FRAMES),
        ("a.avi", "mpeg4", MPEG2),
        ("a.mxf", "libx264", B_FRAMES),
    ],
)
def test_missing_stamps_and_those_in_decode_order(tmp_path, name, codec, options):
    has_sound = name.endswith(("avi", "mxf"))
    path = record(tmp_path / name, 4, [Sound()] * has_sound, codec, options)
    assert_every_time_shows_its_frame(path, 4)
    assert beeps(heard(path, 1.5)) == pytest.approx([0.5, 1.5] * has_sound, abs=0.005)


def test_a_late_frame_is_not_dropped(tmp_path):
    """Stamps in decode order are missed where the first frames are in order anyway."""
    options = B_FRAMES | {"g": "100", "x264-params": "zones=0,29,b-bias=-100:b-adapt=1"}
    path = record(tmp_path / "a.mxf", 3, options=options)
    assert stamps(path) == pytest.approx(np.arange(75) / 25)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_sound_that_starts_late_and_outlasts_the_picture(tmp_path, name):
    path = record(tmp_path / name, 2, [Sound(codec="flac", span=(0.5, 6))])
    with VideoReader(path) as video:
        assert (video.info.duration_seconds, video.measure_duration()) == pytest.approx((6, 6))
        assert read_stamp(video.frame_at(5).rgb())[0] == 1.96
    assert beeps(heard(path)) == pytest.approx([1, 2, 3, 4, 5], abs=0.002)
    assert beeps(heard(path, 4.5)) == pytest.approx([0.5], abs=0.002)


def test_wma_keeps_its_time(tmp_path):
    path = record(tmp_path / "a.wmv", 6, [Sound(codec="wmav2", span=(0.5, 6))], "wmv2", {})
    assert beeps(heard(path)) == pytest.approx([1, 2, 3, 4, 5], abs=0.05)
    assert beeps(heard(path, 4.5)) == pytest.approx([0.5], abs=0.05)


def test_several_frames_of_sound_in_a_packet(tmp_path):
    """Phones put five AMR frames in a packet. This track is quiet for 4 s, and then noisy."""
    noise, path = np.random.default_rng(0), tmp_path / "a.3gp"
    frames = (b"\x3c" + (noise.bytes(31) if n >= 200 else bytes(31)) for n in range(400))
    (tmp_path / "a.amr").write_bytes(b"#!AMR\n" + b"".join(frames))
    picture = av.open(record(tmp_path / "a.mp4", options={"bf": "0"}, frames=range(0, 200, 5)))
    with picture, av.open(tmp_path / "a.amr") as sound, av.open(path, "w") as out:
        for source in (picture, sound):
            out.add_stream_from_template(source.streams[0])
        for source, stream in zip((picture, sound), out.streams, strict=True):
            for packet in filter(lambda packet: packet.size, source.demux()):
                packet.stream = stream
                out.mux(packet)
    single, data = heard(path, 5)[:RATE], path.read_bytes()
    for box, old, new in (
        (b"stts", (0, 1, 400, 160), (0, 1, 80, 800)),
        (b"stsc", (0, 1, 1, 10), (0, 1, 1, 2)),
        (b"stsz", (0, 32, 400), (0, 160, 80)),
    ):
        old, new = (box + struct.pack(f">{len(row)}I", *row) for row in (old, new))
        assert data.count(old) == 1
        data = data.replace(old, new)
    path.write_bytes(data)
    assert heard(path, 5)[:RATE].std() == pytest.approx(single.std(), rel=0.2)


def test_a_stream_that_begins_part_way(tmp_path):
    more = {"codec": "mpeg2video", "options": MPEG2, "muxer": "mpegts"}
    parts = (
        record(None, seconds, [Sound(codec="mp2")] * sounds, clock=at + 1, first=at, **more)
        for at, seconds, sounds in ((0, 12, 1), (12, 2, 3), (14, 12, 1))
    )
    (path := tmp_path / "tv.ts").write_bytes(b"".join(parts))
    assert len(stamps(path)) == 650
    assert beeps(heard(path)) == pytest.approx(range(26), abs=0.035)


@pytest.mark.parametrize(
    ("late", "rate"), [({2: 750, 9: 750}, 30), ({n: n * 37 % 90 for n in range(90)}, 30)]
)
def test_late_frames_do_not_change_the_rate(tmp_path, late, rate):
    with av.open(tmp_path / "phone.mp4", "w") as out:
        tick = Fraction(1, 90_000)
        stream = out.add_stream("libx264", 30, {"bf": "0"}, width=64, height=64, time_base=tick)
        frame = av.VideoFrame.from_ndarray(np.zeros((96, 64), np.uint8), "yuv420p")
        for number in range(90):
            frame.pts, frame.time_base = 3000 * number + late.get(number, 0), tick
            out.mux(stream.encode(frame))
        out.mux(stream.encode(None))
    with VideoReader(tmp_path / "phone.mp4") as video:
        assert video.info.frame_rate == pytest.approx(rate, abs=0.2)


def test_a_gif_runs_as_in_a_browser(tmp_path):
    from PIL import Image

    first, *rest = (Image.fromarray(draw_stamp(n, 192, 112)) for n in range(4))
    first.save(tmp_path / "a.gif", save_all=True, append_images=rest, duration=[200, 10, 0, 30])
    with VideoReader(tmp_path / "a.gif") as video:
        assert [frame.time_seconds for frame in video.frames()] == pytest.approx([0, 0.2, 0.3, 0.4])
        assert read_stamp(video.frame_at(0.35).rgb())[0] == 2
