"""Measure answers on labelled footage, beside the peak baseline on the same features.

FOLDER holds videos and `moments.jsonl`, whose lines have `video`, `sentence` and `windows`.
"""

import argparse
import json
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from feature_extractors.siglip import siglip_weights
from feature_extractors.siglip.text import SiglipTextEncoder
from ranet import Library
from ranet_core.ranking import temporal_iou
from ranet_core.windows import snippet_edges


def peak_clips(similarity: np.ndarray) -> list[int]:
    """Grow from the best frame while similarity stays above the midpoint of its peak and mean."""
    low = np.flatnonzero(similarity < (similarity.max() + similarity.mean()) / 2)
    best = similarity.argmax()
    return [low[low < best].max(initial=-1) + 1, low[low > best].min(initial=len(similarity))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    folder = parser.parse_args().folder
    labels = [json.loads(line) for line in (folder / "moments.jsonl").read_text().splitlines()]
    ious: dict[str, list[float]] = {"RaNet": [], "Peak baseline": [], "Peak, snapped to cuts": []}
    found: dict[bool, list[bool]] = {True: [], False: []}
    with TemporaryDirectory() as home, Library(home) as library:
        library.add(folder)
        text = SiglipTextEncoder(siglip_weights())
        for label in labels:
            video = folder / label["video"]
            result = library.find(label["sentence"], video)
            found[bool(label["windows"])].append(result.found)
            if label["windows"]:
                snippets = library.features(video)
                peak = peak_clips(snippets.vectors @ text.encode([label["sentence"]])[0].numpy())
                best = (result[0].start_seconds, result[0].end_seconds)
                for name, span in zip(
                    ious, (best, peak, snippet_edges(snippets)[peak]), strict=True
                ):
                    ious[name].append(temporal_iou(span, label["windows"]).max())
    for name, values in ious.items():
        recalls = ", ".join(f"R1@{t} {np.mean(np.array(values) > t):.0%}" for t in (0.5, 0.7))
        print(f"{name}: {recalls}, mIoU {100 * np.mean(values):.1f}")
    for is_present, flags in found.items():
        print(
            f"Found: {sum(flags)} of {len(flags)} {'present' if is_present else 'absent'} queries"
        )


if __name__ == "__main__":
    main()
