from pathlib import Path

import pytest
import torch
from msgspec.structs import replace
from safetensors.torch import load_file

from direct_form import DirectForm
from ranet_core.data.batches import iou_map
from ranet_core.network import RaNet, RaNetConfig
from ranet_core.network.choices import span_means
from ranet_core.network.grid import CandidateGrid, candidate_mask
from ranet_core.training.loss import scaled_iou_loss

FIXTURES = Path(__file__).parents[2] / "fixtures"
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


def load_case(name):
    case = below(load_file(FIXTURES / "parity.safetensors"), f"{name}/")
    network = RaNet(CASES[name]).eval()
    network.load_state_dict(below(case, "weights/"))
    return network, case


@pytest.mark.parametrize("name", CASES)
def test_matches_the_published_network(name):
    network, case = load_case(name)
    snippets, words, mask = case["in/snippets"], case["in/words"], torch.ones(1, 7, dtype=bool)

    video = network.encoder_layer.encode_video(snippets)
    sentence = network.encoder_layer.encode_words(words, mask)
    logits = network(snippets, words, mask)
    ious = iou_map([(9.3, 20.6)], 32)[None]
    outputs = {
        "video_encoded": video,
        "words_encoded": sentence,
        "interacted": network.grid.dense(
            network.interactor_layer(network.choices(snippets), sentence, mask)
        ).permute(0, 3, 1, 2),
        "logits": logits[:, None],
        "mask": network.grid.valid[None, None],
        "loss": scaled_iou_loss(logits, ious, network.grid.valid, (0.5, 1.0))[None],
    }
    torch.testing.assert_close(outputs, below(case, "out/"), atol=1e-4, rtol=0)
    direct = DirectForm(network)(snippets, words, mask)
    torch.testing.assert_close(direct, case["out/logits"][:, 0], atol=1e-4, rtol=0)


@pytest.mark.parametrize("name", CASES)
def test_padding_changes_scores_only_on_request(name):
    network, case = load_case(name)
    snippets = torch.cat([case["in/snippets"], case["in/snippets"].flip(1)])
    mask = torch.arange(7) < torch.tensor([[3], [7]])
    words = case["in/words"] * mask[..., None]
    alone = network(snippets[:1], words[:1, :3], mask[:1, :3])[0]
    torch.testing.assert_close(network(snippets, words, mask)[0], alone, atol=1e-4, rtol=0)

    as_published = network(snippets, words, mask, padding_counts=True)
    expected = DirectForm(network)(snippets, words, mask)
    torch.testing.assert_close(as_published, expected, atol=1e-4, rtol=0)
    assert (as_published[0] - alone).abs().max() > 0.01


@pytest.mark.parametrize(
    ("clips", "counts", "cells"),
    [(16, [15], 136), (32, [7, 4, 4], 280), (64, [15, 8, 8], 1104), (128, [15, 8, 8, 8], 2548)],
)
def test_candidate_counts(clips, counts, cells):
    assert candidate_mask(clips, counts).sum() == cells


def test_span_means_include_both_ends():
    grid = CandidateGrid(candidate_mask(4, [3]))
    means = span_means(torch.tensor([[[1.0], [2.0], [6.0], [9.0]]]), grid)
    assert grid.dense(grid.rows(means))[0, 1, 2] == 4


def test_iou_map_takes_the_best_occurrence_and_allows_none():
    ious = iou_map([(0, 2), (4, 8)], 8)
    assert (ious[0, 1], ious[4, 7], ious[4, 5], ious[2, 3]) == (1, 1, 0.5, 0)
    assert not iou_map([], 8).any()
