"""Sentences to vectors."""

import unicodedata
from collections.abc import Sequence

import torch
from tokenizers import Encoding, Tokenizer
from torch import Tensor

from feature_extractors.siglip import TENSORS, TOKENIZER
from feature_extractors.siglip.towers import SENTENCE_TOKENS, TextTower
from feature_extractors.weights import Weights

BATCH_SENTENCES = 16


class SiglipTextEncoder:
    """Encodes the first 63 tokens of each sentence, about 50 English words."""

    def __init__(self, weights: Weights) -> None:
        self._tokenizer = Tokenizer.from_file(str(weights.path(TOKENIZER)))
        self._tokenizer.enable_truncation(SENTENCE_TOKENS)
        self._tower = TextTower(weights.path(TENSORS))

    def encode(self, sentences: Sequence[str]) -> Tensor:
        """Return unit vectors (sentence, 768)."""
        token_ids = torch.tensor([self._tokens(sentence).ids for sentence in sentences])
        return torch.cat([self._tower(batch) for batch in token_ids.split(BATCH_SENTENCES)])

    def is_too_long(self, sentence: str) -> bool:
        return bool(self._tokens(sentence).overflowing)

    def _tokens(self, sentence: str) -> Encoding:
        plain = unicodedata.normalize("NFKC", sentence).lower()
        return self._tokenizer.encode(" ".join(plain.split()))
