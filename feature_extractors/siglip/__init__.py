"""SigLIP 2 (Tschannen et al., 2025): frames and sentences in one space. Only `towers` and the
modules that run them import torch."""

from feature_extractors.weights import Weights, hub_weights

REPO = "google/siglip2-base-patch16-224"
REVISION = "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"
IDENTITY = f"siglip2-base-224-{REVISION[:8]}-1fps"
TENSORS, TOKENIZER = "model.safetensors", "tokenizer.json"


def siglip_weights() -> Weights:
    files = {
        TOKENIZER: (34363039, "cb9140fae3ac5122c972d37adf83e1248471a38147ad76f8215c8872c6fd8322"),
        TENSORS: (1500800904, "612923381c76ec5a9bed335d1c48827e3f2e506ac31b044b63b2031fadee6a0b"),
    }
    return hub_weights("SigLIP 2", "Apache-2.0", REPO, REVISION, files)
