"""Store the features on which the tests hold a floor on quality. Run it when the features change.

VIDEOS is a folder with the clips that labels/dev.jsonl names.
"""

import argparse
from pathlib import Path

import numpy as np
from safetensors.numpy import save

from ranet import Library
from ranet.research.datasets import find_videos, stored_features
from ranet_core.data.annotations import read_annotations
from ranet_core.progress import ignore_progress

ROOT = Path(__file__).parents[1]
FIXTURE = ROOT / "tests" / "fixtures" / "quality" / "features.safetensors"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", type=Path, metavar="VIDEOS")
    folder, arrays = parser.parse_args().videos, {}
    with Library() as library:
        encoder, labels = library.model.video_encoder(), read_annotations(ROOT / "labels/dev.jsonl")
        files = find_videos(labels.annotations, folder)
        for name, video in stored_features(files, encoder, library.home, ignore_progress).items():
            features = video.load().copy()
            arrays[f"{name}/end"] = np.array([features.end_seconds])
            arrays[f"{name}/times"] = features.times_seconds
            arrays[f"{name}/vectors"] = features.vectors
            arrays[f"{name}/cuts"] = features.cuts_seconds
    FIXTURE.write_bytes(save(arrays, {"settings_id": encoder.settings_id}))


if __name__ == "__main__":
    main()
