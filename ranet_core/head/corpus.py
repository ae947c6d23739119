"""Any number of videos, laid out so that one pass finds the windows worth scoring."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np
import torch
from numpy.typing import NDArray

from ranet_core.head.presence import count_shots
from ranet_core.head.scoring import Probe
from ranet_core.records import Footage, Snippets
from ranet_core.windows import CLIP_SNIPPETS, Scale, scales

BLOCK_SECONDS = 32_768
HELD_SECONDS = 370_000
"""So much stays in memory, 570 MB. The rest is read from the disk for each query."""
BORDER_CLIPS = 4
SIDE_DISCOUNT = 0.0025
"""A match at the side of a window is seldom framed best by it, so it promises a little less."""

WINDOW = np.dtype(
    [
        *((name, np.int64) for name in ("video", "scale", "start", "run")),
        *((name, np.int64, 2) for name in ("middle", "whole")),
    ]
)
"""A window's scale and first clip; the length of the runs of snippets that it is judged by; and
the ranges of their first snippets, for the part that it frames best and for all of it."""


@lru_cache(1024)
def _windows_of(snippets: int) -> NDArray[np.void]:
    """Return the windows of a video, as `WINDOW`s, finest first."""
    return np.concatenate([_windows_at(*pair) for pair in enumerate(scales(snippets))])


def _windows_at(index: int, scale: Scale) -> NDArray[np.void]:
    starts, size = scale.window_starts, scale.clip_snippets
    middles = starts + scale.window_clips // 2
    borders = np.hstack([0, (middles[:-1] + middles[1:]) // 2, scale.clips]) * size
    # A coarser window offers only long spans, so it needs a long run of high similarity. A moment
    # that peaks just beyond a window's part may still be framed best by that window.
    run, spare = min(scale.shortest_clips * size, scale.snippets), BORDER_CLIPS * size
    windows = np.zeros(len(starts), WINDOW)
    windows["scale"], windows["start"], windows["run"] = index, starts, run
    for name, first, after in (
        ("middle", borders[:-1] - spare - run // 2, borders[1:] + spare - run // 2),
        ("whole", starts * size, (starts + scale.window_clips) * size - run + 1),
    ):
        last = scale.snippets - run
        windows[name] = np.stack([first.clip(0, last), after.clip(1, last + 1)], axis=1)
    return windows


class _Block:
    """Videos that are compared with a query in one product, however short they are."""

    def __init__(self, videos: Sequence[Footage], is_held: bool) -> None:
        self._videos, self.is_held = videos, is_held
        self._snippets: list[Snippets] = []
        self.lengths: list[int] = []
        self.shots = 0
        for video in videos:
            snippets = video.load()
            self.lengths.append(len(snippets.vectors))
            self.shots += count_shots(snippets.vectors)
            if is_held:  # A copy, since a mapped file stays open.
                rows = snippets.vectors.astype(np.float16)
                self._snippets.append(replace(snippets, vectors=rows, thumbnails=None))
        if is_held:
            self._vectors = np.concatenate([snippets.vectors for snippets in self._snippets])
            views = np.split(self._vectors, np.cumsum(self.lengths)[:-1])
            self._snippets = [
                replace(s, vectors=view) for s, view in zip(self._snippets, views, strict=True)
            ]

    def snippets(self, index: int) -> Snippets:
        return self._snippets[index] if self.is_held else self._videos[index].load()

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
            if group[0] not in firsts and not any(video.is_outdated() for video in group)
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
    """`blocks` is a cache, which corpora may share, so that a change rebuilds only what it must."""

    def __init__(self, videos: Sequence[Footage], blocks: BlockCache | None = None) -> None:
        self.videos = videos
        self._blocks = (blocks or BlockCache()).blocks_for(videos)
        self._places = [(block, i) for block in self._blocks for i in range(len(block.lengths))]
        lengths = [length for block in self._blocks for length in block.lengths]
        self.shots = sum(block.shots for block in self._blocks)
        self.firsts = np.cumsum([0, *lengths])
        """(video + 1,): where each video's snippets begin among them all."""
        tables = [_windows_of(length).view(np.int64) for length in lengths]
        self.windows = np.concatenate(tables).view(WINDOW)
        counts = [table.nbytes // WINDOW.itemsize for table in tables]
        self.windows["video"] = np.repeat(np.arange(len(videos)), counts)

    def snippets(self, video: int) -> Snippets:
        block, index = self._places[video]
        return block.snippets(index)

    def similarity(self, probe: Probe) -> NDArray[np.float32]:
        """Return (snippet,), for all the videos in turn."""
        products = [part for block in self._blocks for part in block.products(probe.vector)]
        return torch.cat(products).add_(probe.offset).numpy()

    def promise(self, similarity: NDArray[np.float32]) -> NDArray[np.float64]:
        """Return (window,): the best mean similarity of a run of snippets in each."""
        windows, found = self.windows, np.zeros(len(self.windows))
        sums = np.append(0, similarity.cumsum(dtype=np.float64))
        for index in range(len(CLIP_SNIPPETS)):
            is_own = windows["scale"] == index
            if len(own := windows[is_own]):
                run, firsts = own["run"][0], self.firsts[own["video"], None]
                means = np.append(sums[run:] - sums[:-run], 0)
                middle, whole = (
                    np.maximum.reduceat(means, (own[name] + firsts).ravel())[::2] / run
                    for name in ("middle", "whole")
                )
                found[is_own] = np.maximum(middle, whole - SIDE_DISCOUNT)
        return found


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
