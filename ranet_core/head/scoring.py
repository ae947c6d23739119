"""Running the default head on windows of clips."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ranet_core.head.network import EvidenceHead, window_grid
from ranet_core.head.phrases import with_order
from ranet_core.network.choices import span_maxima
from ranet_core.network.grid import CandidateGrid

SHORTFALL_UNITS = 5 / 6
"""A span whose best clip falls so many cosine units short of the best anywhere keeps 1/e of its
score. The head alone is too fond of a well-shaped rival, since splices have cleaner shapes than
footage."""

FAINT_UNITS, FAINT_SOFTNESS = 5 / 6, 1 / 20
FAINT_SECONDS, FAINT_SPREAD = 8, 0.35
"""Where no clip stands out by so many units, edges are guesswork, and this length is safest."""

PICTURE_GAIN, PICTURE_OFFSET = 0.2, 0.01
"""Bring cosines between pictures to the range that those between picture and sentence have."""
ELSEWHERE_FACTOR, BEST_TOLERANCE = 0.3, 3e-4
"""For a picture, spans without the very closest frame keep this much of their score."""


@dataclass(frozen=True, slots=True, eq=False)
class Probe:
    """What is looked for. Its similarity to a clip is their product plus the offset."""

    vector: Tensor
    is_picture: bool = False

    @property
    def offset(self) -> float:
        return PICTURE_OFFSET if self.is_picture else 0

    @staticmethod
    def of_picture(vector: Tensor) -> "Probe":
        return Probe(PICTURE_GAIN * vector, is_picture=True)


@torch.inference_mode()
def score_windows(
    head: EvidenceHead,
    clips: Tensor,
    is_finest: Tensor,
    probes: Sequence[Probe],
    bests: Sequence[float],
) -> list[NDArray[np.float32]]:
    """Return a map (start_clip, end_clip) for each of (window, clip, feature), NaN off the grid.

    is_finest: (window,). probes: a sentence, then its phrases if it has any. bests: each probe's
    highest similarity in all that is being searched.
    """
    facts, grid = head.banks.windows(clips), window_grid(clips.shape[1])
    unit, maps = float(head.banks.cosine_unit), []
    for probe, best in zip(probes, bests, strict=True):
        similarity = clips @ probe.vector + probe.offset
        evidence = head.banks.evidence(
            facts, similarity, probe.vector[None], torch.tensor(best), probe.offset
        )
        gaps = span_maxima(similarity[..., None], grid)[..., 0] - best
        if probe.is_picture:
            shape = torch.where(gaps > -BEST_TOLERANCE, 1, ELSEWHERE_FACTOR)
        else:
            shape = _widening(similarity / unit, grid).where(is_finest[:, None], 1)
        factors = shape * (gaps / (SHORTFALL_UNITS * unit)).exp().clamp(max=1)
        prior = grid.dense(grid.rows(factors[..., None]))
        fits = head(evidence).sigmoid()
        # An example's own frame outshines all else, and it is the others that are wanted.
        maps.append(((fits.sqrt() if probe.is_picture else fits) * prior[..., 0]).numpy())
    scores = (with_order(whole, parts) for whole, *parts in zip(*maps, strict=True))
    return [np.where(grid.valid.numpy(), each, np.nan) for each in scores]


def _widening(similarity: Tensor, grid: CandidateGrid) -> Tensor:
    contrast = similarity.amax(1, keepdim=True) - similarity.mean(1, keepdim=True)
    faintness = ((FAINT_UNITS - contrast) / FAINT_SOFTNESS).sigmoid()
    misfit = ((grid.ends - grid.starts + 1) / min(FAINT_SECONDS, grid.clips)).log() / FAINT_SPREAD
    return (-faintness * misfit.square() / 2).exp()
