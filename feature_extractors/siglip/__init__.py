"""SigLIP 2 (Tschannen et al., 2025): frames and sentences in one space. Only `towers` and the
modules that run them import torch."""

from feature_extractors.weights import WeightFile, Weights, hub_location

REPO = "google/siglip2-base-patch16-224"
REVISION = "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"
IDENTITY = f"siglip2-base-224-{REVISION[:8]}-1fps"
TENSORS, TOKENIZER = "model.safetensors", "tokenizer.model"
FILES = {
    TOKENIZER: (4_241_003, "61a7b147390c64585d6c3543dd6fc636906c9af3865a5548f27f31aee1d4c8e2"),
    TENSORS: (1_500_800_904, "612923381c76ec5a9bed335d1c48827e3f2e506ac31b044b63b2031fadee6a0b"),
}


def siglip_weights() -> Weights:
    url, folder = hub_location(REPO, REVISION)
    files = tuple(WeightFile(name, f"{url}/{name}", *facts) for name, facts in FILES.items())
    return Weights("siglip2", "SigLIP 2", "Apache-2.0", files, folder)
