"""Running the default head on windows, and dividing each into the pieces that its map picks."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ranet_core.head.chance import chance
from ranet_core.head.network import EvidenceHead
from ranet_core.head.phrases import ORDER_WEIGHT, shown_in_order, with_order

SURE_LOGIT = 6
"""No fact counts for more than this, either way."""


@dataclass(frozen=True, slots=True, eq=False)
class ScoredWindow:
    """One window as the head reads it. Seconds count from the window's first."""

    shown: NDArray[np.float32]
    """(second,): the chance that each shows the query."""
    borders: NDArray[np.int64]
    """(clip + 1,)"""
    fits: NDArray[np.float32]
    """(start_clip, end_clip): the chance that a span is one whole occurrence."""
    pieces: NDArray[np.int64]
    """(piece, 2): the first second of each, and the one after its last. None overlaps
    another, or begins or ends with a blank."""
    facts: NDArray[np.float32]
    """(piece, fact), as `chance.FACTS` names them."""
    similarities: NDArray[np.float32]
    """(piece,): to the query, on average, in cosine units."""


@torch.inference_mode()
def score_windows(
    head: EvidenceHead, clips: Tensor, lengths_seconds: Tensor, is_blank: Tensor, queries: Tensor
) -> list[ScoredWindow]:
    """clips: (window, second, feature). The next two are (window, second).

    queries: (query, feature): a sentence or a picture, and then the sentence's phrases, if any.
    """
    evidence, *others = (head.banks(clips, lengths_seconds, query[None]) for query in queries)
    whole = head(evidence, is_blank)
    readings = [whole, *(head(each, borders=whole.borders) for each in others)]
    fits, *part_fits = (each.fits.sigmoid().triu().numpy() for each in readings)
    if part_fits:
        fits = np.stack(
            [with_order(own, parts) for own, *parts in zip(fits, *part_fits, strict=True)]
        )
    shown, *parts_shown = (
        each.shown.clamp(-SURE_LOGIT, SURE_LOGIT).masked_fill(is_blank, -SURE_LOGIT).numpy()
        for each in readings
    )
    borders, seconds = whole.borders.numpy(), np.arange(clips.shape[1])
    picks = windows, starts, ends = _picked(fits := np.triu(fits.clip(min=1e-6)))
    firsts, afters = borders[windows, starts, None], borders[windows, ends + 1, None]
    inside = (firsts <= seconds) & (seconds < afters) & ~is_blank.numpy()[windows]
    (windows, starts, ends), inside = picks[:, inside.any(axis=1)], inside[inside.any(axis=1)]
    pieces = np.c_[inside.argmax(axis=1), len(seconds) - inside[:, ::-1].argmax(axis=1)]
    verdicts = shown[windows]
    if parts_shown:
        parts = [np.where(inside, each[windows], -SURE_LOGIT) for each in parts_shown]
        verdicts += ORDER_WEIGHT * (shown_in_order(parts, -SURE_LOGIT)[:, None] - verdicts)
    similarity = evidence.similarity.numpy()[windows]
    facts = _facts(inside, verdicts, similarity, fits[windows, starts, ends])
    own = np.searchsorted(windows, np.arange(1, len(clips)))
    by_piece = pieces, facts, similarity.mean(axis=1, where=inside)
    columns = chance(shown), borders, fits, *(np.split(each, own) for each in by_piece)
    return [ScoredWindow(*each) for each in zip(*columns, strict=True)]


def _picked(fits: NDArray[np.float32]) -> NDArray[np.int64]:
    """Take each map's best cell, then the best that does not overlap it, and so on.

    Return (3, piece): the window, in order, and the start and end clips.
    """
    left, clips, found = fits.copy(), np.arange(fits.shape[1]), [np.zeros((3, 0), np.int64)]
    windows = np.arange(len(fits))
    while (is_open := left.max(axis=(1, 2), initial=0) > 0).any():
        left, windows = left[is_open], windows[is_open]
        starts, ends = np.divmod(left.reshape(len(left), -1).argmax(axis=1), len(clips))
        found.append(np.stack([windows, starts, ends]))
        left *= (clips > ends[:, None])[:, :, None] | (clips < starts[:, None])[:, None]
    picks = np.hstack(found)
    return picks[:, picks[0].argsort(kind="stable")]


def _facts(
    inside: NDArray[np.bool_],
    shown: NDArray[np.float32],
    similarity: NDArray[np.float32],
    fits: NDArray[np.float32],
) -> NDArray[np.float32]:
    """Each argument has a row for each piece. `inside` marks its seconds that are not blank."""
    facts = [
        np.ones(len(inside)),
        (shown * inside).sum(axis=1) / inside.sum(axis=1),
        shown.max(axis=1, where=inside, initial=-SURE_LOGIT),
        np.log(fits / (1.0001 - fits)).clip(-SURE_LOGIT, SURE_LOGIT),
        similarity.max(axis=1, where=inside, initial=0),
        np.log(inside.sum(axis=1)),
    ]
    return np.stack(facts, axis=1, dtype=np.float32)
