"""Sentences that tell of one thing after another."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

THEN = re.compile(r"\s*,?\s*\b(?:and then|then|followed by|after which)\b\s*,?\s*", re.IGNORECASE)
MAX_PHRASES = 4
MAX_GAP_CLIPS = 2
ORDER_WEIGHT = 0.6


def phrases_in_order(sentence: str) -> list[str]:
    """Split an English sentence at "then" and its like. Return nothing if it is all one."""
    phrases = [phrase for phrase in THEN.split(sentence) if any(map(str.isalnum, phrase))]
    return phrases if 1 < len(phrases) <= MAX_PHRASES else []


def with_order(
    whole: NDArray[np.float32], parts: Sequence[NDArray[np.float32]]
) -> NDArray[np.float32]:
    """Blend a sentence's map with how well each span divides into its phrases, in their order.

    Every map is (start_clip, end_clip), and 0 where it has no candidate.
    """
    if not parts:
        return whole
    chain = parts[0]
    for part in parts[1:]:
        padded = np.pad(part, ((0, MAX_GAP_CLIPS + 1), (0, 0)))
        follows = np.max(
            [padded[gap + 1 :][: len(part)] for gap in range(MAX_GAP_CLIPS + 1)], axis=0
        )
        chain = (chain[:, :, None] * follows[None]).max(axis=1)
    return ((1 - ORDER_WEIGHT) * whole + ORDER_WEIGHT * chain ** (1 / len(parts))).astype(
        np.float32
    )


def shown_in_order(parts: Sequence[NDArray[np.float32]], floor: float) -> NDArray[np.float32]:
    """Return (span,): how surely the least sure phrase is shown, at seconds that follow in order.

    Each part is (span, second), and `floor` outside the span.
    """
    reached = parts[0]
    for part in parts[1:]:
        before = np.maximum.accumulate(reached, axis=1)[:, :-1]
        reached = np.minimum(np.pad(before, ((0, 0), (1, 0)), constant_values=floor), part)
    return reached.max(axis=1)
