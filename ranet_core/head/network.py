"""The default head's network, made of the same parts as the paper's."""

from functools import cache
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from ranet_core.files import replacing
from ranet_core.head.evidence import EVIDENCE_CHANNELS, Banks
from ranet_core.head.presence import SHOT_COUNTS
from ranet_core.network.choices import span_ends, span_maxima, span_means
from ranet_core.network.encoders import ClipEncoder, GCNeXt
from ranet_core.network.grid import CandidateGrid, candidate_mask
from ranet_core.network.ranet import AnswerRanker
from ranet_core.network.relations import AttentionRelation

CHANNELS = 32
SCALE_COUNTS = (15, 8, 8)
FORMAT_1_COSINE_UNIT = 0.03
"""Tuned heads of that format do not store theirs."""


@cache
@torch.inference_mode(False)  # Training may later use a grid that a search made.
def window_grid(clips: int) -> CandidateGrid:
    """Return the sparse grid for a window, with the whole window as one more candidate."""
    valid = candidate_mask(clips, SCALE_COUNTS)
    valid[0, -1] = True
    return CandidateGrid(valid)


class EvidenceHead(nn.Module):
    """RaNet with the interaction first: it reads evidence, and so needs no interactor later."""

    found_thresholds: Tensor

    def __init__(self, banks: Banks, relation_blocks: int = 1) -> None:
        super().__init__()
        self.banks = banks
        self.encoder = nn.Sequential(
            ClipEncoder(EVIDENCE_CHANNELS, CHANNELS), GCNeXt(CHANNELS, neighbours=3, groups=8)
        )
        self.choice_parts = nn.Conv1d(CHANNELS, 4 * CHANNELS, 3, padding=1)
        self.length = nn.Parameter(torch.zeros(CHANNELS, 1, 1))
        self.relation = AttentionRelation(CHANNELS, relation_blocks, reduction=2)
        self.ranker = AnswerRanker(CHANNELS)
        self.register_buffer("found_thresholds", torch.zeros(len(SHOT_COUNTS)))

    def forward(self, evidence: Tensor) -> Tensor:
        """Map (window, clip, evidence) to logits (window, start_clip, end_clip)."""
        grid = window_grid(evidence.shape[1])
        parts = self.choice_parts(self.encoder(evidence)).mT.contiguous()
        start, end, mean, peak = parts.chunk(4, dim=2)
        length = self.length.flatten() * (grid.ends - grid.starts).log1p()[:, None]
        choices = span_ends(start, end, grid) + span_means(mean, grid) + span_maxima(peak, grid)
        return self.ranker.logits(self.relation(grid.rows((choices + length).relu()), grid), grid)

    def save(self, path: Path) -> None:
        with replacing(path) as temporary:
            save_file({k: v.contiguous() for k, v in self.state_dict().items()}, temporary)

    @staticmethod
    def load(path: Path) -> "EvidenceHead":
        state = load_file(path)
        state.setdefault("banks.cosine_unit", torch.tensor(FORMAT_1_COSINE_UNIT))
        names = ("captions", "clip_mean", "clip_axes", "cosine_unit")
        banks = Banks(*(state[f"banks.{name}"] for name in names))
        head = EvidenceHead(banks, int(any(key.startswith("relation.") for key in state)))
        head.load_state_dict(state)
        return head.eval()
