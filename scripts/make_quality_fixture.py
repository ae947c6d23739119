"""Store the features on which the tests hold a floor on quality. Run it when the features change.

VIDEOS is a folder with the clips that tests/fixtures/quality/README.md names.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from safetensors.numpy import save

from ranet import Library
from ranet_core.data.annotations import read_annotations

FIXTURE = Path(__file__).parents[1] / "tests" / "fixtures" / "quality"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", type=Path, metavar="VIDEOS")
    folder, arrays = parser.parse_args().videos, {}
    names = {query.video for query in read_annotations(FIXTURE / "moments.jsonl").annotations}
    with TemporaryDirectory() as home, Library(home) as library:
        for name in sorted(names):
            library.add(folder / name)
            features = library.features(folder / name)
            arrays[f"{name}/end"] = np.array([features.end_seconds])
            arrays[f"{name}/times"] = features.times_seconds
            arrays[f"{name}/vectors"] = features.vectors
            arrays[f"{name}/cuts"] = features.cuts_seconds
        about = {"settings_id": library.model.video_encoder().settings_id}
    (FIXTURE / "features.safetensors").write_bytes(save(arrays, about))


if __name__ == "__main__":
    main()
