"""What clips keep of their source: lossless copies, ProRes, stills, and the labels of all."""

import struct
from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image

from feature_extractors.video import VideoReader
from feature_extractors.video.filters import Filters
from feature_extractors.video.reader import read_info
from feature_extractors.video.sound import read_channels
from helpers import encode
from make_awkward_videos import draw_stamp, read_stamp
from ranet import Moment, RanetError, export_moments
from ranet.export.clips.movie_file import box, extend_picture_entry
from recordings import B_FRAMES, MPEG2, RATE, Sound, beeps, heard, pitches, record, stamps

KINDS = {"mp4": "clip.mp4", "prores": "clip.mov", "lossless": "clip.mov"}
OPEN_GOP = B_FRAMES | {"x264-params": "open-gop=1"}


def cut(video, start, end, name, file_format, **options):
    return export_moments(
        [Moment(video, start, end)], video.with_name(name), file_format, **options
    )


def frame_times(start, end):
    return pytest.approx(np.arange(round(25 * start), round(25 * end)) / 25)


def payloads(path, index):
    with av.open(path) as file:
        return [bytes(packet) for packet in file.demux(index) if packet.size]


@pytest.mark.parametrize(
    ("name", "codec", "options", "sound"),
    [
        ("a.mp4", "libx264", B_FRAMES, "aac"),
        ("a.mkv", "libx264", OPEN_GOP, "ac3"),
        ("a.ts", "libx264", B_FRAMES, "aac"),
        ("a.vob", "mpeg2video", MPEG2, "ac3"),
        ("a.mxf", "libx264", B_FRAMES, "pcm_s24le"),
        ("a.avi", "libx264", B_FRAMES, "pcm_s16le"),
    ],
)
def test_a_lossless_movie_shows_exactly_the_moment(tmp_path, name, codec, options, sound):
    video = record(tmp_path / name, 6, [Sound(codec=sound)], codec, options)
    for start, end in ((3.6, 5.12), (0, 0.28), (5.76, 6)):
        (clip,) = written = cut(video, start, end, "clip.mov", "lossless")
        assert (stamps(clip), written.notes) == (frame_times(start, end), ())
        assert read_info(clip).duration_seconds == pytest.approx(end - start, abs=0.002)
        seconds = range(int(np.ceil(start)), int(np.ceil(end)))
        assert beeps(heard(clip)) == pytest.approx([n - start for n in seconds], abs=0.012)


def test_every_track_is_copied_byte_for_byte_and_a_moved_cut_is_told(tmp_path):
    sounds = [
        Sound((500,), "aac", tags={"language": "eng"}),
        Sound((900,), "ac3", tags={"title": "B"}),
    ]
    video = record(tmp_path / "a.mkv", 4, sounds)
    (clip,) = written = cut(video, 1.6, 2.4, "clip.mkv", None)
    assert stamps(clip) == frame_times(1.44, 2.4)
    assert "at 0:01.6 to 0:02.4 begins 0.16 s early, to" in written.notes[0]
    assert [track.title for track in read_info(clip).sound_tracks] == ["eng", "B"]
    for index in range(3):
        assert b"".join(own := payloads(clip, index)) in b"".join(payloads(video, index))
        assert len(own) >= 24
    assert beeps(heard(clip, track=1)) == pytest.approx([0.56], abs=0.012)


def test_a_copy_gets_an_ending_that_can_hold_it(tmp_path):
    video = record(tmp_path / "a.webm", 1, [Sound(codec="libopus")], "libvpx", {})
    (clip,) = written = cut(video, 0, 0.4, "clip.mov", "lossless")
    assert (clip.name, stamps(clip)) == ("clip.webm", frame_times(0, 0.4))
    assert written.notes == ("A .mov file cannot hold a.webm, so it was copied as .webm.",)
    frame = av.VideoFrame.from_ndarray(np.zeros((64, 64, 4), np.uint8), "rgba")
    title = encode(tmp_path / "title.webm", [frame], "libvpx-vp9", "yuva420p")
    assert cut(title, 0, 1, "copy.mp4", "lossless")[0].name == "copy.webm", "or its alpha would go"
    with pytest.raises(RanetError, match=r"End its name in one of \.mov"):
        cut(video, 0, 0.4, "clip.doc", "lossless")


def test_a_copy_that_would_be_noise_is_refused(tmp_path):
    video = record(tmp_path / "a.vob", 1, [Sound((500, 500), "pcm_dvd")], "mpeg2video", MPEG2)
    with pytest.raises(RanetError, match="Export ProRes"):
        cut(video, 0, 0.4, "clip.mov", "lossless")
    assert not list(tmp_path.glob("clip*"))


@pytest.mark.parametrize("kind", KINDS)
def test_a_clip_over_a_join(tmp_path, kind):
    more = {"muxer": "mpegts", "clock": 1}
    parts = (
        record(None, 3, [Sound((p,), "ac3")], first=t, **more) for t, p in ((0, 500), (3, 900))
    )
    (video := tmp_path / "a.mts").write_bytes(b"".join(parts))
    (clip,) = cut(video, 2.6, 5.2, KINDS[kind], kind)
    assert stamps(clip) == frame_times(2.6, 5.2)
    assert beeps(heard(clip))[1:] == pytest.approx([1.4, 2.4], abs=0.035)
    assert pitches(heard(clip, 1)[:, 0]) == {900}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("span", [(5, 7), (0.8, 4), (0.2, 8.08), (9, 12)])
def test_a_held_frame_is_cut_to_the_moment(tmp_path, kind, span):
    """One frame is held from 2 s to 8 s, and the last from 8.4 s while the sound goes on."""
    frames = [*range(25), 50, *range(200, 211)]
    video = record(tmp_path / "a.mp4", 12, [Sound(codec="aac")], frames=frames)
    (clip,) = cut(video, *span, KINDS[kind], kind)
    with av.open(clip) as file, VideoReader(clip) as own, VideoReader(video) as source:
        assert file.duration / 1e6 == pytest.approx(span[1] - span[0], abs=0.03)
        picture = file.streams.video[0]
        assert picture.duration * picture.time_base == pytest.approx(span[1] - span[0], abs=0.002)
        assert own.measure_duration() == pytest.approx(span[1] - span[0], abs=0.03)
        for seconds in (0.01, span[1] - span[0] - 0.01):
            shown = own.frame_at(seconds).rgb(), source.frame_at(span[0] + seconds).rgb()
            assert read_stamp(shown[0]) == read_stamp(shown[1])
    sound = heard(clip)[: round(RATE * (span[1] - span[0]))]
    assert beeps(sound) == pytest.approx(np.arange(np.ceil(span[0]), span[1]) - span[0], abs=0.012)


@pytest.mark.parametrize(("kind", "name"), [*KINDS.items(), ("lossless", "clip.mp4")])
def test_timecode_date_and_projection_are_kept(tmp_path, kind, name):
    more = {
        "tags": {"creation_time": "2026-05-01T10:20:30Z"},
        "picture_tags": {"timecode": "10:59:59:00", "reel_name": "A001"},
    }
    video = record(tmp_path / "a.mov", 2, **more)
    pose = box(b"prhd", struct.pack(">4i", 0, 90 << 16, 0, 0)) + box(b"equi", bytes(20))
    sphere = box(b"sv3d", box(b"svhd", bytes(5)) + box(b"proj", pose))
    extend_picture_entry(video, box(b"st3d", bytes(4) + b"\1") + sphere)
    (clip,) = cut(video, 1.2, 1.6, name, kind)
    camera = read_info(clip).camera
    assert (camera.timecode, camera.created) == ("11:00:00:05", "2026-05-01T10:20:30+00:00")
    assert camera.reel == ("" if name == "clip.mp4" else "A001"), "an MP4 has no place for it"
    with VideoReader(video) as source, VideoReader(clip) as own:
        before, after = (each.frame_at(0).coded.side_data for each in (source, own))
        assert struct.unpack_from("2i", bytes(after["SPHERICAL"])) == (0, 90 << 16)
        assert bytes(after["STEREO3D"])[:4] == bytes(before["STEREO3D"])[:4] != bytes(4)


@pytest.mark.parametrize("kind", KINDS)
def test_sound_that_cannot_be_kept_is_told_of(tmp_path, kind):
    video = record(tmp_path / "a.mov", 1, [Sound(codec="alac")])
    video.write_bytes(video.read_bytes().replace(b"alac", b"zzzz"))
    (note,) = cut(video, 0, 0.4, KINDS[kind], kind).notes
    assert "a.mov" in note and "left out" in note


def test_prores_keeps_every_channel_apart(tmp_path):
    sounds = [Sound((500,)), Sound((700, 900)), Sound(tuple(range(1100, 3100, 200)))]
    (clip,) = cut(record(tmp_path / "a.mkv", 2, sounds), 0.6, 1.6, "clip.mov", None)
    assert [track.channels for track in read_info(clip).sound_tracks] == [1, 2, 10]
    sound = np.concatenate(list(read_channels(clip, 0, 0, RATE)))
    assert [pitches(channel) for channel in sound.T] == [{p} for p in range(500, 3100, 200)]
    assert (beeps(sound), len(sound)) == (pytest.approx([0.4], abs=0.002), RATE)
    assert stamps(clip) == frame_times(0.6, 1.6)


def test_prores_keeps_hdr_and_alpha(tmp_path):
    picture = np.dstack([draw_stamp(0, 192, 112), np.full((112, 192), 100, np.uint8)])
    frame = av.VideoFrame.from_ndarray(picture, "rgba")
    title = encode(tmp_path / "title.mov", [frame], "qtrle", "argb")
    tags = {"color_trc": 18, "color_primaries": 9, "colorspace": 9}
    hdr = encode(tmp_path / "hdr.mkv", [frame], "ffv1", "yuv420p10le", **tags)
    with av.open(cut(title, 0, 1, "a.mov", None)[0]) as clip:
        assert next(clip.decode()).to_ndarray(format="rgba") == pytest.approx(picture, abs=6)
    with av.open(cut(hdr, 0, 1, "b.mov", None)[0]) as clip, av.open(hdr) as source:
        own, original = next(clip.decode()), next(source.decode())
        assert {name: getattr(own, name) for name in tags} == tags
        lumas = (np.frombuffer(f.planes[0], "<u2")[:192].astype(int) for f in (own, original))
        assert next(lumas) == pytest.approx(next(lumas), abs=3)


def test_prores_of_pal_has_tags_that_it_can_carry(tmp_path):
    red = av.VideoFrame.from_ndarray(np.full((64, 64, 3), (200, 30, 30), np.uint8), "rgb24")
    tags = {"color_trc": 6, "color_primaries": 5, "colorspace": 5}
    video = encode(tmp_path / "a.mkv", [red.reformat(format="yuv420p")], "ffv1", **tags)
    with av.open(cut(video, 0, 1, "a.mov", None)[0]) as clip:
        own = next(clip.decode())
    assert [getattr(own, name) for name in tags] == [1, 5, 1]
    assert own.to_ndarray(format="rgb24")[32, 32] == pytest.approx([200, 30, 30], abs=4)


@pytest.mark.parametrize(("order", "flag"), [("upper", "tff"), ("lower", "bff")])
def test_prores_keeps_fields_and_wide_pixels(tmp_path, order, flag):
    frame = av.VideoFrame.from_ndarray(draw_stamp(0, 192, 112), "rgb24")
    (frame,), options = Filters(frame, f"setfield={flag}").run(frame), {"flags": "+ildct"}
    video = encode(tmp_path / "a.mp4", [frame], options=options, sample_aspect_ratio=Fraction(4, 3))
    stored = read_info(cut(video, 0, 1, "clip.mov", None)[0]).stored
    assert stored == read_info(video).stored
    assert (stored.field_order, stored.pixel_aspect) == (order, Fraction(4, 3))


def test_a_reel_at_a_chosen_size_and_rate(tmp_path):
    video = record(tmp_path / "a.mp4", 2, [Sound(codec="aac")])
    (clip,) = cut(video, 0.4, 1.6, "clip.mp4", None, size="384x384", rate=50)
    with VideoReader(clip) as own:
        pictures = [frame.rgb() for frame in own.frames()]
        assert (own.info.frame_rate, own.end_seconds) == (50, pytest.approx(1.2))
    assert pictures[0].shape == (384, 384, 3) and pictures[0][:78].max() < 8
    assert [read_stamp(each[80:304])[0] for each in pictures[::2]] == frame_times(0.4, 1.6)
    assert beeps(heard(clip)) == pytest.approx([0.6], abs=0.012)


@pytest.mark.parametrize(("name", "kind"), [("still.png", "PNG"), ("still.JPG", "JPEG")])
def test_a_still_is_the_upright_frame_in_the_middle(awkward, tmp_path, name, kind):
    moment = Moment(awkward[0] / "rotate_90.mp4", 1, 2)
    with Image.open(export_moments([moment], tmp_path / name)[0]) as still:
        assert (still.format, read_stamp(np.array(still))) == (kind, (1.48, True))
        assert still.size == tuple(
            awkward[1]["rotate_90.mp4"][side] for side in ("width", "height")
        )
