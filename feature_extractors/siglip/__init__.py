"""SigLIP 2 (Tschannen et al., 2025): frames and sentences in one space. Only `towers` and the
modules that run them import torch."""

from pathlib import Path

from feature_extractors.download import hub_address
from feature_extractors.extractor import Extractor, TextEncoder
from feature_extractors.video import changes, keyframes, seconds
from feature_extractors.weights import HubWeights, WeightFile, Weights

REPO = "google/siglip2-base-patch16-224"
REVISION = "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"
SPACE = f"siglip2-base-224-{REVISION[:8]}-1fps"
TENSORS, TOKENIZER = "model.safetensors", "tokenizer.model"
FILES = {
    TOKENIZER: (4_241_003, "61a7b147390c64585d6c3543dd6fc636906c9af3865a5548f27f31aee1d4c8e2"),
    TENSORS: (1_500_800_904, "612923381c76ec5a9bed335d1c48827e3f2e506ac31b044b63b2031fadee6a0b"),
}
WIDTH, PICTURE_PIXELS = 768, 224

# What indexing does to save work. `SETTINGS` must hold each of these.
CUT_COSINE = 0.93
"""Between keyframes that are more alike, no frames are decoded to look for a cut."""
SETTINGS = {
    "code": 2,
    "picture": PICTURE_PIXELS,
    "sampling": (
        repr(seconds.GRID),
        seconds.PART_SECONDS,
        keyframes.PROBE_SECONDS,
        keyframes.MAX_GAP_SECONDS,
    ),
    "stillness": (changes.STILL_CELL_PIXELS, changes.STILL_MAX_CHANGE),
    "cuts": (
        CUT_COSINE,
        changes.CUT_MIN_CHANGE,
        changes.SHOT_CORRELATION,
        changes.CUT_RATIO,
        changes.MOVING_CUT_RATIO,
        changes.DIP_SHARE,
    ),
}
"""Raise "code" for any other change that alters what is stored."""


def siglip_weights(folder: Path) -> Weights:
    files = tuple(
        WeightFile(name, hub_address(REPO, REVISION, name), *facts) for name, facts in FILES.items()
    )
    return HubWeights(
        "siglip2", "SigLIP 2", "Apache-2.0", files, folder / "siglip2", REPO, REVISION
    )


def load_video(weights: Weights, cache_folder: Path) -> Extractor:
    from feature_extractors.siglip.extractor import SiglipExtractor

    return SiglipExtractor(weights, cache_folder)


def load_text(weights: Weights, cache_folder: Path | None) -> TextEncoder:
    from feature_extractors.siglip.text import SiglipTextEncoder

    return SiglipTextEncoder(weights, cache_folder)
