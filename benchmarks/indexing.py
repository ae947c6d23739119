"""Time indexing beside the plain pipeline. Both have their model loaded before the clock starts."""

import argparse
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from plain import PlainPipeline

from ranet import Library


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", type=Path, nargs="+")
    videos = parser.parse_args().videos
    plain = PlainPipeline()
    plain.encode([torch.zeros(224, 224, 3).byte().numpy()])
    print(f"{torch.cpu.get_capabilities()['cpu_name']}, {torch.get_num_threads()} cores")
    with TemporaryDirectory() as home, Library(home) as library:
        _ = library.model.source.extractor
        for video in videos:
            began = time.perf_counter()
            reference = plain.index(video)
            middle = time.perf_counter()
            library.add(video)
            plain_seconds, seconds = middle - began, time.perf_counter() - middle
            vectors = torch.from_numpy(library.features(video).vectors).float()
            count = min(len(vectors), len(reference))
            cosine = (vectors[:count] * reference[:count]).sum(dim=1).mean()
            print(
                f"{video.name}: plain {plain_seconds:.1f} s, ours {seconds:.1f} s, "
                f"{plain_seconds / seconds:.2f}x, mean cosine {cosine:.3f}"
            )


if __name__ == "__main__":
    main()
