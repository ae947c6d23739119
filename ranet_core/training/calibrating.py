"""Fitting a trained head's scores, so that each is the chance that its moment shows the query."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional as F

from ranet_core.head.chance import FACTS, SIMILAR, count_pictures
from ranet_core.head.network import EvidenceHead
from ranet_core.head.search import OneVideo, Search
from ranet_core.metrics import shows
from ranet_core.records import Snippets
from ranet_core.training.takes import EncodedQuery, Vectors

MOST_DOUBT_BY_LOGIT = 0.2
"""With more, a better logit could give a worse score in a very large search."""
DOUBT_PULL = 1e-3


@dataclass(frozen=True, slots=True, eq=False)
class Sighting:
    """An instant that a search of all the training clips turned up, and whether it was right."""

    video: Snippets
    vector: Vectors
    seconds: float
    shows: bool


def calibrate(
    head: EvidenceHead,
    queries: Sequence[EncodedQuery],
    sightings: Sequence[Sighting],
    similarity_bonus: float = 0,
) -> None:
    """Fit the weights for one clip to `queries`, and those for a large search to `sightings`.

    similarity_bonus: what each cosine unit adds to a logit, beyond what the labels ask for.
    """
    calibration, pieces = head.calibration, [_pieces(head, query) for query in queries]
    facts = torch.cat([own for _, own in pieces])
    truths = [shows(spans, q.windows) for (spans, _), q in zip(pieces, queries, strict=True)]
    truth = torch.from_numpy(np.concatenate(truths))
    # Centred where the fitted chance is undecided, so that as many moments rise as fall.
    weights = _fit(len(FACTS), lambda w: facts @ w, truth)
    undecided = facts[(facts @ weights).abs() < 1, SIMILAR]
    weights[SIMILAR] += similarity_bonus
    weights[0] -= similarity_bonus * undecided.mean().nan_to_num()
    calibration.weights = weights
    calibration.rough_weights = _fit(2, lambda w: w[0] + w[1] * facts[:, SIMILAR], truth)

    seen, truth = (torch.stack(each) for each in zip(*_seen(head, sightings), strict=True))
    pictures = sum(
        count_pictures(video.vectors) for video in dict.fromkeys(q.video for q in queries)
    )

    def among_all(free: Tensor) -> Tensor:
        by_logit = MOST_DOUBT_BY_LOGIT * free[1].sigmoid()
        calibration.doubt_weights = torch.stack([free[0], by_logit, -free[2].abs()])
        return calibration.among(pictures, seen @ weights, seen[:, SIMILAR])

    among_all(_fit(3, among_all, truth, DOUBT_PULL))


def best_sightings(
    head: EvidenceHead, queries: Sequence[EncodedQuery], videos: Sequence[Snippets]
) -> Iterator[Sighting]:
    """Yield each query's most similar instant. In another video, that counts as wrong."""
    frames = torch.from_numpy(np.concatenate([video.vectors for video in videos])).float()
    places = [(video, float(seconds)) for video in videos for seconds in video.times_seconds]
    vectors = head.lens(torch.from_numpy(np.stack([query.vector for query in queries])))
    for query, best in zip(queries, (vectors @ frames.T).argmax(dim=1).tolist(), strict=True):
        video, seconds = places[best]
        is_true = video is query.video and any(a <= seconds < b for a, b in query.windows)
        yield Sighting(video, query.vector, seconds, is_true)


def _pieces(
    head: EvidenceHead, asked: EncodedQuery | Sighting
) -> tuple[NDArray[np.float64], Tensor]:
    """Return the spans (piece, 2) and the facts (piece, fact) of all of a video's windows."""
    search = Search(head, video := OneVideo(asked.video), torch.from_numpy(asked.vector)[None])
    search.score(range(len(video.table.ranges)))
    edges, windows = search.video(0).edges, search.video(0).windows
    spans = np.concatenate([edges[first + window.pieces] for first, window in windows.items()])
    return spans, torch.from_numpy(np.concatenate([window.facts for window in windows.values()]))


def _seen(head: EvidenceHead, sightings: Sequence[Sighting]) -> Iterator[tuple[Tensor, Tensor]]:
    for sighting in sightings:
        spans, facts = _pieces(head, sighting)
        for at in np.flatnonzero(
            (spans[:, 0] <= sighting.seconds) & (sighting.seconds < spans[:, 1])
        ):
            yield facts[at], torch.tensor(sighting.shows)


def _fit(
    count: int, logits: Callable[[Tensor], Tensor], truth: Tensor, pull: float = 1e-5
) -> Tensor:
    """Return the `count` weights whose logits explain the truth best."""
    weights = torch.full((count,), 0.1, requires_grad=True)
    optimiser = torch.optim.LBFGS([weights], max_iter=200, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimiser.zero_grad()
        value = F.binary_cross_entropy_with_logits(logits(weights), truth.float())
        (value := value + pull * weights[1:].square().sum()).backward()
        return value

    optimiser.step(loss)
    return weights.detach()
