"""Join videos into one 1080p30 H.264 file at 8 Mbit/s, with grain, to time indexing on."""

import argparse
from itertools import chain, cycle, islice
from pathlib import Path

import av
import cv2
import numpy as np

from feature_extractors.video import SampleGrid, VideoReader, sample_frames

SIZE, RATE = (1920, 1080), 30


def make_footage(
    path: Path,
    videos: list[Path],
    seconds: int,
    is_camera: bool = False,
    size: tuple[int, int] = SIZE,
) -> None:
    grid = SampleGrid(1 / RATE)
    frames = chain.from_iterable(sample_frames(VideoReader(v).frames(), grid) for v in videos)
    grains = cycle(np.random.default_rng(0).integers(0, 6, (7, size[1], size[0]), np.uint8))
    keyframes = {"g": str(RATE), "sc_threshold": "0"} if is_camera else {}
    with av.open(path, "w") as out:
        stream = out.add_stream("libx264", RATE, {"preset": "veryfast", "b": "8M", **keyframes})
        stream.width, stream.height = size
        stream.thread_type = "AUTO"
        for _, frame in islice(frames, seconds * RATE):
            planes = frame.coded.reformat(*size, "yuv420p", interpolation="BICUBIC").to_ndarray()
            planes[: size[1]] = cv2.add(planes[: size[1]], next(grains))
            out.mux(stream.encode(av.VideoFrame.from_ndarray(planes, "yuv420p")))
        out.mux(stream.encode(None))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("videos", type=Path, nargs="+")
    parser.add_argument("--seconds", type=int, default=64, help="stop after this long")
    parser.add_argument("--camera", action="store_true", help="a keyframe each second, not each 8")
    arguments = parser.parse_args()
    make_footage(arguments.out, arguments.videos, arguments.seconds, arguments.camera)


if __name__ == "__main__":
    main()
