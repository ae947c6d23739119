"""What the head sees of each second: how it compares with the query and with the other seconds.

It never sees a picture's vector, and only a few numbers of the query's, since a few thousand
labels cannot teach a vocabulary.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

CLIP_BANK_RANK, QUERY_AXES = 64, 16
EVIDENCE_CHANNELS = 27 + QUERY_AXES
SPREAD_FLOOR = 0.1
"""In cosine units. Keeps a window in which nothing happens from having its noise magnified."""


@dataclass(frozen=True, slots=True, eq=False)
class Evidence:
    """What is known of some windows of one length, each with its query."""

    channels: Tensor
    """(window, second, EVIDENCE_CHANNELS)"""
    similarity: Tensor
    """(window, second): to the query, in cosine units."""
    cosines: Tensor
    """(window, second, second)"""


class Banks(nn.Module):
    """What is usual: the queries that anyone might make, and the clips that anyone might have."""

    captions: Tensor
    clip_mean: Tensor
    clip_axes: Tensor
    query_mean: Tensor
    query_axes: Tensor
    cosine_unit: Tensor
    """A clear difference in cosine between a picture and a query, for this encoder."""

    def __init__(self, **tensors: Tensor) -> None:
        super().__init__()
        for name, tensor in tensors.items():
            self.register_buffer(name, tensor.clone(memory_format=torch.contiguous_format))

    @staticmethod
    def summarise(captions: Tensor, clips: Tensor, queries: Tensor, cosine_unit: float) -> "Banks":
        """Keep `captions` whole, and reduce the others to low-rank Gaussians. All are rows."""
        clip_spreads, clip_axes = main_axes(clips - clips.mean(dim=0), CLIP_BANK_RANK)
        query_spreads, query_axes = main_axes(queries - queries.mean(dim=0), QUERY_AXES)
        return Banks(
            captions=captions,
            clip_mean=clips.mean(dim=0),
            clip_axes=clip_axes * clip_spreads,
            query_mean=queries.mean(dim=0),
            query_axes=query_axes / query_spreads.max(),
            cosine_unit=torch.tensor(cosine_unit),
        )

    def forward(self, clips: Tensor, lengths_seconds: Tensor, queries: Tensor) -> Evidence:
        """clips: (window, second, feature). queries: (window, feature), or one for all."""
        unit, similarity = float(self.cosine_unit), (clips @ queries[..., None])[..., 0]
        cosines, usual = clips @ clips.mT, clips @ self.captions.T
        caption_mean, caption_peak = usual.mean(-1), (usual * 50).logsumexp(-1) / 50
        caption_spread = (usual - caption_mean[..., None]).square().mean(-1).sqrt()
        clip_mean = (queries @ self.clip_mean)[:, None]
        clip_spread = (queries @ self.clip_axes).norm(dim=-1, keepdim=True)
        channels = [
            # Heads that were tuned in format 1 read these 22, in this order.
            similarity / unit / 2 - 1.5,
            (similarity - caption_mean) / caption_spread / 2 - 1,
            (similarity - caption_peak) / unit / 2,
            (similarity - clip_mean) / clip_spread / 2 - 1,
            ((similarity - similarity.amax(-1, keepdim=True)) / unit).clamp(min=-3) + 1,
            *_within_window(similarity, unit),
            *_within_window(similarity - caption_mean, unit),
            *_likeness_to_best(cosines, similarity, unit),
            *_changes(cosines),
            lengths_seconds.clamp(max=2) * 2 - 2,
            (similarity - clip_mean) / unit / 2 - 1,
            clip_spread / unit * 4 - 2,
            similarity.std(-1, correction=0, keepdim=True) / unit * 2 - 1,
            (clips @ self.clip_mean - 0.6) * 10,
            *((queries - self.query_mean) @ self.query_axes)[..., None].unbind(1),
        ]
        stacked = torch.stack(torch.broadcast_tensors(*channels), dim=-1)
        return Evidence(stacked, similarity / unit, cosines)


def main_axes(rows: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Return the spreads (axis,) and directions (feature, axis) along which rows vary most."""
    variances, axes = torch.linalg.eigh(rows.T @ rows / len(rows))
    return variances[-count:].clamp(min=1e-8).sqrt(), axes[:, -count:]


def _within_window(similarity: Tensor, unit: float) -> list[Tensor]:
    centred = similarity - similarity.mean(-1, keepdim=True)
    spread = centred.square().mean(-1, keepdim=True).sqrt() + SPREAD_FLOOR * unit
    peak = centred.amax(-1, keepdim=True)
    return [
        centred / unit,
        centred / spread,
        (centred - peak) / unit + 1,
        (centred / (peak + SPREAD_FLOOR * unit)).clamp(min=-2),
    ]


def _likeness_to_best(cosines: Tensor, similarity: Tensor, unit: float) -> list[Tensor]:
    """How much each clip looks like the window's best matches: as it is, and among its peers."""
    weights = (_within_window(similarity, unit)[1] * 4).softmax(-1)
    weights = weights[..., None]
    # Leave out a clip's likeness to itself, which would mark the peak and nothing more.
    others = weights.mT * (1 - torch.eye(cosines.shape[-1])) + 1e-6
    plain = (cosines * others).sum(-1) / others.sum(-1)
    centred = cosines - cosines.mean(1, keepdim=True)
    centred = centred - centred.mean(2, keepdim=True)
    lengths = (centred.diagonal(dim1=1, dim2=2).clamp(min=0) + 1e-3).sqrt()
    among_peers = (centred / lengths[:, None] / lengths[..., None]) @ weights
    return [(plain - 0.8) * 5, among_peers[..., 0] * 2, lengths * 4 - 1]


def _changes(cosines: Tensor) -> list[Tensor]:
    """How far each clip is from the one before and the one after."""
    steps = (1 - cosines.diagonal(1, 1, 2)).clamp(min=0).sqrt()
    usual = steps.sum(-1, keepdim=True) / max(1, steps.shape[-1]) + 0.03
    return [
        F.pad(change, side)
        for change in (steps * 4 - 1, steps / usual - 1, torch.ones_like(steps))
        for side in ((1, 0), (0, 1))
    ]
