"""The labelled sets that the quality benchmark runs on, and the long video made from them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ranet_core import Snippets
from ranet_core.data.annotations import read_annotations
from ranet_core.data.names import match_videos, video_id
from ranet_core.data.records import Annotation

SECOND_SET = Path(__file__).parent / "dev_set" / "moments.jsonl"
HOUR_SECONDS = 3600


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
