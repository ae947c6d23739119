"""The whole network, and its last part, the answer ranker."""

from torch import Tensor, nn

from ranet_core.network.choices import CHOICE_GENERATORS, candidate_mask
from ranet_core.network.config import RaNetConfig
from ranet_core.network.encoders import ModalityWiseEncoder
from ranet_core.network.interactors import INTERACTORS
from ranet_core.network.relations import AttentionRelation, ConvRelation


class AnswerRanker(nn.Conv2d):
    """Gives each candidate of (batch, channel, start_clip, end_clip) one logit."""

    def __init__(self, channels: int) -> None:
        super().__init__(channels, 1, 1)

    def logits(self, cells: Tensor, valid: Tensor) -> Tensor:
        """Return (batch, start_clip, end_clip). Invalid cells are 0: mask again after a sigmoid."""
        return self(cells)[:, 0] * valid


class RaNet(nn.Module):
    """Scores every candidate span of a video against a sentence."""

    valid: Tensor

    def __init__(self, config: RaNetConfig) -> None:
        super().__init__()
        channels, layers = config.hidden_size, config.relation_layers
        choice_channels = 2 * channels if config.generator == "concat" else channels
        self.config = config
        self.encoder_layer = ModalityWiseEncoder(config)
        self.choice_generator = CHOICE_GENERATORS[config.generator]
        self.interactor_layer = INTERACTORS[config.interactor](choice_channels, channels)
        self.relation_layer = (
            AttentionRelation(channels, layers, config.attention_reduction)
            if config.relation == "attention"
            else ConvRelation(channels, layers, config.conv_kernel)
        )
        self.pred_layer = AnswerRanker(channels)
        valid = candidate_mask(config.clips, config.scale_counts)
        self.register_buffer("valid", valid, persistent=False)

    def forward(self, snippets: Tensor, words: Tensor, word_mask: Tensor) -> Tensor:
        """Return logits (batch, start_clip, end_clip), 0 where `self.valid` is false.

        snippets: (batch, snippet, feature). words: (batch, word, word_size).
        word_mask: (batch, word), bool, false on padding.
        """
        choices = self.choice_generator(self.encoder_layer.encode_video(snippets)) * self.valid
        cells = self.interactor_layer(choices, self.encoder_layer.encode_words(words, word_mask))
        return self.pred_layer.logits(self.relation_layer(cells, self.valid), self.valid)
