"""The training loss: binary cross-entropy against each candidate's rescaled IoU."""

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor
from torch.nn import functional as F

from ranet_core.ranking import temporal_iou


def iou_map(true_spans: ArrayLike, clips: int) -> Tensor:
    """Return (start_clip, end_clip): each cell's IoU with the true span that it overlaps best.

    true_spans: (span, 2), measured in clips. With no span, the map is all zeros.
    """
    index = np.arange(clips)
    cells = np.stack(np.meshgrid(index, index + 1, indexing="ij"), axis=-1)
    ious = temporal_iou(cells, np.reshape(true_spans, (-1, 1, 1, 2)))
    return torch.from_numpy(ious.max(axis=0, initial=0)).float()


def scaled_iou_loss(
    logits: Tensor, ious: Tensor, valid: Tensor, iou_range: tuple[float, float]
) -> Tensor:
    """Average over the valid cells of the batch. `iou_range` is the paper's θ_min and θ_max.

    logits, ious: (batch, start_clip, end_clip). valid: (start_clip, end_clip), bool.
    """
    low, high = iou_range
    targets = ((ious - low) / (high - low)).clamp(0, 1)
    losses = F.binary_cross_entropy_with_logits(logits.float(), targets, reduction="none")
    return (losses * valid).sum() / (len(logits) * valid.sum())
