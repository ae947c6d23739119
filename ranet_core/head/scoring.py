"""Running the default head over a whole video."""

import numpy as np
import torch
from torch import Tensor

from ranet_core.head.network import EvidenceHead, window_grid
from ranet_core.records import ScoreMap, Snippets
from ranet_core.windows import scales

BATCH_WINDOWS = 8


class PreparedVideo:
    """One video's windows, ready for any number of queries."""

    def __init__(self, head: EvidenceHead, snippets: Snippets) -> None:
        self._head = head
        self._scales = scales(snippets)
        self._rows = [
            torch.from_numpy(scale.window_starts[:, None] + np.arange(scale.window_clips))
            for scale in self._scales
        ]
        self._windows = [
            [head.banks.windows(torch.from_numpy(scale.vectors)[batch]) for batch in batches]
            for scale, rows in zip(self._scales, self._rows, strict=True)
            if (batches := rows.split(BATCH_WINDOWS))
        ]

    def similarity(self, query: Tensor) -> Tensor:
        """Return (snippet,): the cosine of each snippet to a query vector."""
        return torch.from_numpy(self._scales[0].vectors) @ query

    @torch.inference_mode()
    def score_maps(self, query: Tensor, best_similarity: float) -> list[ScoreMap]:
        """Score every window. `best_similarity` is the highest in all the videos being searched."""
        maps = []
        best = torch.tensor(best_similarity)
        for scale, rows, prepared in zip(self._scales, self._rows, self._windows, strict=True):
            batches = (torch.from_numpy(scale.vectors) @ query)[rows].split(BATCH_WINDOWS)
            logits = [
                self._head(self._head.banks.evidence(windows, similarity, query[None], best))
                for windows, similarity in zip(prepared, batches, strict=True)
            ]
            valid = window_grid(scale.window_clips).valid.numpy()
            all_scores = torch.cat(logits).sigmoid().numpy()
            for start, scores in zip(scale.window_starts, all_scores, strict=True):
                scores[~(valid & scale.answerable(start))] = np.nan
                edges = scale.edges_seconds[start : start + scale.window_clips + 1]
                maps.append(ScoreMap(scores, edges))
        return maps
