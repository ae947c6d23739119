"""The labelled sets that the quality benchmark runs on, and the long video made from them."""

import argparse
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ranet_core import Snippets
from ranet_core.data.annotations import read_annotations
from ranet_core.data.names import match_videos, video_id
from ranet_core.data.records import Annotation

SECOND_SET = Path(__file__).parent / "dev_set" / "moments.jsonl"
MAIN_SET = Path(__file__).parents[1] / "labels" / "dev.jsonl"
HOUR_SECONDS = 3600


@dataclass(frozen=True, eq=False)
class Clips:
    """Features of many short clips, a frame a second, from which to make up long videos."""

    frames: np.ndarray
    rows: list[tuple[int, int]]
    """Each clip's half-open range of frames."""

    @staticmethod
    def load(folder: Path) -> "Clips":
        """Read `frames.npy`, and `clips.jsonl` with each clip's `rows`."""
        lines = (folder / "clips.jsonl").read_text(encoding="utf-8").splitlines()
        rows = [tuple(json.loads(line)["rows"]) for line in lines]
        return Clips(np.load(folder / "frames.npy").astype(np.float32), rows)


@dataclass(frozen=True)
class DevSet:
    name: str
    queries: list[Annotation]
    videos: dict[str, Path]

    @staticmethod
    def load(name: str, labels: Path, folder: Path) -> "DevSet":
        """Take the queries whose video is in the folder."""
        files = {path.name: path for path in folder.iterdir()}
        present = set(map(video_id, files))
        queries = [q for q in read_annotations(labels).annotations if video_id(q.video) in present]
        return DevSet(name, queries, match_videos((q.video for q in queries), files, str(folder)))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--main", type=Path, help="the videos of labels/dev.jsonl")
    parser.add_argument("--second", type=Path, help="the videos of dev_set/sources.jsonl")
    parser.add_argument("--charades", type=Path, help="videos of Charades' training split")


def dev_sets(arguments: argparse.Namespace) -> dict[str, DevSet]:
    charades = arguments.data / "annotations/charades_sta/charades_sta_train.txt"
    places = {
        "Main dev": (MAIN_SET, arguments.main),
        "Open dev": (arguments.data / "videos/moments.jsonl", arguments.data / "videos"),
        "Second dev": (SECOND_SET, arguments.second),
        "Charades dev": (charades, arguments.charades),
    }
    return {name: DevSet.load(name, *place) for name, place in places.items() if place[1]}


def hide_in_an_hour(
    features: Snippets, queries: Sequence[Annotation], distractors: Sequence[np.ndarray], seed: int
) -> tuple[Snippets, list[Annotation]]:
    """Put a video's features at a random place among an hour of other clips' features."""
    random, clips, seconds = np.random.default_rng(seed), [], 0
    for index in random.permutation(len(distractors)):
        clips.append(distractors[index])
        if (seconds := seconds + len(clips[-1])) >= HOUR_SECONDS:
            break
    place = int(random.integers(len(clips)))
    offset = sum(map(len, clips[:place]))
    vectors = np.concatenate([*clips[:place], features.vectors, *clips[place:]])
    whole = replace(
        Snippets.spread(vectors, len(vectors)), cuts_seconds=features.cuts_seconds + offset
    )
    moved = [
        replace(q, windows=tuple((a + offset, b + offset) for a, b in q.windows)) for q in queries
    ]
    return whole, moved
