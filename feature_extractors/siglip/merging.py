"""Token merging (Bolya et al., 2023): patches that have come to say the same thing become one."""

import torch
from torch import Tensor


def merge_tokens(tokens: Tensor, sizes: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Fold `count` even-numbered tokens into the odd-numbered ones that they disturb least.

    tokens: (batch, token, channel). sizes: (batch, token, 1), the patches that each stands for.
    """
    points, weights = tokens.float(), sizes.float()
    even, odd = weights[:, ::2], weights[:, 1::2].mT
    # Ward's criterion. Unlike a cosine, it spares the few large tokens that sum up the picture.
    costs = torch.cdist(points[:, ::2], points[:, 1::2]).square() * (even * odd / (even + odd))
    cheapest, partners = costs.min(dim=2, keepdim=True)
    order = cheapest.argsort(dim=1)
    folded, kept = order[:, :count], order[:, count:]
    sums = torch.cat([points * weights, weights], dim=2)
    targets = partners.take_along_dim(folded, 1).expand(-1, -1, sums.shape[2])
    grown = sums[:, 1::2].scatter_add(1, targets, sums[:, ::2].take_along_dim(folded, 1))
    sums = torch.cat([sums[:, ::2].take_along_dim(kept, 1), grown], dim=1)
    return (sums[..., :-1] / sums[..., -1:]).to(tokens.dtype), sums[..., -1:].to(tokens.dtype)
