"""Fine-tuning a trained head on a user's own labelled moments."""

import copy
from collections.abc import Callable, Sequence

import numpy as np
import torch

from ranet_core.head.network import EvidenceHead
from ranet_core.head.search import OneVideo, Search
from ranet_core.metrics import MAP_RANKS, mean_scores, query_scores
from ranet_core.progress import OnProgress, Progress
from ranet_core.training.head import head_loss
from ranet_core.training.paper import EpochReport
from ranet_core.training.takes import EncodedQuery, Sample, Take
from ranet_core.windows import WINDOW_SNIPPETS

BATCH_QUERIES = 4
PULL_BACK = 0.01
"""How far each step moves the weights back to where they began, since labels are few."""


def tune_head(
    head: EvidenceHead,
    learn: Sequence[EncodedQuery],
    check: Sequence[EncodedQuery],
    epochs: int,
    learning_rate: float,
    seed: int,
    on_epoch: Callable[[EpochReport], None],
    on_progress: OnProgress,
) -> None:
    """Leave `head` as it was at its best on `check`, which may be before any tuning."""
    random = np.random.default_rng(seed)
    optimiser = torch.optim.Adam(head.parameters(), learning_rate)
    origins = [weight.detach().clone() for weight in head.parameters()]
    best_score, best_state = -1.0, {}
    for epoch in range(epochs + 1):
        on_progress(Progress("Tuning the default model", epoch, epochs))
        order, total = random.permutation(len(learn)), 0.0
        for batch in np.array_split(order, -(-len(order) // BATCH_QUERIES)):
            loss = torch.stack(
                [head_loss(head, [_cropped(learn[i], random)]) for i in batch]
            ).mean()
            total += loss.item() * len(batch) / len(learn)
            if epoch:
                optimiser.zero_grad()
                loss.backward()
                optimiser.step()
                for weight, origin in zip(head.parameters(), origins, strict=True):
                    weight.data.lerp_(origin, PULL_BACK)
        scores = mean_scores([_measured(head, labelled) for labelled in check])
        on_epoch(EpochReport(epoch, total, scores, scores["mIoU"] >= best_score))
        if scores["mIoU"] >= best_score:
            best_score, best_state = scores["mIoU"], copy.deepcopy(head.state_dict())
    head.load_state_dict(best_state)


def _cropped(labelled: EncodedQuery, random: np.random.Generator) -> Sample:
    """Take a window around one of the true spans, or else around the likeliest mistake."""
    take = Take.of(labelled.video, labelled.windows)
    length = min(WINDOW_SNIPPETS, len(take))
    if labelled.windows:
        return take.around(length, random), labelled.vector
    first = int((take.frames @ labelled.vector).argmax()) - int(random.integers(length))
    return take.part(int(np.clip(first, 0, len(take) - length)), length), labelled.vector


def _measured(head: EvidenceHead, labelled: EncodedQuery) -> dict[str, float]:
    search = Search(head, OneVideo(labelled.video), torch.from_numpy(labelled.vector)[None])
    return query_scores([each.span for each in search.best(MAP_RANKS)], labelled.windows)
