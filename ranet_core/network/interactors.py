"""The choice-query interactor: sentence-aware and token-aware features of each candidate.

Each maps choices (batch, choice_channel, start_clip, end_clip) and words (batch, word, channel)
to (batch, channel, start_clip, end_clip).
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F


def sentence_aware(choices: Tensor, words: Tensor, text: nn.Module, visual: nn.Module) -> Tensor:
    """The paper's F1: each candidate gated by the whole sentence."""
    return F.normalize(text(words.amax(dim=1))[..., None, None] * visual(choices), dim=1)


class SentenceInteractor(nn.Module):
    """The sentence branch alone ("dot" in the published configurations)."""

    def __init__(self, choice_channels: int, channels: int) -> None:
        super().__init__()
        self.txt_linear = nn.Linear(channels, channels)
        self.vis_conv = nn.Conv2d(choice_channels, channels, 1)

    def forward(self, choices: Tensor, words: Tensor) -> Tensor:
        return sentence_aware(choices, words, self.txt_linear, self.vis_conv)


class TokenInteractor(nn.Module):
    """The token branch alone ("onlydynamic")."""

    def __init__(self, choice_channels: int, channels: int) -> None:
        super().__init__()
        self.txt_linear_b2_a = nn.Linear(channels, channels)
        self.vis_conv_b2_a = nn.Conv2d(choice_channels, channels, 1)
        self.txt_linear_b2_b = nn.Linear(channels, channels)
        self.vis_conv_b2_b = nn.Conv2d(choice_channels, channels, 1)
        self.temperature = math.sqrt(choice_channels / 2)

    def token_aware(self, choices: Tensor, words: Tensor) -> Tensor:
        """The paper's F2: each candidate gated by the words that it attends to."""
        keys, values = self.txt_linear_b2_a(words), self.txt_linear_b2_b(words)
        energy = torch.einsum("blc,bcij->blij", keys, self.vis_conv_b2_a(choices))
        attended = torch.einsum("blij,blc->bcij", (energy / self.temperature).softmax(1), values)
        return F.normalize(attended * self.vis_conv_b2_b(choices), dim=1)

    def forward(self, choices: Tensor, words: Tensor) -> Tensor:
        return self.token_aware(choices, words).relu()


class FusedInteractor(TokenInteractor):
    """Both branches, added ("dynamic"): the paper's full interactor."""

    def __init__(self, choice_channels: int, channels: int) -> None:
        super().__init__(choice_channels, channels)
        self.txt_linear_b1 = nn.Linear(channels, channels)
        self.vis_conv_b1 = nn.Conv2d(choice_channels, channels, 1)
        self.temperature = math.sqrt(channels)

    def forward(self, choices: Tensor, words: Tensor) -> Tensor:
        sentence = sentence_aware(choices, words, self.txt_linear_b1, self.vis_conv_b1)
        return (sentence + self.token_aware(choices, words)).relu()


INTERACTORS = {"fused": FusedInteractor, "sentence": SentenceInteractor, "token": TokenInteractor}
