"""Training the default head on splices."""

import numpy as np
import torch
from torch import Tensor

from ranet_core.head.evidence import Banks
from ranet_core.head.network import EvidenceHead, window_grid
from ranet_core.head.presence import calibrate
from ranet_core.head.splices import CaptionedClips, Splice, Splicer
from ranet_core.loss import iou_map, scaled_iou_loss
from ranet_core.progress import OnProgress, Progress, ignore_progress

BATCH_SAMPLES = 32
LEARNING_RATE = 4e-3
IOU_RANGE = (0.3, 1.0)
WINDOW_LENGTHS = (3, 8, 16, 20, 24, 24, 28, 28, 32, 40, 48, 64)


def train_head(
    clips: CaptionedClips,
    caption_bank: Tensor,
    steps: int,
    seed: int,
    on_progress: OnProgress = ignore_progress,
    relation_blocks: int = 1,
) -> EvidenceHead:
    """Train a new head. caption_bank: (sentence, feature), unit vectors."""
    torch.manual_seed(seed)
    head = EvidenceHead(
        Banks.summarise(caption_bank, torch.from_numpy(clips.frames)), relation_blocks
    )
    splicer = Splicer(clips, seed)
    optimiser = torch.optim.AdamW(head.parameters(), LEARNING_RATE, weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, steps, pct_start=0.1)
    for step in range(steps):
        length = WINDOW_LENGTHS[step * 5 % len(WINDOW_LENGTHS)]
        loss = splice_loss(head, [splicer.draw(length) for _ in range(BATCH_SAMPLES)])
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(head.parameters(), 1)
        optimiser.step()
        schedule.step()
        on_progress(Progress("Training the head", step + 1, steps))
    head.found_thresholds = torch.tensor(calibrate(clips, seed))
    return head.eval()


def splice_loss(head: EvidenceHead, splices: list[Splice]) -> Tensor:
    """Return the loss on windows of one length."""
    frames = torch.from_numpy(np.stack([splice.frames for splice in splices])).float()
    queries = torch.from_numpy(np.stack([splice.query for splice in splices]))
    best = torch.tensor([[splice.best_similarity] for splice in splices])
    similarity = (frames @ queries[..., None])[..., 0]
    logits = head(head.banks.evidence(head.banks.windows(frames), similarity, queries, best))
    length = frames.shape[1]
    ious = torch.stack([iou_map(splice.true_spans, length) for splice in splices])
    return scaled_iou_loss(logits, ious, window_grid(length).valid, IOU_RANGE)
