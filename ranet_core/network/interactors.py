"""The choice-query interactor: sentence-aware and token-aware features of each candidate.

An interactor names its `visual_layers`, whose outputs do not depend on the query. Its forward pass
takes those outputs as rows (see `grid`), words (batch, word, channel), and a mask (batch, word)
of the words that count, and returns rows.
"""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F


def sentence_aware(choices: Tensor, words: Tensor, counted: Tensor, text: nn.Module) -> Tensor:
    """The paper's F1: each candidate gated by the whole sentence."""
    sentence = words.masked_fill(~counted[..., None], -torch.inf).amax(dim=1, keepdim=True)
    return F.normalize(text(sentence) * choices, dim=-1)


class SentenceInteractor(nn.Module):
    """The sentence branch alone ("dot" in the published configurations)."""

    def __init__(self, choice_channels: int, channels: int) -> None:
        super().__init__()
        self.txt_linear = nn.Linear(channels, channels)
        self.vis_conv = nn.Conv2d(choice_channels, channels, 1)
        self.visual_layers = [self.vis_conv]

    def forward(self, choices: Sequence[Tensor], words: Tensor, counted: Tensor) -> Tensor:
        return sentence_aware(choices[0], words, counted, self.txt_linear)


class TokenInteractor(nn.Module):
    """The token branch alone ("onlydynamic")."""

    def __init__(self, choice_channels: int, channels: int) -> None:
        super().__init__()
        self.txt_linear_b2_a = nn.Linear(channels, channels)
        self.vis_conv_b2_a = nn.Conv2d(choice_channels, channels, 1)
        self.txt_linear_b2_b = nn.Linear(channels, channels)
        self.vis_conv_b2_b = nn.Conv2d(choice_channels, channels, 1)
        self.word_attention = nn.Softmax(dim=-1)
        self.visual_layers = [self.vis_conv_b2_a, self.vis_conv_b2_b]
        self.temperature = math.sqrt(choice_channels / 2)

    def token_aware(self, choices: Sequence[Tensor], words: Tensor, counted: Tensor) -> Tensor:
        """The paper's F2: each candidate gated by the words that it attends to."""
        energy = choices[0] @ self.txt_linear_b2_a(words).mT / self.temperature
        weights = self.word_attention(energy.masked_fill(~counted[:, None], -torch.inf))
        return F.normalize(weights @ self.txt_linear_b2_b(words) * choices[1], dim=-1)

    def forward(self, choices: Sequence[Tensor], words: Tensor, counted: Tensor) -> Tensor:
        return self.token_aware(choices, words, counted).relu()


class FusedInteractor(TokenInteractor):
    """Both branches, added ("dynamic"): the paper's full interactor."""

    def __init__(self, choice_channels: int, channels: int) -> None:
        super().__init__(choice_channels, channels)
        self.txt_linear_b1 = nn.Linear(channels, channels)
        self.vis_conv_b1 = nn.Conv2d(choice_channels, channels, 1)
        self.visual_layers.append(self.vis_conv_b1)
        self.temperature = math.sqrt(channels)

    def forward(self, choices: Sequence[Tensor], words: Tensor, counted: Tensor) -> Tensor:
        sentence = sentence_aware(choices[2], words, counted, self.txt_linear_b1)
        return (sentence + self.token_aware(choices, words, counted)).relu()


INTERACTORS: dict[str, type[SentenceInteractor | TokenInteractor]] = {
    "fused": FusedInteractor,
    "sentence": SentenceInteractor,
    "token": TokenInteractor,
}
