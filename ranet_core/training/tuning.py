"""Fine-tuning a trained head on a user's own labelled moments."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ranet_core.head.network import EvidenceHead
from ranet_core.head.scoring import Probe
from ranet_core.head.search import NMS_THRESHOLD, Search, WindowTable
from ranet_core.metrics import MAP_RANKS, mean_scores, query_scores
from ranet_core.progress import OnProgress, Progress
from ranet_core.ranking import best_spans
from ranet_core.records import Snippets, Span
from ranet_core.training.head import splice_loss
from ranet_core.training.paper import EpochReport
from ranet_core.training.splices import Splice
from ranet_core.windows import WINDOW_CLIPS, snippet_edges

BATCH_QUERIES = 4
PULL_BACK = 0.01
"""How far each step moves the weights back to where they began, since labels are few."""


@dataclass(frozen=True, slots=True, eq=False)
class TuningQuery:
    video: Snippets
    query: Tensor
    windows: Sequence[Span]


def tune_head(
    head: EvidenceHead,
    learn: Sequence[TuningQuery],
    check: Sequence[TuningQuery],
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
                [splice_loss(head, [_cropped(learn[i], random)]) for i in batch]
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


def _cropped(labelled: TuningQuery, random: np.random.Generator) -> Splice:
    """Take a window around one of the true spans, at a random offset."""
    vectors, edges = labelled.video.vectors.astype(np.float32), snippet_edges(labelled.video)
    spans = np.interp(np.reshape(labelled.windows, (-1, 2)), edges, np.arange(len(edges)))
    similarity, length = vectors @ labelled.query.numpy(), min(WINDOW_CLIPS, len(vectors))
    middle = random.choice(spans).mean() if len(spans) else similarity.argmax()
    first = int(np.clip(middle - length * random.uniform(0.25, 0.75), 0, len(vectors) - length))
    inside = [(start, end) for start, end in (spans - first).clip(0, length)]
    return Splice(
        vectors[first : first + length], labelled.query.numpy(), inside, float(similarity.max())
    )


def _measured(head: EvidenceHead, labelled: TuningQuery) -> dict[str, float]:
    vectors = labelled.video.vectors
    products = vectors.astype(np.float32) @ labelled.query.numpy()
    search = Search(head, WindowTable([len(vectors)]), [Probe(labelled.query)], [products])
    for windows in search.shortlist(MAP_RANKS):
        search.score(windows, {0: labelled.video})
    ranked = best_spans(search.maps, NMS_THRESHOLD, MAP_RANKS)
    return query_scores([each.span for each in ranked], labelled.windows)
