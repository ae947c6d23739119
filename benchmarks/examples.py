"""Measure search by example: does a cropped, rescaled and recompressed frame find its moment?

Every video of the dev sets is searched at once. A hit is a first moment that holds the frame.
"""

import argparse
import io

import numpy as np
from PIL import Image
from quality import add_arguments, dev_sets

from feature_extractors.video import VideoReader
from ranet import Example, Library
from ranet_core.training.head import calibrate_pictures
from ranet_core.training.splices import CaptionedClips


def worn(picture: np.ndarray, random: np.random.Generator) -> Example:
    """Keep 75 to 90% of each side, at 50 to 100% of the size, as a JPEG of quality 50 to 80."""
    size = np.array(picture.shape[1::-1])
    kept = size * random.uniform(0.75, 0.9, 2)
    corner = (size - kept) * random.random(2)
    scaled = tuple((kept * random.uniform(0.5, 1)).astype(int))
    image = Image.fromarray(picture).resize(scaled, box=(*corner, *corner + kept))
    image.save(file := io.BytesIO(), "JPEG", quality=int(random.integers(50, 81)))
    return Example(np.array(Image.open(file)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    sets, random = dev_sets(arguments), np.random.default_rng(arguments.seed)
    everything = [video for dev in sets for video in dev.videos.values()]
    with Library() as library:
        list(library.add_each(everything))
        for dev in sets:
            outcomes = []
            for video in dev.videos.values():
                others = [other for other in everything if other != video]
                with VideoReader(video) as reader:
                    for at in random.uniform(0, reader.measure_duration(), 66 // len(dev.videos)):
                        example = worn(reader.frame_at(at).rgb(), random)
                        best = (result := library.find_like(example, everything))[0]
                        is_own = best.video.samefile(video)
                        is_hit = is_own and best.start_seconds <= at < best.end_seconds
                        elsewhere = library.find_like(example, others).found
                        length = best.end_seconds - best.start_seconds
                        outcomes.append((is_hit, length, is_own, result.found, elsewhere))
            hit, length, own, found, stranger = np.mean(outcomes, axis=0)
            print(
                f"{dev.name}, {len(outcomes)} frames: own moment first {hit:.0%} ({length:.0f} s), "
                f"own video {own:.0%}; found {found:.0%}, and {stranger:.0%} without its video"
            )
    thresholds = calibrate_pictures(CaptionedClips.load(arguments.data / "clips"), seed=0)
    print("Thresholds that the training clips give:", np.round(thresholds, 2))


if __name__ == "__main__":
    main()
