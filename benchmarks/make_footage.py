"""Join videos into one 1080p30 H.264 file at 8 Mbit/s, with grain, to time indexing on."""

import argparse
from itertools import chain, cycle, islice
from pathlib import Path

import av
import cv2
import numpy as np

from feature_extractors.video import SampleGrid, VideoReader, sample_frames

SIZE, RATE = (1920, 1080), 30


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("videos", type=Path, nargs="+")
    parser.add_argument("--seconds", type=int, default=120, help="stop after this long")
    parser.add_argument("--camera", action="store_true", help="a keyframe each second, not each 8")
    arguments = parser.parse_args()
    grid = SampleGrid(1 / RATE)
    frames = chain.from_iterable(
        sample_frames(VideoReader(path).frames(), grid) for path in arguments.videos
    )
    grains = cycle(np.random.default_rng(0).integers(0, 6, (7, SIZE[1], SIZE[0]), np.uint8))
    with av.open(arguments.out, "w") as out:
        keyframes = {"g": str(RATE), "sc_threshold": "0"} if arguments.camera else {}
        stream = out.add_stream("libx264", RATE, {"preset": "veryfast", "b": "8M", **keyframes})
        stream.width, stream.height = SIZE
        stream.thread_type = "AUTO"
        for _, frame in islice(frames, arguments.seconds * RATE):
            planes = frame.coded.reformat(*SIZE, "yuv420p", interpolation="BICUBIC").to_ndarray()
            planes[: SIZE[1]] = cv2.add(planes[: SIZE[1]], next(grains))
            out.mux(stream.encode(av.VideoFrame.from_ndarray(planes, "yuv420p")))
        out.mux(stream.encode(None))


if __name__ == "__main__":
    main()
