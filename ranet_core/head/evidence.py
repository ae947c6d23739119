"""What the head sees of each clip: how it compares with the query and with the other clips.

It never sees the embeddings themselves, since a thousand training clips cannot teach a vocabulary.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

EVIDENCE_CHANNELS = 22
CLIP_BANK_RANK = 64
SPREAD_FLOOR = 0.1
"""In cosine units. Keeps a window in which nothing happens from having its noise magnified."""


@dataclass(frozen=True, slots=True, eq=False)
class Windows:
    """Windows of clips, with all that does not depend on the query worked out."""

    cosines: Tensor
    """(window, clip, clip)"""
    caption_statistics: Tensor
    """(window, clip, 3): the mean, spread and soft maximum of a clip's similarity to the bank."""


class Banks(nn.Module):
    """What is usual: the sentences that anyone might type, and the clips that anyone might have."""

    captions: Tensor
    clip_mean: Tensor
    clip_axes: Tensor
    cosine_unit: Tensor
    """A clear difference in cosine between a picture and a sentence, for this encoder."""

    def __init__(
        self, captions: Tensor, clip_mean: Tensor, clip_axes: Tensor, cosine_unit: Tensor
    ) -> None:
        super().__init__()
        self.register_buffer("captions", captions)
        self.register_buffer("clip_mean", clip_mean)
        self.register_buffer("clip_axes", clip_axes)
        self.register_buffer("cosine_unit", cosine_unit)

    @staticmethod
    def summarise(captions: Tensor, clips: Tensor, cosine_unit: float) -> "Banks":
        """Keep (sentence, feature) whole; reduce (clip, feature) to a low-rank Gaussian."""
        variances, axes = torch.linalg.eigh(clips.T.cov())
        scaled_axes = (axes * variances.clamp(min=0).sqrt())[:, -CLIP_BANK_RANK:]
        return Banks(
            captions.clone(), clips.mean(dim=0), scaled_axes.contiguous(), torch.tensor(cosine_unit)
        )

    def windows(self, clips: Tensor) -> Windows:
        """Prepare (window, clip, feature)."""
        units = F.normalize(clips, dim=-1)
        usual = clips @ self.captions.T
        statistics = [usual.mean(-1), usual.std(-1), (usual * 50).logsumexp(-1) / 50]
        return Windows(units @ units.mT, torch.stack(statistics, dim=-1))

    def evidence(
        self, windows: Windows, similarity: Tensor, query: Tensor, best: Tensor, offset: float = 0
    ) -> Tensor:
        """Return (window, clip, EVIDENCE_CHANNELS).

        similarity: (window, clip), to the query. query: (window, feature), or (1, feature).
        best: (window, 1), or one value: the highest similarity in all that is being searched.
        offset: what was added to the products with the query to give `similarity`.
        """
        caption_mean, caption_spread, caption_peak = windows.caption_statistics.unbind(-1)
        clip_mean = (query @ self.clip_mean)[:, None] + offset
        clip_spread = (query @ self.clip_axes).norm(dim=-1, keepdim=True)
        unit = float(self.cosine_unit)
        absolute = [
            similarity / unit / 2 - 1.5,
            (similarity - caption_mean) / caption_spread / 2 - 1,
            (similarity - caption_peak) / unit / 2,
            (similarity - clip_mean) / clip_spread / 2 - 1,
            ((similarity - best) / unit).clamp(min=-3) + 1,
        ]
        relative = [
            *_within_window(similarity, unit),
            *_within_window(similarity - caption_mean, unit),
        ]
        likeness = _likeness_to_best(windows.cosines, similarity, unit)
        return torch.stack([*absolute, *relative, *likeness, *_changes(windows.cosines)], dim=-1)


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
