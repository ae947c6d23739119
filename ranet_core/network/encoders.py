"""The modality-wise encoder: snippets to clips through GC-NeXt, and words through a BiLSTM."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from ranet_core.config import RaNetConfig

GROUP_WIDTH = 4


class PositionEmbedding(nn.Module):
    """Adds a learned vector to each clip."""

    def __init__(self, clips: int, channels: int) -> None:
        super().__init__()
        self.pos_embed = nn.Embedding(clips, channels)
        nn.init.uniform_(self.pos_embed.weight)

    def forward(self, clips: Tensor) -> Tensor:
        return F.dropout(clips + self.pos_embed.weight.T, 0.1, self.training)


class ClipEncoder(nn.Module):
    """Projects (batch, snippet, feature) and pools it to (batch, channel, clip)."""

    def __init__(
        self, feature_size: int, channels: int, pool: int = 1, position: nn.Module | None = None
    ) -> None:
        super().__init__()
        self.vis_conv = nn.Conv1d(feature_size, channels, 1)
        self.pool = pool
        self.pos_embed = position or nn.Identity()

    def forward(self, snippets: Tensor) -> Tensor:
        return self.pos_embed(F.avg_pool1d(self.vis_conv(snippets.mT).relu(), self.pool))


class GCNeXt(nn.Module):
    """Mixes each clip of (batch, channel, clip) with its neighbours in time and in meaning."""

    def __init__(self, channels: int, neighbours: int, groups: int) -> None:
        super().__init__()
        width = groups * GROUP_WIDTH
        self.neighbours = neighbours
        self.tconvs = nn.Sequential(
            nn.Conv1d(channels, width, 1),
            nn.ReLU(),
            nn.Conv1d(width, width, 3, padding=1, groups=groups),
            nn.ReLU(),
            nn.Conv1d(width, channels, 1),
        )
        self.sconvs = nn.Sequential(
            nn.Conv2d(2 * channels, width, 1),
            nn.ReLU(),
            nn.Conv2d(width, width, (1, neighbours), padding=(0, neighbours // 2), groups=groups),
            nn.ReLU(),
            nn.Conv2d(width, channels, 1),
        )

    def forward(self, clips: Tensor) -> Tensor:
        semantic = self.sconvs(self._semantic_edges(clips)).amax(dim=-1)
        # The published weights were trained with the input added twice.
        return (self.tconvs(clips) + semantic + 2 * clips).relu()

    def _semantic_edges(self, clips: Tensor) -> Tensor:
        """Return (batch, 2 * channel, clip, rank): each neighbour, nearest first, then the clip."""
        rows = clips.mT
        points = rows.detach().float()
        # The faster method rounds enough to make close clips swap places.
        distances = torch.cdist(points, points, compute_mode="donot_use_mm_for_euclid_dist")
        count = min(self.neighbours, rows.shape[1])
        nearest = distances.topk(count, largest=False).indices
        neighbours = rows.take_along_dim(nearest.flatten(1)[..., None], 1).unflatten(1, (-1, count))
        edges = torch.cat([neighbours, rows[:, :, None].expand_as(neighbours)], dim=-1)
        return edges.permute(0, 3, 1, 2)


class ModalityWiseEncoder(nn.Module):
    """Encodes the video and the sentence, each on its own."""

    def __init__(self, config: RaNetConfig) -> None:
        super().__init__()
        channels = config.hidden_size
        position = PositionEmbedding(config.clips, channels) if config.position_embedding else None
        pool = config.snippets // config.clips
        self.frame_encoder = ClipEncoder(config.feature_size, channels, pool, position)
        graph = GCNeXt(channels, config.graph_neighbours, config.graph_groups)
        self.gcnext_layer = nn.ModuleDict({"backbone": nn.Sequential(graph)})
        self.lstm_encoder = nn.LSTM(
            config.word_size, channels // 2, num_layers=3, bidirectional=True, batch_first=True
        )

    def encode_video(self, snippets: Tensor) -> Tensor:
        """(batch, snippet, feature) to (batch, channel, clip)."""
        return self.gcnext_layer["backbone"](self.frame_encoder(snippets))

    def encode_words(self, words: Tensor, counted: Tensor) -> Tensor:
        """(batch, word, word_size) to (batch, word, channel), reading only the counted words."""
        if counted.all():
            return self.lstm_encoder(words)[0]
        packed = pack_padded_sequence(words, counted.sum(dim=1).cpu(), True, enforce_sorted=False)
        return pad_packed_sequence(self.lstm_encoder(packed)[0], True, 0, words.shape[1])[0]
