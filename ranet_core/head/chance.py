"""A moment's score: the chance that it shows what was asked.

It is a logistic function of a few facts about the moment, and of how much was searched. More
footage holds more chance resemblances, so the same evidence counts for less.
"""

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor, nn
from torch.nn import functional as F

FACTS = ("always", "mean shown", "most shown", "fit", "most similar", "length")
SIMILAR = FACTS.index("most similar")
NEW_PICTURE_CHANGE = 0.2
"""A second counts as a new picture if its cosine with the last one is this far under 1."""
CLIP_PICTURES = 16
"""Few of the clips that scores are fitted on hold more, so only larger searches are doubted."""


def count_pictures(vectors: NDArray[np.floating]) -> float:
    """Count a video's different pictures. An hour of one still view has few."""
    rows = torch.from_numpy(vectors)
    pieces = (rows[at : at + 1025].float() for at in range(0, len(rows), 1024))
    changes = (1 - torch.linalg.vecdot(piece[1:], piece[:-1]) for piece in pieces)
    return 1 + sum(float((each / NEW_PICTURE_CHANGE).clamp(0, 1).sum()) for each in changes)


class Calibration(nn.Module):
    """The fitted weights that turn facts into logits."""

    weights: Tensor
    """(fact,): for a video as short as a training clip."""
    doubt_weights: Tensor
    """Of 1, that logit and the best similarity: how much a larger search takes from the logit."""
    rough_weights: Tensor
    """Of 1 and a second's similarity, for where the head has not run."""

    def __init__(self) -> None:
        super().__init__()
        for name, count in (("weights", len(FACTS)), ("doubt_weights", 3), ("rough_weights", 2)):
            self.register_buffer(name, torch.zeros(count))

    def among(self, pictures: float, logits: Tensor, similarity: Tensor) -> Tensor:
        """Lower the logits that moments would have in a short video, for the size of a search.

        The size counts as the best of so many normal draws does, so the bar never stops rising.
        """
        searched, clip = np.sqrt(2 * np.log([max(pictures, CLIP_PICTURES), CLIP_PICTURES]))
        base, by_logit, by_similarity = self.doubt_weights
        doubt = F.softplus(base + by_logit * logits + by_similarity * similarity)
        return logits - (searched - clip) * doubt

    def roughly(self, pictures: float, similarity: Tensor) -> Tensor:
        base, slope = self.rough_weights
        return self.among(pictures, base + slope * similarity, similarity)


def chance(logits: ArrayLike) -> NDArray[np.float32]:
    return ((1 + np.tanh(np.asarray(logits) / 2)) / 2).astype(np.float32)
