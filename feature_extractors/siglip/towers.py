"""SigLIP 2's two transformers, for inference, built straight from the published tensors.

They are written out here because importing `transformers` takes longer than a whole search, and
so that each tower loads without the other. The tests hold them to that library's outputs.
"""

import json
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from feature_extractors.siglip import WIDTH

HEADS, LAYERS = 12, 12
PATCH_PIXELS = 16
SENTENCE_TOKENS = 64


class _Tensors:
    """The part of a weight file below one key. Tensors are mapped from disk, not copied.

    Each part maps its own bytes alone, which leave memory as soon as that part is quantised.
    `safe_open` would map the whole file for each, and Windows sets aside memory for all of that.
    """

    def __init__(self, path: Path, prefix: str) -> None:
        with path.open("rb") as file:
            header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
            data = file.tell()
        self._path, self._prefix = path, prefix
        self._entries = {key: own for key, own in header.items() if key.startswith(f"{prefix}.")}
        offsets = [offset for own in self._entries.values() for offset in own["data_offsets"]]
        self._first = min(offsets)
        self._bytes = np.memmap(path, np.uint8, "c", data + self._first, max(offsets) - self._first)

    def below(self, name: str) -> "_Tensors":
        return _Tensors(self._path, f"{self._prefix}.{name}")

    def __getitem__(self, name: str) -> Tensor:
        entry = self._entries[f"{self._prefix}.{name}"]
        start, end = (offset - self._first for offset in entry["data_offsets"])
        return torch.from_numpy(self._bytes[start:end].view("<f4").reshape(entry["shape"]))

    def linear(self, name: str) -> "Linear":
        return Linear(self[f"{name}.weight"].flatten(1), self[f"{name}.bias"])

    def norm(self, name: str) -> nn.LayerNorm:
        layer = nn.LayerNorm(WIDTH, eps=1e-6)
        layer.load_state_dict({part: self[f"{name}.{part}"] for part in ("weight", "bias")})
        return layer


class Linear(nn.Module):
    """A linear layer around given tensors, with no initialisation to pay for."""

    weight: Tensor
    bias: Tensor

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        super().__init__()
        self.register_buffer("weight", weight)
        self.register_buffer("bias", bias)

    def forward(self, inputs: Tensor) -> Tensor:
        return F.linear(inputs, self.weight, self.bias)


class Projections(nn.ModuleList):
    """Several linear layers that read one input, with their outputs side by side."""

    def forward(self, inputs: Tensor) -> Tensor:
        return torch.cat([layer(inputs) for layer in self], dim=-1)


def _attend(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    """Multi-head attention over (batch, token, channel)."""
    heads = [part.unflatten(-1, (HEADS, -1)).transpose(1, 2) for part in (query, key, value)]
    mixed = F.scaled_dot_product_attention(heads[0], heads[1], heads[2])
    return mixed.transpose(1, 2).flatten(2)


class Block(nn.Module):
    """One transformer layer over (batch, token, channel)."""

    def __init__(self, tensors: _Tensors) -> None:
        super().__init__()
        self.attention_norm, self.mlp_norm = (
            tensors.norm("layer_norm1"),
            tensors.norm("layer_norm2"),
        )
        self.qkv = Projections(tensors.linear(f"self_attn.{part}_proj") for part in "qkv")
        self.mix = tensors.linear("self_attn.out_proj")
        self.widen, self.narrow = tensors.linear("mlp.fc1"), tensors.linear("mlp.fc2")
        self.gelu = nn.GELU("tanh")

    def forward(self, tokens: Tensor) -> Tensor:
        query, key, value = self.qkv(self.attention_norm(tokens)).chunk(3, dim=-1)
        tokens = tokens + self.mix(_attend(query, key, value))
        return tokens + self.narrow(self.gelu(self.widen(self.mlp_norm(tokens))))


def _blocks(tensors: _Tensors) -> nn.Sequential:
    return nn.Sequential(*(Block(tensors.below(f"encoder.layers.{n}")) for n in range(LAYERS)))


class VisionTower(nn.Module):
    """Maps pictures (batch, 224, 224, 3), uint8 RGB, to unit vectors (batch, 768), float32."""

    positions: Tensor
    probe: Tensor

    def __init__(self, path: Path) -> None:
        super().__init__()
        tensors = _Tensors(path, "vision_model")
        self.patches = tensors.linear("embeddings.patch_embedding")
        self.register_buffer("positions", tensors["embeddings.position_embedding.weight"])
        self.blocks = _blocks(tensors)
        self.norm = tensors.norm("post_layernorm")
        head = tensors.below("head")
        weight, bias = head["attention.in_proj_weight"], head["attention.in_proj_bias"]
        self.register_buffer("probe", F.linear(head["probe"], weight[:WIDTH], bias[:WIDTH]))
        self.keys_values = Linear(weight[WIDTH:], bias[WIDTH:])
        self.mix, self.mlp_norm = head.linear("attention.out_proj"), head.norm("layernorm")
        self.widen, self.narrow = head.linear("mlp.fc1"), head.linear("mlp.fc2")

    @torch.inference_mode()
    def forward(self, pictures: Tensor) -> Tensor:
        pixels = pictures.to(self.positions.device).to(self.positions.dtype) / 127.5 - 1
        patches = pixels.unfold(1, PATCH_PIXELS, PATCH_PIXELS).unfold(2, PATCH_PIXELS, PATCH_PIXELS)
        tokens = self.blocks(self.patches(patches.flatten(3).flatten(1, 2)) + self.positions)
        keys, values = self.keys_values(self.norm(tokens)).chunk(2, dim=-1)
        pooled = self.mix(_attend(self.probe.expand(len(tokens), -1, -1), keys, values))[:, 0]
        pooled = pooled + self.narrow(F.gelu(self.widen(self.mlp_norm(pooled)), approximate="tanh"))
        return F.normalize(pooled.float(), dim=-1).cpu()


class TextTower(nn.Module):
    """Maps token ids (batch, 64), padded, to unit vectors (batch, 768)."""

    positions: Tensor

    def __init__(self, path: Path) -> None:
        super().__init__()
        tensors = _Tensors(path, "text_model")
        self._vocabulary = tensors["embeddings.token_embedding.weight"]
        self.register_buffer("positions", tensors["embeddings.position_embedding.weight"])
        self.blocks = _blocks(tensors)
        self.norm, self.head = tensors.norm("final_layer_norm"), tensors.linear("head")

    @torch.inference_mode()
    def forward(self, token_ids: Tensor) -> Tensor:
        tokens = self.blocks(self._vocabulary[token_ids].to(self.positions) + self.positions)
        return F.normalize(self.head(self.norm(tokens[:, -1])).float(), dim=-1)
