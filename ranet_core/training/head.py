"""Training the default head."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from ranet_core.head.network import EvidenceHead, full_grid
from ranet_core.progress import OnProgress, Progress, ignore_progress
from ranet_core.ranking import temporal_iou
from ranet_core.training.loss import scaled_iou_loss
from ranet_core.training.samples import Sampler
from ranet_core.training.takes import Sample

BATCH_SAMPLES = 32
LEARNING_RATE = 5e-3
IOU_RANGE = (0.3, 0.9)
WINDOW_LENGTHS = (4, 8, 10, 11, 12, 13, 14, 16, 18, 20, 24, 28, 30, 32, 40, 64, 64)
MAP_WEIGHT, CONTEST_WEIGHT = 3, 0.1
"""Of the paper's loss and of the cells' contest, beside the seconds' loss."""


def train_head(
    head: EvidenceHead, sampler: Sampler, steps: int, on_progress: OnProgress = ignore_progress
) -> None:
    optimiser = torch.optim.AdamW(head.parameters(), LEARNING_RATE, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, steps, pct_start=0.1)
    head.train()
    for step in range(steps):
        length = WINDOW_LENGTHS[step * 5 % len(WINDOW_LENGTHS)]
        loss = head_loss(head, [sampler.draw(length) for _ in range(BATCH_SAMPLES)])
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(head.parameters(), 1)
        optimiser.step()
        schedule.step()
        on_progress(Progress("Training the head", step + 1, steps))
    head.eval()


def head_loss(head: EvidenceHead, samples: Sequence[Sample]) -> Tensor:
    """Return the loss on windows of one length: the paper's, and one for each second's verdict.

    A third, small part makes the cells of a map compete, so that its best is the likeliest.
    """
    edges = np.stack([take.edges for take, _ in samples])
    frames = torch.from_numpy(np.stack([take.frames for take, _ in samples]))
    queries = torch.from_numpy(np.stack([query for _, query in samples]))
    reading = head(head.banks(frames, torch.from_numpy(np.diff(edges)).float(), queries))
    truths = np.zeros((len(samples), max(1, *(len(take.spans) for take, _ in samples)), 2))
    for truth, (take, _) in zip(truths, samples, strict=True):
        truth[: len(take.spans)] = take.spans
    covered = np.diff(edges[..., None].clip(truths[:, None, :, 0], truths[:, None, :, 1]), axis=1)
    shown = (
        torch.from_numpy(covered.sum(axis=2) / np.diff(edges).clip(min=1e-3)).float().clamp(0, 1)
    )
    borders = np.take_along_axis(edges, reading.borders.numpy(), axis=1)
    spans = np.stack(np.broadcast_arrays(borders[:, :-1, None], borders[:, None, 1:]), axis=-1)
    ious = torch.from_numpy(
        temporal_iou(spans[:, None], truths[:, :, None, None]).max(axis=1)
    ).float()
    valid = full_grid(borders.shape[1] - 1).valid
    wanted = ious[:, valid] ** 6
    wanted = wanted / (wanted.sum(dim=1, keepdim=True) + 1e-3)
    return (
        F.binary_cross_entropy_with_logits(reading.shown, shown)
        + MAP_WEIGHT * scaled_iou_loss(reading.fits, ious, valid, IOU_RANGE)
        + CONTEST_WEIGHT * F.cross_entropy(reading.fits[:, valid], wanted)
    )
