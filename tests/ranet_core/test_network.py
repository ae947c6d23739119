import json
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

from ranet_core.loss import iou_map, scaled_iou_loss
from ranet_core.network import RaNet, RaNetConfig
from ranet_core.network.choices import candidate_mask, mean_choices

FIXTURES = Path(__file__).parents[1] / "fixtures"
SMALL = RaNetConfig(24, 32, (7, 4, 4), snippets=64, hidden_size=32, graph_groups=4, word_size=20)
CASES = {
    "fused_gat2": replace(SMALL, relation_layers=2, attention_reduction=2),
    "fused_gat1_position": replace(SMALL, position_embedding=True),
    "sentence_gat1_maxpool": replace(SMALL, generator="maxpool", interactor="sentence"),
    "token_conv": replace(SMALL, interactor="token", relation="conv", relation_layers=2),
    "sentence_conv_add": replace(
        SMALL,
        generator="add",
        interactor="sentence",
        relation="conv",
        relation_layers=3,
        conv_kernel=3,
    ),
}


def below(tensors, prefix):
    return {key.removeprefix(prefix): v for key, v in tensors.items() if key.startswith(prefix)}


@pytest.mark.parametrize("name", CASES)
def test_matches_the_published_network(name):
    case = below(load_file(FIXTURES / "parity.safetensors"), f"{name}/")
    network = RaNet(CASES[name]).eval()
    network.load_state_dict(below(case, "weights/"))
    snippets, words, mask = case["in/snippets"], case["in/words"], torch.ones(1, 7, dtype=bool)

    video = network.encoder_layer.encode_video(snippets)
    sentence = network.encoder_layer.encode_words(words, mask)
    logits = network(snippets, words, mask)
    ious = iou_map([(9.3, 20.6)], 32)[None]
    outputs = {
        "video_encoded": video,
        "words_encoded": sentence,
        "interacted": network.interactor_layer(
            network.choice_generator(video) * network.valid, sentence
        ),
        "logits": logits[:, None],
        "mask": network.valid[None, None],
        "loss": scaled_iou_loss(logits, ious, network.valid, (0.5, 1.0))[None],
    }
    torch.testing.assert_close(outputs, below(case, "out/"), atol=1e-4, rtol=0)


def test_full_size_has_the_published_keys_and_shapes():
    published = json.loads((FIXTURES / "checkpoint_shapes.json").read_text())
    network = RaNet(RaNetConfig(1024, 64, (15, 8, 8), relation_layers=2))
    shapes = {key: list(value.shape) for key, value in network.state_dict().items()}
    assert shapes == published["charades/i3d-finetune-dynamic+gat"]["state_dict"]


@pytest.mark.parametrize(
    ("clips", "counts", "cells"),
    [(16, [15], 136), (32, [7, 4, 4], 280), (64, [15, 8, 8], 1104), (128, [15, 8, 8, 8], 2548)],
)
def test_candidate_counts(clips, counts, cells):
    assert candidate_mask(clips, counts).sum() == cells


def test_mean_choices_include_both_ends():
    assert mean_choices(torch.tensor([[[1.0, 2.0, 6.0, 9.0]]]))[0, 0, 1, 2] == 4


def test_iou_map_takes_the_best_occurrence_and_allows_none():
    ious = iou_map([(0, 2), (4, 8)], 8)
    assert (ious[0, 1], ious[4, 7], ious[4, 5], ious[2, 3]) == (1, 1, 0.5, 0)
    assert not iou_map([], 8).any()
