"""The shape of a RaNet."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class RaNetConfig:
    """The defaults are those that most of the published configurations share."""

    feature_size: int
    clips: int
    scale_counts: tuple[int, ...]
    snippets: int = 256
    hidden_size: int = 512
    position_embedding: bool = False
    graph_neighbours: int = 5
    graph_groups: int = 32
    word_size: int = 300
    generator: Literal["concat", "add", "maxpool"] = "concat"
    interactor: Literal["fused", "sentence", "token"] = "fused"
    relation: Literal["attention", "conv"] = "attention"
    relation_layers: int = 1
    """Criss-cross blocks, or layers of the convolution stack."""
    attention_reduction: int = 4
    conv_kernel: int = 5
