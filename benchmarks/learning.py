"""Show that the path from raw video to a trained model learns, with seeded I3D and C3D weights."""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from events import prove_learning
from plain_networks import seeded_c3d, seeded_i3d

SEEDED = {"i3d-charades": ("i3d-charades", lambda: seeded_i3d(157)), "c3d-fc6": ("c3d", seeded_c3d)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--videos", type=int, nargs=3, default=(20, 3, 8), help="train, check, test"
    )
    sizes = parser.parse_args().videos
    for extractor, (name, make) in SEEDED.items():
        with TemporaryDirectory() as temporary:
            folder = Path(temporary)
            torch.save(make(), folder / "weights")
            weights = (name, folder / "weights")
            real, shuffled = prove_learning(
                folder, extractor, weights, sizes, epochs=32, seconds=8, events=3, kinds=6
            )
        print(f"{extractor}: R1@0.5 {real:.0f}; shuffled sentences {shuffled:.0f}; chance about 33")


if __name__ == "__main__":
    main()
