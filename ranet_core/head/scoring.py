"""Running the default head over a whole video."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional as F

from ranet_core.head.evidence import Windows
from ranet_core.head.network import EvidenceHead, window_grid
from ranet_core.records import ScoreMap, Snippets
from ranet_core.windows import Scale, scales

BATCH_WINDOWS = 1


class PreparedVideo:
    """One video's windows, ready for any number of queries."""

    def __init__(self, head: EvidenceHead, snippets: Snippets) -> None:
        self._head = head
        self._scales = scales(snippets)
        self.windows = [(scale, int(at)) for scale in self._scales for at in scale.window_starts]
        edges = (scale.edges_seconds[[at, at + scale.window_clips]] for scale, at in self.windows)
        self.bounds = np.stack(list(edges))
        """(window, 2), in seconds."""
        self._facts: dict[tuple[Scale, int], Windows] = {}

    def similarity(self, query: Tensor) -> Tensor:
        """Return (snippet,): the cosine of each snippet to a query vector."""
        return torch.from_numpy(self._scales[0].vectors) @ query

    def promise(self, similarity: Tensor) -> NDArray[np.float32]:
        """Return (window,): the best similarity in the part that each window frames best.

        A coarser window offers only long spans, so it needs a long run of high similarity.
        """
        found = []
        for scale in self._scales:
            run = min(scale.shortest_clips * scale.clip_snippets, len(similarity))
            padded = F.pad(similarity[None], (run // 2, (run - 1) // 2), "replicate")
            means = F.avg_pool1d(padded, run, 1)[0].numpy()
            middles = scale.window_starts + scale.window_clips // 2
            firsts = np.append(0, (middles[:-1] + middles[1:]) // 2) * scale.clip_snippets
            found.append(np.maximum.reduceat(means, firsts))
            # A moment that peaks in one window's part may be framed best by the next.
            near = np.clip(
                firsts[1:, None] + np.arange(-4, 4) * scale.clip_snippets, 0, len(means) - 1
            )
            at_borders = means[near].max(axis=1)
            found[-1][1:] = np.maximum(found[-1][1:], at_borders)
            found[-1][:-1] = np.maximum(found[-1][:-1], at_borders)
        return np.concatenate(found)

    def score_maps(
        self, query: Tensor, best_similarity: float, chosen: Sequence[int]
    ) -> list[ScoreMap]:
        """Score some windows. `best_similarity` is the highest in all that is being searched."""
        windows = [self.windows[index] for index in chosen]
        maps = []
        for scale, group in groupby(windows, lambda window: window[0]):
            starts = [start for _, start in group]
            for first in range(0, len(starts), BATCH_WINDOWS):
                maps += self._score(
                    scale, starts[first : first + BATCH_WINDOWS], query, best_similarity
                )
        return maps

    @torch.inference_mode()
    def _score(self, scale: Scale, starts: list[int], query: Tensor, best: float) -> list[ScoreMap]:
        length, banks = scale.window_clips, self._head.banks
        clips = [torch.from_numpy(scale.vectors[start : start + length]) for start in starts]
        for start, own in zip(starts, clips, strict=True):
            if (scale, start) not in self._facts:
                self._facts[scale, start] = banks.windows(own[None])
        facts = Windows.join([self._facts[scale, start] for start in starts])
        similarity = torch.stack([own @ query for own in clips])
        logits = self._head(banks.evidence(facts, similarity, query[None], torch.tensor(best)))
        valid = window_grid(length).valid.numpy()
        return [
            ScoreMap(
                np.where(valid & scale.answerable(start), scores, np.float32("nan")),
                scale.edges_seconds[start : start + length + 1],
            )
            for start, scores in zip(starts, logits.sigmoid().numpy(), strict=True)
        ]
