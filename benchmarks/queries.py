"""Time a warm query on ten minutes, an hour and ten hours of features, beside a plain query."""

import argparse
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import torch
from plain import PlainPipeline

from ranet import Library
from ranet_core import Snippets
from ranet_resources import SAMPLE_VIDEO

SUBJECTS = ("a dog", "a chef", "two children", "a singer", "a red car", "an old man", "a robot")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "features", type=Path, help="a .npy of SigLIP 2 features, repeated as needed"
    )
    rows, plain = np.load(parser.parse_args().features), PlainPipeline()
    with TemporaryDirectory() as home, Library(home) as library:
        for minutes in (10, 60, 600):
            vectors = np.resize(rows, (60 * minutes, rows.shape[1]))
            library.use_features(SAMPLE_VIDEO, Snippets.spread(vectors, len(vectors)))
            matrix, slow, ours = torch.from_numpy(vectors).float(), [], []
            for subject in SUBJECTS:
                began = time.perf_counter()
                plain.query(query := f"{subject} for {minutes} minutes", matrix)
                middle = time.perf_counter()
                library.find(query)
                slow.append(1000 * (middle - began))
                ours.append(1000 * (time.perf_counter() - middle))
            print(f"{minutes} minutes: plain {median(slow):.0f} ms, ours {median(ours):.0f} ms")


if __name__ == "__main__":
    main()
