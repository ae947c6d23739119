"""The training loss: binary cross-entropy against each candidate's rescaled IoU."""

from torch import Tensor
from torch.nn import functional as F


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
