"""RaNet's direct form: the published definition as written, on every cell, in float32.

It reads a state dict, and shares only the encoders with the product. The tests hold the product's
sparse form to it, and the benchmarks time the two side by side.
"""

import math

import torch
from torch.nn import functional as F


class DirectForm:
    def __init__(self, network):
        self.config, self.encoder = network.config, network.encoder_layer
        self.weights = {key: value.contiguous() for key, value in network.state_dict().items()}
        self.valid = network.grid.valid

    def __call__(self, snippets, words, word_mask):
        """Return logits (batch, start, end). Padding takes part, as in the authors' batches."""
        clips = self.encoder.encode_video(snippets)
        words = self.encoder.lstm_encoder(words)[0] * word_mask[..., None]
        cells = self.interact(self.choices(clips) * self.valid, words)
        if self.config.relation == "attention":
            for block in range(self.config.relation_layers):
                cells = self.attention_block(cells, f"relation_layer.gat_block.{block}")
        else:
            cells = self.conv_stack(cells)
        return self.conv(cells, "pred_layer")[:, 0] * self.valid

    def conv(self, cells, key, padding=0):
        weight, bias = self.weights[f"{key}.weight"], self.weights.get(f"{key}.bias")
        return F.conv2d(cells, weight, bias, padding=padding)

    def choices(self, clips):
        index = torch.arange(clips.shape[-1])
        first, last = torch.broadcast_tensors(clips[..., :, None], clips[..., None, :])
        if self.config.generator == "concat":
            return torch.cat([first, last], dim=1)
        if self.config.generator == "add":
            return first + last * (index != index[:, None])
        return clips[..., torch.maximum(index[:, None], index)].cummax(dim=-1).values

    def interact(self, choices, words):
        def text(vectors, suffix):
            key = f"interactor_layer.txt_linear{suffix}"
            return F.linear(vectors, self.weights[f"{key}.weight"], self.weights[f"{key}.bias"])

        def visual(suffix):
            return self.conv(choices, f"interactor_layer.vis_conv{suffix}")

        def sentence(suffix):
            return F.normalize(text(words.amax(dim=1), suffix)[..., None, None] * visual(suffix))

        def token(width):
            energy = torch.einsum("blc,bcij->blij", text(words, "_b2_a"), visual("_b2_a"))
            weights = (energy / math.sqrt(width)).softmax(dim=1)
            attended = torch.einsum("blij,blc->bcij", weights, text(words, "_b2_b"))
            return F.normalize(attended * visual("_b2_b"))

        if self.config.interactor == "sentence":
            return sentence("")
        if self.config.interactor == "token":
            return token(choices.shape[1] / 2).relu()
        return (sentence("_b1") + token(self.config.hidden_size)).relu()

    def attention_block(self, cells, key):
        hidden = self.conv(cells, f"{key}.conva.0", 1).relu()
        itself = torch.eye(cells.shape[-1], dtype=torch.bool)[:, None]
        for _ in range(2):
            q, k, v = (self.conv(hidden, f"{key}.gat.{n}_conv") for n in ("query", "key", "value"))
            row = torch.einsum("bcij,bcik->bijk", q, k)
            column = torch.einsum("bcij,bckj->bijk", q, k).masked_fill(itself, -torch.inf)
            row, column = torch.cat([row, column], dim=-1).softmax(dim=-1).chunk(2, dim=-1)
            mixed = torch.einsum("bijk,bcik->bcij", row, v)
            mixed = mixed + torch.einsum("bijk,bckj->bcij", column, v)
            hidden = hidden + self.weights[f"{key}.gat.gamma"] * mixed
        hidden = self.conv(hidden, f"{key}.convb.0", 1).relu()
        return self.conv(torch.cat([cells, hidden], dim=1), f"{key}.convc.0", 1).relu() * self.valid

    def conv_stack(self, cells):
        layers, kernel = self.config.relation_layers, self.config.conv_kernel
        mask = self.valid[None, None].float()
        for layer in range(layers):
            padding = 0 if layer else layers * (kernel - 1) // 2
            count = F.conv2d(mask, torch.ones(1, 1, kernel, kernel), padding=padding).round()
            cells = self.conv(cells, f"relation_layer.convs.{layer}", padding).relu()
            cells = torch.where(count > 0, cells / count.clamp(min=1), 0)
            mask = (count > 0).float()
        return cells
