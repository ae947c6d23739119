"""SigLIP 2 as it was published, in float32, which the product's shortcuts are measured against."""

from functools import cache
from pathlib import Path

import numpy as np
import torch

from feature_extractors.siglip import PICTURE_PIXELS, TENSORS, siglip_weights
from feature_extractors.siglip.text import SiglipTextEncoder
from feature_extractors.siglip.towers import VisionTower
from feature_extractors.video import VideoReader
from feature_extractors.video.seconds import each_second
from feature_extractors.video.thumbnails import thumbnail
from ranet.home import Home
from ranet_core import Snippets
from ranet_core.fingerprint import fingerprint


@cache
def text_encoder() -> SiglipTextEncoder:
    return SiglipTextEncoder(siglip_weights(Home.locate().weights))


@cache
def encoded(sentence: str) -> np.ndarray:
    return text_encoder().encode([sentence])[0].numpy()


@cache
def _tower() -> VisionTower:
    return VisionTower(siglip_weights(Home.locate().weights).path(TENSORS))


def in_float32(video: Path, cache_folder: Path) -> Snippets:
    """Encode the middle frame of every second. The vectors are kept for the next run."""
    file = cache_folder / "float32" / f"{fingerprint(video, video.stat().st_size)}.npy"
    with VideoReader(video) as reader:
        reader.may_use_keyframes = False
        seconds = [
            (s.time_seconds, s.cuts_seconds, s.frame.rgb((PICTURE_PIXELS,) * 2))
            for s in each_second(reader, 0)
        ]
    times, cuts, pictures = zip(*seconds, strict=True)
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        np.save(file, torch.cat([*map(_tower(), torch.from_numpy(np.stack(pictures)).split(8))]))
    thumbnails = np.stack([thumbnail(picture) for picture in pictures])
    return Snippets(
        0, reader.end_seconds, np.array(times), np.load(file), np.hstack(cuts), thumbnails
    )
