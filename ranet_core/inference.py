"""Running the paper's network: over a dataset as published, and over a video of any length."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ranet_core.data.batches import QueryDataset, collate, resample
from ranet_core.metrics import MAP_RANKS
from ranet_core.network import RaNet
from ranet_core.progress import OnProgress, Progress, ignore_progress
from ranet_core.ranking import best_spans
from ranet_core.records import ScoreMap, Snippets, Span

CACHED_WINDOWS = 32


def score_map(network: RaNet, logits: Tensor, start_seconds: float, end_seconds: float) -> ScoreMap:
    scores = logits.float().sigmoid().masked_fill(~network.grid.valid, torch.nan).cpu().numpy()
    return ScoreMap(scores, np.linspace(start_seconds, end_seconds, len(scores) + 1))


@torch.inference_mode()
def predict(
    network: RaNet,
    data: QueryDataset,
    indices: Sequence[int],
    nms_threshold: float,
    padded_batch_size: int | None = None,
    on_progress: OnProgress = ignore_progress,
) -> list[list[Span]]:
    """Rank spans for some examples, each video squeezed whole into one map.

    `padded_batch_size` reproduces the authors' test batches, whose padding changes the scores.
    """
    network.eval()
    device = network.grid.valid.device
    size = padded_batch_size or (4 if device.type == "cpu" else 32)
    ranked = []
    for first in range(0, len(indices), size):
        on_progress(Progress("Evaluating", first, len(indices)))
        chosen = indices[first : first + size]
        snippets, words, mask, _ = (part.to(device) for part in collate([data[i] for i in chosen]))
        logits = network(snippets, words, mask, padding_counts=padded_batch_size is not None)
        for index, own in zip(chosen, logits, strict=True):
            whole = score_map(network, own, 0, data.examples[index].video.duration_seconds)
            ranked.append(
                [each.span for each in best_spans({0: [whole]}, nms_threshold, MAP_RANKS)]
            )
    return ranked


class WindowedVideo:
    """One video in windows that overlap by half, keeping the work that queries can share."""

    def __init__(self, network: RaNet, snippets: Snippets, window_seconds: float) -> None:
        self._network, self._snippets = network, snippets
        length = min(window_seconds, snippets.end_seconds)
        spare = snippets.end_seconds - length
        starts = np.linspace(0, spare, math.ceil(2 * spare / length) + 1)
        self.windows = [(float(start), float(start + length)) for start in starts]
        self._choices = lru_cache(CACHED_WINDOWS)(self._make_choices)

    @torch.inference_mode()
    def score_window(self, window: Span, word_vectors: NDArray[np.float32]) -> ScoreMap:
        words = torch.from_numpy(word_vectors)[None].to(self._network.grid.valid.device)
        mask = torch.ones_like(words[..., 0], dtype=torch.bool)
        logits = self._network.score(self._choices(window), words, mask)
        return score_map(self._network, logits[0], *window)

    def _make_choices(self, window: Span) -> list[Tensor]:
        times = self._snippets.times_seconds
        first = min(int(np.searchsorted(times, window[0])), len(times) - 1)
        after = max(int(np.searchsorted(times, window[1], side="right")), first + 1)
        rows = resample(self._snippets.vectors[first:after], self._network.config.snippets)
        return self._network.choices(rows[None].to(self._network.grid.valid.device))
