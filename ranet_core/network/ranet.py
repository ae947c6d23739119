"""The whole network, and its last part, the answer ranker."""

import torch
from torch import Tensor, nn

from ranet_core.config import RaNetConfig
from ranet_core.network.choices import CHOICE_GENERATORS
from ranet_core.network.encoders import ModalityWiseEncoder
from ranet_core.network.grid import CandidateGrid, candidate_mask
from ranet_core.network.interactors import INTERACTORS
from ranet_core.network.relations import AttentionRelation, ConvRelation, Pointwise


class AnswerRanker(Pointwise):
    """Gives each candidate one logit."""

    def __init__(self, channels: int) -> None:
        super().__init__(channels, 1)

    def logits(self, rows: Tensor, grid: CandidateGrid) -> Tensor:
        """Return (batch, start_clip, end_clip). Other cells are 0: mask again after a sigmoid."""
        return grid.dense(self(rows))[..., 0] * grid.valid


class RaNet(nn.Module):
    """Scores every candidate span of a video against a sentence."""

    def __init__(self, config: RaNetConfig) -> None:
        super().__init__()
        channels, layers = config.hidden_size, config.relation_layers
        choice_channels = 2 * channels if config.generator == "concat" else channels
        self.config = config
        self.grid = CandidateGrid(candidate_mask(config.clips, config.scale_counts))
        self.encoder_layer = ModalityWiseEncoder(config)
        self.interactor_layer = INTERACTORS[config.interactor](choice_channels, channels)
        self.relation_layer = (
            AttentionRelation(channels, layers, config.attention_reduction)
            if config.relation == "attention"
            else ConvRelation(channels, layers, config.conv_kernel)
        )
        self.pred_layer = AnswerRanker(channels)

    def forward(
        self, snippets: Tensor, words: Tensor, word_mask: Tensor, padding_counts: bool = False
    ) -> Tensor:
        """Return logits (batch, start_clip, end_clip), 0 where `grid.valid` is false.

        snippets: (batch, snippet, feature). words: (batch, word, word_size).
        word_mask: (batch, word), bool, false on the padding at the end.
        With `padding_counts`, padding takes part as in the authors' release, so that a query's
        scores depend on the longest sentence in its batch.
        """
        return self.score(self.choices(snippets), words, word_mask, padding_counts)

    def choices(self, snippets: Tensor) -> list[Tensor]:
        """Do all the work that depends on the video alone."""
        clips = self.encoder_layer.encode_video(snippets).mT
        generate = CHOICE_GENERATORS[self.config.generator]
        return [
            self.grid.rows(generate(clips, layer.weight.flatten(1), self.grid))
            + layer.get_parameter("bias")
            for layer in self.interactor_layer.visual_layers
        ]

    def score(
        self, choices: list[Tensor], words: Tensor, word_mask: Tensor, padding_counts: bool = False
    ) -> Tensor:
        """Finish `forward` from the result of `choices`, which any number of queries can share."""
        counted = torch.ones_like(word_mask) if padding_counts else word_mask
        encoded = self.encoder_layer.encode_words(words, counted) * word_mask[..., None]
        rows = self.interactor_layer(choices, encoded, counted)
        return self.pred_layer.logits(self.relation_layer(rows, self.grid), self.grid)
