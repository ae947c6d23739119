"""The default head's network, made of the same parts as the paper's."""

from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from ranet_core.files import replacing
from ranet_core.head.evidence import EVIDENCE_CHANNELS, Banks
from ranet_core.network.choices import candidate_mask, maxpool_choices, mean_choices
from ranet_core.network.encoders import ClipEncoder, GCNeXt
from ranet_core.network.ranet import AnswerRanker
from ranet_core.network.relations import AttentionRelation
from ranet_core.windows import WINDOW_CLIPS

CHANNELS = 32
SCALE_COUNTS = (15, 8, 8)


class EvidenceHead(nn.Module):
    """RaNet with the interaction first: it reads evidence, and so needs no interactor later."""

    all_valid: Tensor
    found_threshold: Tensor

    def __init__(self, banks: Banks) -> None:
        super().__init__()
        self.banks = banks
        self.encoder = nn.Sequential(
            ClipEncoder(EVIDENCE_CHANNELS, CHANNELS), GCNeXt(CHANNELS, neighbours=3, groups=8)
        )
        self.choice_parts = nn.Conv1d(CHANNELS, 4 * CHANNELS, 3, padding=1)
        self.length = nn.Parameter(torch.zeros(CHANNELS, 1, 1))
        self.relation = AttentionRelation(CHANNELS, blocks=1, reduction=2)
        self.ranker = AnswerRanker(CHANNELS)
        self.register_buffer("all_valid", candidate_mask(WINDOW_CLIPS, SCALE_COUNTS), False)
        self.register_buffer("found_threshold", torch.zeros(()))

    def valid(self, clips: int) -> Tensor:
        """Return (start_clip, end_clip): the sparse grid, and the whole window."""
        valid = self.all_valid[:clips, :clips].clone()
        valid[0, -1] = True
        return valid

    def forward(self, evidence: Tensor) -> Tensor:
        """Map (window, clip, evidence) to logits (window, start_clip, end_clip)."""
        index = torch.arange(evidence.shape[1])
        valid = self.valid(len(index))
        start, end, mean, peak = self.choice_parts(self.encoder(evidence)).chunk(4, dim=1)
        log_length = (index - index[:, None]).clamp(min=0).log1p()
        ends = start[..., :, None] + end[..., None, :] + self.length * log_length
        choices = (ends + mean_choices(mean) + maxpool_choices(peak)).relu() * valid
        cells = choices.contiguous(memory_format=torch.channels_last)
        return self.ranker.logits(self.relation(cells, valid), valid)

    def save(self, path: Path) -> None:
        with replacing(path) as temporary:
            save_file({k: v.contiguous() for k, v in self.state_dict().items()}, temporary)

    @staticmethod
    def load(path: Path) -> "EvidenceHead":
        state = load_file(path)
        banks = Banks(*(state[f"banks.{name}"] for name in ("captions", "clip_mean", "clip_axes")))
        head = EvidenceHead(banks)
        head.load_state_dict(state)
        return head.eval()
