"""Training the default head on splices."""

import numpy as np
import torch
from torch import Tensor

from ranet_core.data.batches import iou_map
from ranet_core.head.evidence import Banks
from ranet_core.head.network import EvidenceHead, window_grid
from ranet_core.head.presence import SHOT_COUNTS, count_shots
from ranet_core.progress import OnProgress, Progress, ignore_progress
from ranet_core.training.loss import scaled_iou_loss
from ranet_core.training.splices import CaptionedClips, Splice, Splicer

BATCH_SAMPLES = 32
LEARNING_RATE = 4e-3
IOU_RANGE = (0.3, 1.0)
WINDOW_LENGTHS = (3, 8, 16, 20, 24, 24, 28, 28, 32, 40, 48, 64)
MISSED_SHARES = (0.15, 0.15, 0.12, 0.08, 0.05, 0.04)
"""Of the training captions, at each count. They fit their own clips more loosely than searches
do, and find a match among other clips more often."""
PICTURE_RIVAL_SHARE = 0.1


def train_head(
    clips: CaptionedClips,
    caption_bank: Tensor,
    steps: int,
    seed: int,
    on_progress: OnProgress = ignore_progress,
    relation_blocks: int = 1,
    cosine_unit: float = 0.03,
) -> EvidenceHead:
    """Train a new head. caption_bank: (sentence, feature), unit vectors.

    The head stores `cosine_unit`. The default suits SigLIP 2.
    """
    torch.manual_seed(seed)
    head = EvidenceHead(
        Banks.summarise(caption_bank, torch.from_numpy(clips.frames), cosine_unit), relation_blocks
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


def calibrate(clips: CaptionedClips, seed: int) -> list[float]:
    """Return a threshold for each of `SHOT_COUNTS`: hide every caption's clip among others, and
    take the similarity that all but a set share of them still reach."""
    captions = clips.captions.reshape(-1, clips.captions.shape[-1])
    best = np.stack(
        [(clips.frames[first:after] @ captions.T).max(axis=0) for first, after in clips.rows]
    )
    columns = np.arange(len(captions))
    own = best[columns // clips.captions.shape[1], columns]
    others = np.random.default_rng(seed).permuted(best, axis=0)
    shots_per_clip = count_shots(clips.frames) / len(clips.rows)
    rivals = (
        others[: round(count / shots_per_clip)].max(axis=0, initial=-1) for count in SHOT_COUNTS
    )
    pairs = zip(rivals, MISSED_SHARES, strict=True)
    return [float(np.quantile(np.maximum(own, rival), share)) for rival, share in pairs]


def calibrate_pictures(clips: CaptionedClips, seed: int) -> list[float]:
    """Return a threshold for each of `SHOT_COUNTS`: the cosine that other clips' frames reach for
    only a set share of pictures."""
    pictures = clips.frames[[(first + after) // 2 for first, after in clips.rows]]
    best = np.stack([(clips.frames[a:b] @ pictures.T).max(axis=0) for a, b in clips.rows])
    np.fill_diagonal(best, -1)
    others = np.random.default_rng(seed).permuted(best, axis=0)
    shots_per_clip = count_shots(clips.frames) / len(clips.rows)
    rivals = (others[: max(1, round(n / shots_per_clip))].max(axis=0) for n in SHOT_COUNTS)
    return [float(np.quantile(rival, 1 - PICTURE_RIVAL_SHARE)) for rival in rivals]
