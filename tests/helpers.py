"""Small things that several test modules share."""

import os
from bisect import bisect_right
from fractions import Fraction

import av
import numpy as np

from feature_extractors.video import VideoReader
from make_awkward_videos import CLIPS, read_stamp
from ranet import Moment, export_moments
from ranet_resources import SAMPLE_VIDEO

PLAYABLE = [clip.name for clip in CLIPS]


def assert_shows(picture, seconds, facts):
    """Check that a picture of an awkward video is the one on screen at a time, upright."""
    first, last = facts.get("damaged", (0, 0))
    if first <= seconds < last:
        return
    times = facts["frame_times"]
    allowed = {times[max(0, bisect_right(times, seconds + slack) - 1)] for slack in (-1e-3, 1e-3)}
    stamp, upright = read_stamp(picture)
    assert upright
    assert stamp in allowed, f"at {seconds} s"


def write_video(path, pictures, rate=10, **options):
    """Encode RGB arrays as H.264. Left to itself, x264 with AVX-512 gives new bytes each time."""
    options = {"preset": "veryfast", "x264-params": "cpu-independent=1", **options}
    with av.open(str(path), "w") as out:
        stream = out.add_stream("libx264", rate=rate, options=options)
        for index, picture in enumerate(pictures):
            if index == 0:
                stream.height, stream.width = picture.shape[:2]
            out.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
        out.mux(stream.encode(None))
    return path


def encode(path, frames, codec="libx264", pix_fmt="yuv420p", options=None, **settings):
    with av.open(str(path), "w") as out:
        stream = out.add_stream(codec, 25, options or {})
        stream.width, stream.height, stream.pix_fmt = frames[0].width, frames[0].height, pix_fmt
        for name, value in settings.items():
            setattr(stream.codec_context, name, value)
        for index, frame in enumerate(frames):
            frame.pts = index if frame.pts is None else frame.pts
            frame.time_base = Fraction(1, 25)
            out.mux(stream.encode(frame))
        out.mux(stream.encode(None))
    return path


def shown_and_exported(path, seconds=0.0):
    (clip,) = export_moments([Moment(path, seconds, seconds + 0.04)], path.with_name("clip.mp4"))
    with VideoReader(path) as video, VideoReader(clip) as exported:
        return video.frame_at(seconds).rgb(), exported.frame_at(0).rgb()


def pixels(image):
    """Return a QImage as an RGB array."""
    image = image.convertToFormat(image.Format.Format_RGBX8888)
    return np.array(image.constBits()).reshape(image.height(), -1, 4)[:, : image.width(), :3]


def write_word_vectors(path, words, seed=0):
    """Write random vectors in GloVe's text format."""
    random = np.random.default_rng(seed)
    lines = (
        " ".join([word, *(f"{x:.4f}" for x in random.normal(0, 0.4, 300))]) + "\n"
        for word in dict.fromkeys(words)
    )
    path.write_text("".join(lines), encoding="utf-8")
    return path


def still(seconds):
    """Return a frame of the sample."""
    with VideoReader(SAMPLE_VIDEO) as video:
        return video.frame_at(seconds).rgb()


def raw_video(shade, ends=0):
    """Return three raw frames, of which `shade` changes only the middle one."""
    frames = (b"FRAME\n" + bytes([n]) * 256 + b"\x80" * 128 for n in (ends + 20, shade, ends + 20))
    return b"YUV4MPEG2 W16 H16 F1:1 Ip A1:1 C420jpeg\n" + b"".join(frames)


def write_raw(path, shade, ends=0):
    """Write such a video. All have one size, and one modification time too."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(raw_video(shade, ends))
    os.utime(path, ns=(10**18, 10**18))
    return path


def states(library):
    """Let a library look at the disk, and return each video's state by name."""
    library.refresh()
    return {each.video.name: each.state for each in library.listing().videos}


def caught_up(library):
    library.refresh()
    list(library.update())
    return states(library)
