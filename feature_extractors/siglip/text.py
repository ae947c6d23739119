"""Sentences to vectors."""

import unicodedata
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import torch
from sentencepiece import SentencePieceProcessor
from torch import Tensor

from feature_extractors.siglip import TENSORS, TOKENIZER
from feature_extractors.siglip.precision import PrecisionTest
from feature_extractors.siglip.towers import SENTENCE_TOKENS, TextTower
from feature_extractors.weights import Weights
from ranet_resources import CAPTION_BANK

BATCH_SENTENCES = 16
MIN_COSINE = 0.998


class SiglipTextEncoder:
    """Encodes the first 63 tokens of each sentence, about 50 English words.

    With a cache folder it runs in the fastest accurate precision; without, in float32.
    """

    def __init__(self, weights: Weights, cache_folder: Path | None = None) -> None:
        self._tokenizer = SentencePieceProcessor(model_proto=weights.path(TOKENIZER).read_bytes())
        load = partial(TextTower, weights.path(TENSORS))
        test = PrecisionTest("siglip2-text", load, self._samples, MIN_COSINE)
        self._tower = test.best_tower(cache_folder)[1] if cache_folder else load()

    def encode(self, sentences: Sequence[str]) -> Tensor:
        """Return unit vectors (sentence, 768)."""
        batches = self._padded(sentences).split(BATCH_SENTENCES)
        return torch.cat([self._tower(batch) for batch in batches])

    def is_too_long(self, sentence: str) -> bool:
        return len(self._tokens(sentence)) >= SENTENCE_TOKENS

    def _tokens(self, sentence: str) -> list[int]:
        plain = unicodedata.normalize("NFKC", sentence).lower()
        return self._tokenizer.encode(" ".join(plain.split()))

    def _padded(self, sentences: Sequence[str]) -> Tensor:
        ending = [self._tokenizer.eos_id(), *[self._tokenizer.pad_id()] * SENTENCE_TOKENS]
        rows = (self._tokens(sentence)[: SENTENCE_TOKENS - 1] + ending for sentence in sentences)
        return torch.tensor([row[:SENTENCE_TOKENS] for row in rows])

    def _samples(self) -> tuple[Tensor, Tensor]:
        sentences = CAPTION_BANK.read_text(encoding="utf-8").splitlines()
        return self._padded(sentences[::16]), self._padded(sentences[5::60])
