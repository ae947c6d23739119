"""Any number of videos' features, laid out so that one pass compares them all with a query."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from ranet.store.features import Footage
from ranet_core.head.chance import count_pictures
from ranet_core.head.search import WindowTable
from ranet_core.records import Snippets

BLOCK_SECONDS = 32_768
HELD_SECONDS = 370_000
"""So much stays in memory, 570 MB. The rest is read from the disk for each query."""


class _Block:
    """Videos that are compared with a query in one product, however short they are."""

    def __init__(self, videos: Sequence[Footage], is_held: bool) -> None:
        self._videos, self.is_held = videos, is_held
        self.lengths: list[int] = []
        self.pictures, held = 0.0, []
        for video in videos:
            vectors = video.load().vectors
            self.lengths.append(len(vectors))
            self.pictures += count_pictures(vectors)
            if is_held:  # A copy, since a mapped file stays open.
                held.append(vectors.astype(np.float16))
        if is_held:
            self._vectors = np.concatenate(held)

    def products(self, vector: torch.Tensor) -> Iterator[torch.Tensor]:
        parts = [self._vectors] if self.is_held else (v.load().vectors for v in self._videos)
        for rows in map(torch.from_numpy, parts):
            yield (rows @ vector.to(rows.dtype)).float()


class BlockCache:
    """Holds the blocks of the latest search in memory, and earlier ones where there is room."""

    def __init__(self) -> None:
        self._blocks: dict[tuple[Footage, ...], _Block] = {}

    def blocks_for(self, videos: Sequence[Footage]) -> list[_Block]:
        groups, room, holds = list(_grouped(videos)), float(HELD_SECONDS), {}
        firsts = {group[0] for group in groups}  # Such a block has grown, or shrunk.
        spare = [
            group
            for group in reversed(self._blocks)
            if group[0] not in firsts and not any(video.is_outdated for video in group)
        ]
        for group in [*groups, *spare]:
            seconds = sum(video.duration_seconds for video in group)
            holds[group] = seconds <= room
            room -= seconds * holds[group]
        self._blocks = {g: b for g, b in self._blocks.items() if b.is_held == holds.get(g)}
        for group in groups:
            is_known = group in self._blocks
            self._blocks[group] = (
                self._blocks.pop(group) if is_known else _Block(group, holds[group])
            )
        return [self._blocks[group] for group in groups]


class Corpus:
    """The videos of one search. Corpora share `blocks`, so a change rebuilds only what it must."""

    def __init__(self, videos: Sequence[Footage], blocks: BlockCache) -> None:
        self.videos = videos
        self._blocks = blocks.blocks_for(videos)
        lengths = [length for block in self._blocks for length in block.lengths]
        self.pictures = sum(block.pictures for block in self._blocks)
        self.table = WindowTable(lengths)

    def snippets(self, video: int) -> Snippets:
        return self.videos[video].load()

    def products(self, vector: torch.Tensor) -> NDArray[np.float32]:
        """Return (snippet,), for all the videos in turn."""
        products = [part for block in self._blocks for part in block.products(vector)]
        return torch.cat(products).numpy()


def _grouped(videos: Sequence[Footage]) -> Iterator[tuple[Footage, ...]]:
    group: list[Footage] = []
    seconds = 0.0
    for video in videos:
        if group and seconds + video.duration_seconds > BLOCK_SECONDS:
            yield tuple(group)
            group, seconds = [], 0
        group.append(video)
        seconds += video.duration_seconds
    yield tuple(group)
