"""Initialising from the data, which the paper does not do."""

import torch
from torch import Tensor, nn

from ranet_core.network import RaNet


@torch.no_grad()
def standardise_inputs(network: RaNet, snippets: Tensor, words: Tensor, word_mask: Tensor) -> None:
    """Rescale the layers that read the features and the words, so that their outputs on a batch
    have mean 0 and spread 1.

    At first, what all videos or all sentences share is far larger than what tells them apart, and
    a small dataset ends before the network has got past that.
    """

    def rescale(layer: nn.Module, _: object, output: Tensor) -> None:
        rows = (output.mT if isinstance(layer, nn.Conv1d) else output).flatten(0, -2)
        if isinstance(layer, nn.Linear) and len(rows) == word_mask.numel():
            rows = rows[word_mask.flatten()]
        mean = rows.mean(dim=0)
        spread = (rows - mean).square().mean().sqrt()
        if spread > 1e-6:
            layer.get_parameter("weight").div_(spread)
            layer.get_parameter("bias").sub_(mean).div_(spread)

    text_layers = [m for m in network.interactor_layer.children() if isinstance(m, nn.Linear)]
    layers = [network.encoder_layer.frame_encoder.vis_conv, *text_layers]
    hooks = [layer.register_forward_hook(rescale) for layer in layers]
    network.eval()(snippets, words, word_mask)
    for hook in hooks:
        hook.remove()
