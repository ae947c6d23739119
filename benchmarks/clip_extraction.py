"""Time I3D and C3D, with seeded weights, beside frame-by-frame decoding into plain PyTorch."""

import argparse
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import torch

from feature_extractors.encoders import find_encoder
from feature_extractors.video import VideoReader
from ranet_core import Snippets

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import plain_networks


def plain_frames(video: Path, rate: float | None, size: tuple[int, int], side: int) -> Iterator:
    capture = cv2.VideoCapture(str(video))
    own_rate, index, given = capture.get(cv2.CAP_PROP_FPS), 0, 0
    left, top = ((length - side) // 2 for length in size)
    while (picture := capture.read()[1]) is not None:
        index += 1
        while given / (rate or own_rate) < (index - 0.25) / own_rate:
            given += 1
            yield cv2.resize(picture, size)[top : top + side, left : left + side, ::-1]


def plain_i3d(state: dict, video: Path) -> torch.Tensor:
    frames = np.stack(list(plain_frames(video, 25, (455, 256), 224)))
    return plain_networks.i3d(state, torch.from_numpy(frames))


def plain_c3d(state: dict, video: Path) -> torch.Tensor:
    frames = torch.from_numpy(np.stack(list(plain_frames(video, None, (171, 128), 112))))
    return torch.stack([plain_networks.c3d(state, c)[0] for c in frames.split(16) if len(c) == 16])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", type=Path, help="16:9, at most 32 frames a second, and short")
    video = parser.parse_args().video
    for name, state, plain in (
        ("i3d-kinetics", plain_networks.seeded_i3d(400), plain_i3d),
        ("c3d-fc6", plain_networks.seeded_c3d(), plain_c3d),
    ):
        with TemporaryDirectory() as folder:
            encoder = find_encoder(name, Path(folder))
            torch.save(state, Path(folder, encoder.weights.files[0].name))
            extractor = encoder.load_video(encoder.weights, Path(folder))
        began = time.perf_counter()
        expected = plain(state, video)
        middle = time.perf_counter()
        with VideoReader(video) as reader:
            ours = torch.from_numpy(Snippets.join(list(extractor.extract(reader))).vectors)
        slow, fast = middle - began, time.perf_counter() - middle
        cosine = torch.cosine_similarity(ours[: len(expected)], expected).mean()
        print(
            f"{name}: plain {slow:.1f} s, ours {fast:.1f} s, {slow / fast:.2f}x, cos {cosine:.4f}"
        )


if __name__ == "__main__":
    main()
