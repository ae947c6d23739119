"""The default head's network: a judge of each second, and the paper's parts to frame moments."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn import functional as F

from ranet_core.files import replacing
from ranet_core.head.chance import Calibration
from ranet_core.head.evidence import EVIDENCE_CHANNELS, Banks, Evidence
from ranet_core.head.lens import Lens
from ranet_core.network.choices import span_ends, span_maxima
from ranet_core.network.encoders import ClipEncoder, GCNeXt
from ranet_core.network.grid import CandidateGrid
from ranet_core.network.ranet import AnswerRanker
from ranet_core.network.relations import AttentionRelation

CHANNELS = 32
MAX_CLIPS = 32
"""A longer window's seconds are grouped into this many clips, since attention costs their cube."""


@cache
@torch.inference_mode(False)  # Training may later use a grid that a search made.
def full_grid(clips: int) -> CandidateGrid:
    """Every span is a candidate, so that a moment of any length can end on a cut."""
    return CandidateGrid(torch.ones(clips, clips, dtype=torch.bool).triu())


@dataclass(frozen=True, slots=True, eq=False)
class Reading:
    """What the network makes of some windows of one length. Both scores are logits."""

    shown: Tensor
    """(window, second): that the second shows the query."""
    borders: Tensor
    """(window, clip + 1): the seconds at which the clips begin and end."""
    fits: Tensor
    """(window, start_clip, end_clip): that the span is one whole occurrence."""


class Judge(nn.Module):
    """Weighs each second with its neighbours, with those that look like it, and with them all."""

    def __init__(self) -> None:
        super().__init__()
        self.start = nn.Linear(EVIDENCE_CHANNELS, CHANNELS)
        self.sharpness = nn.Parameter(torch.tensor([2.5, 3.5]))
        self.near = nn.ModuleList(nn.Conv1d(CHANNELS, CHANNELS, 3, 1, n, n) for n in (1, 2))
        self.alike = nn.ModuleList(nn.Linear(CHANNELS, CHANNELS) for _ in self.near)
        self.overall = nn.ModuleList(nn.Linear(2 * CHANNELS, CHANNELS) for _ in self.near)
        self.verdict = nn.Linear(CHANNELS, 1)

    def forward(self, evidence: Evidence) -> tuple[Tensor, Tensor]:
        """Return (window, second, channel), and the logits (window, second)."""
        hidden = self.start(evidence.channels).relu()
        layers = zip(self.sharpness.exp(), self.near, self.alike, self.overall, strict=True)
        for sharpness, near, alike, overall in layers:
            peers = (evidence.cosines * sharpness).softmax(-1) @ hidden
            summary = torch.cat([hidden.mean(1), hidden.amax(1)], dim=-1)[:, None]
            hidden = hidden + (near(hidden.mT).mT + alike(peers) + overall(summary)).relu()
        return hidden, self.verdict(hidden)[..., 0]


class EvidenceHead(nn.Module):
    """RaNet with the interaction first: it reads evidence, and so needs no interactor later."""

    def __init__(self, lens: Lens, banks: Banks, relation_blocks: int = 1) -> None:
        super().__init__()
        self.lens, self.banks, self.judge = lens, banks, Judge()
        self.encoder = nn.Sequential(
            ClipEncoder(EVIDENCE_CHANNELS + CHANNELS + 1, CHANNELS),
            GCNeXt(CHANNELS, neighbours=3, groups=8),
        )
        self.choice_parts = nn.Conv1d(CHANNELS, 4 * CHANNELS, 3, padding=1)
        self.length = nn.Parameter(torch.zeros(CHANNELS, 1, 1))
        self.relation = AttentionRelation(CHANNELS, relation_blocks, reduction=2)
        self.ranker = AnswerRanker(CHANNELS)
        self.calibration = Calibration()

    def forward(
        self, evidence: Evidence, is_blank: Tensor | None = None, borders: Tensor | None = None
    ) -> Reading:
        """is_blank: (window, second), for seconds that show nothing. borders: another reading's."""
        hidden, shown = self.judge(evidence)
        inputs = torch.cat([evidence.channels, hidden, shown.sigmoid()[..., None] * 2], dim=-1)
        parts = self.choice_parts(self.encoder(inputs)).mT
        borders = _clip_borders(evidence, shown, is_blank) if borders is None else borders
        grid = full_grid(borders.shape[1] - 1)
        rows = self.relation(grid.rows(self._choices(parts, borders, grid).relu()), grid)
        return Reading(shown, borders, self.ranker.logits(rows, grid))

    def _choices(self, parts: Tensor, borders: Tensor, grid: CandidateGrid) -> Tensor:
        """Describe each span by its first and last seconds, its mean, its peak and its length."""
        start, end, mean, peak = parts.chunk(4, dim=2)
        firsts, afters = borders[:, :-1, None], borders[:, 1:, None]
        lengths = span_ends(-firsts, afters, grid)
        sums = F.pad(mean.cumsum(1), (0, 0, 1, 0)).take_along_dim(borders[..., None], 1)
        clips = clip_of_second(borders)[..., None].expand_as(peak)
        peaks = peak[:, : grid.clips].scatter_reduce(1, clips, peak, "amax", include_self=False)
        return (
            span_ends(start.take_along_dim(firsts, 1), end.take_along_dim(afters - 1, 1), grid)
            + span_ends(-sums[:, :-1], sums[:, 1:], grid) / lengths
            + span_maxima(peaks, grid)
            + self.length.flatten() * lengths.log()
        )

    def save(self, path: Path) -> None:
        with replacing(path) as temporary:
            save_file({k: v.contiguous() for k, v in self.state_dict().items()}, temporary)

    @staticmethod
    def load(path: Path, shipped: Path | None = None) -> "EvidenceHead":
        """A head that was tuned in format 1 takes the parts that it lacks from `shipped`."""
        state = load_file(path)
        if shipped and "found_thresholds" in state:
            state = _upgraded(state, load_file(shipped))
        lens, banks = (
            {key.removeprefix(part): value for key, value in state.items() if key.startswith(part)}
            for part in ("lens.", "banks.")
        )
        has_relation = any(key.startswith("relation.") for key in state)
        head = EvidenceHead(Lens(**lens), Banks(**banks), int(has_relation))
        head.load_state_dict(state)
        return head.eval()


def _upgraded(old: dict[str, Tensor], shipped: dict[str, Tensor]) -> dict[str, Tensor]:
    """Keep all that was tuned, which frames the moments. It ignores the inputs that are new."""
    state = {key: value for key, value in shipped.items() if not key.startswith("relation.")}
    state |= {k: v for k, v in old.items() if not k.startswith(("banks.", "found_thresholds"))}
    first = "encoder.0.vis_conv.weight"
    state[first] = F.pad(old[first], (0, 0, 0, shipped[first].shape[1] - old[first].shape[1]))
    return state


def clip_of_second(borders: Tensor) -> Tensor:
    """Map (window, clip + 1) to (window, second)."""
    seconds = torch.arange(int(borders[0, -1])).repeat(len(borders), 1)
    return torch.searchsorted(borders, seconds, right=True) - 1


@torch.no_grad()
def _clip_borders(evidence: Evidence, shown: Tensor, is_blank: Tensor | None) -> Tensor:
    """Keep the borders at which the picture or the verdict changes most, and some in between."""
    count = shown.shape[1]
    changes = 1 - evidence.cosines.diagonal(1, 1, 2) + shown.sigmoid().diff().abs()
    changes = changes + 0.05 * (torch.arange(1, count) % 2 == 0)
    if is_blank is not None:
        changes = changes + 10 * is_blank.diff()
    inner = changes.topk(min(count, MAX_CLIPS) - 1).indices.sort().values + 1
    return F.pad(F.pad(inner, (1, 0)), (0, 1), value=count)
