"""Running the default head over a whole video."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional as F

from ranet_core.head.network import EvidenceHead, window_grid
from ranet_core.head.phrases import with_order
from ranet_core.head.presence import count_shots
from ranet_core.network.choices import span_maxima
from ranet_core.network.grid import CandidateGrid
from ranet_core.records import ScoreMap, Snippets
from ranet_core.windows import Scale, scales

SHORTFALL_UNIT = 0.025
"""A span whose best clip falls this far short of the best anywhere keeps 1/e of its score. The
head alone is too fond of a well-shaped rival, since splices have cleaner shapes than footage."""

FAINT_CONTRAST = 0.025
FAINT_SECONDS, FAINT_SPREAD = 8, 0.35
"""Where no clip stands out by that contrast, edges are guesswork, and this length is safest."""

Probe = tuple[Tensor, float]
"""A text's vector, and its highest similarity in all that is being searched."""


def _shortfall(similarity: Tensor, best: float, grid: CandidateGrid) -> Tensor:
    peaks = span_maxima(similarity[..., None], grid).flatten()
    return ((peaks - best) / SHORTFALL_UNIT).exp().clamp(max=1)


def _widening(similarity: Tensor, grid: CandidateGrid) -> Tensor:
    faintness = ((FAINT_CONTRAST - similarity.max() + similarity.mean()) / 0.0015).sigmoid()
    misfit = ((grid.ends - grid.starts + 1) / min(FAINT_SECONDS, grid.clips)).log() / FAINT_SPREAD
    return (-faintness * misfit.square() / 2).exp()


class PreparedVideo:
    """One video's windows, ready for any number of queries."""

    def __init__(self, head: EvidenceHead, snippets: Snippets) -> None:
        self._head = head
        self._scales = scales(snippets)
        self.windows = [(scale, int(at)) for scale in self._scales for at in scale.window_starts]
        edges = (scale.edges_seconds[[at, at + scale.window_clips]] for scale, at in self.windows)
        self.bounds = np.stack(list(edges))
        """(window, 2), in seconds."""
        self.shots = count_shots(self._scales[0].vectors)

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

    def score_maps(self, probes: Sequence[Probe], chosen: Sequence[int]) -> list[ScoreMap]:
        """Score some windows for a sentence, and for its phrases if any follow it in `probes`."""
        return [self._score(*self.windows[index], probes) for index in chosen]

    @torch.inference_mode()
    def _score(self, scale: Scale, start: int, probes: Sequence[Probe]) -> ScoreMap:
        length, banks = scale.window_clips, self._head.banks
        clips = torch.from_numpy(scale.vectors[start : start + length])
        facts, grid = banks.windows(clips[None]), window_grid(length)
        valid = grid.valid.numpy()
        maps = []
        for query, best in probes:
            similarity = (clips @ query)[None]
            evidence = banks.evidence(facts, similarity, query[None], torch.tensor(best))
            prior = _shortfall(similarity, best, grid)
            if scale.clip_snippets == 1:
                prior = prior * _widening(similarity, grid)
            dense = grid.dense(grid.rows(prior[None, :, None]))[0, ..., 0]
            maps.append((self._head(evidence)[0].sigmoid() * dense).numpy())
        scores = with_order(maps[0], maps[1:])
        scores[~(valid & scale.answerable(start))] = np.nan
        return ScoreMap(scores, scale.edges_seconds[start : start + length + 1])
