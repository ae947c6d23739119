"""Leaving out the pictures that would add nothing, and working out their vectors instead."""

from collections.abc import Callable, Sequence

from torch import Tensor
from torch.nn import functional as F

from feature_extractors.siglip import ALIKE_COSINE, SAME_COSINE
from feature_extractors.video import Picture
from feature_extractors.video.changes import looks_the_same, shows_something_new


def fill_between(
    pictures: Sequence[Picture], first: Tensor, last: Tensor, encode: Callable[[Picture], Tensor]
) -> list[Tensor]:
    """Given the vectors of the first and last of some pictures, return those of the others."""
    if len(pictures) <= 2:
        return []
    at = len(pictures) // 2
    before, picture, after = pictures[0], pictures[at], pictures[-1]
    if looks_the_same(picture, before):
        middle = first
    elif looks_the_same(picture, after):
        middle = last
    elif first @ last >= (
        ALIKE_COSINE if len(pictures) == 3 else SAME_COSINE
    ) and not shows_something_new(picture, before, after):
        middle = F.normalize(first + last, dim=0)
    else:
        middle = encode(picture)
    return [
        *fill_between(pictures[: at + 1], first, middle, encode),
        middle,
        *fill_between(pictures[at:], middle, last, encode),
    ]
