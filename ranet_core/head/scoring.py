"""Running the default head over a whole video."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
import torch
from torch import Tensor

from ranet_core.head.evidence import Windows
from ranet_core.head.network import EvidenceHead, window_grid
from ranet_core.records import ScoreMap, Snippets
from ranet_core.windows import Scale, scales

BATCH_WINDOWS = 4


class PreparedVideo:
    """One video's windows, ready for any number of queries."""

    def __init__(self, head: EvidenceHead, snippets: Snippets) -> None:
        self._head = head
        self._scales = scales(snippets)
        self.windows = [(scale, int(at)) for scale in self._scales for at in scale.window_starts]
        self._facts: dict[tuple[Scale, int], Windows] = {}

    def similarity(self, query: Tensor) -> Tensor:
        """Return (snippet,): the cosine of each snippet to a query vector."""
        return torch.from_numpy(self._scales[0].vectors) @ query

    def score_maps(
        self, query: Tensor, best_similarity: float, chosen: Sequence[int] | None = None
    ) -> list[ScoreMap]:
        """Score some or all windows. `best_similarity` is the highest in all that is searched."""
        windows = self.windows if chosen is None else [self.windows[index] for index in chosen]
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
