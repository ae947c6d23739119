"""Measure search by example: does a cropped, rescaled and recompressed frame find its moment?

Every video of the dev sets is searched at once. A hit is a first moment that holds the frame.
"""

import argparse
import sys
from itertools import cycle, islice, product
from pathlib import Path

import numpy as np
from dev_sets import add_arguments, dev_sets

from feature_extractors.video import VideoReader
from ranet import Example, Library
from ranet_core.metrics import calibration_error

sys.path.append(str(Path(__file__).parents[1] / "scripts"))
from crops import DETAIL, MOST, worn_crop

FRAMES = 66


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    sets, random = dev_sets(arguments).values(), np.random.default_rng(arguments.seed)
    everything = [video for dev in sets for video in dev.videos.values()]
    with Library() as library:
        list(library.add_each(everything))
        for dev, (kind, shares) in product(sets, {"most": MOST, "detail": DETAIL}.items()):
            outcomes, scores, are_true = [], [], []
            for video in islice(cycle(dev.videos.values()), FRAMES):
                with VideoReader(video) as reader:
                    at = random.uniform(0, reader.measure_duration())
                    example = Example(worn_crop(reader.frame_at(at).rgb(), shares, random))
                best = library.find_like(example, everything)[0]
                stranger = library.find_like(example, {*everything} - {video})
                is_own = best.video.samefile(video)
                is_hit = is_own and best.start_seconds <= at < best.end_seconds
                outcomes.append((is_hit, is_own, best.score >= 0.5, stranger.found))
                scores += [best.score, stranger.match]
                are_true += [is_own, False]
            hit, own, found, elsewhere = np.mean(outcomes, axis=0)
            print(
                f"{dev.name}, {kind} of a frame: own moment first {hit:.0%}, own video {own:.0%}; "
                f"found {found:.0%}, and {elsewhere:.0%} without its video; "
                f"calibration error {calibration_error(scores, are_true):.2f}"
            )


if __name__ == "__main__":
    main()
