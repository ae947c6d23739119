"""The network of "Relation-aware Video Reading Comprehension for Temporal Language Grounding".

| In the paper                                | Here                                 |
|---------------------------------------------|--------------------------------------|
| Modality-wise encoder, GC-NeXt              | `encoders`                           |
| Choice generator                            | `choices`, `grid`                       |
| Choice-query interactor                     | `interactors`                        |
| Multi-choice relation constructor           | `relations`                          |
| Answer ranker, and the whole                | `ranet`                              |

Attribute names such as `vis_conv_b1` are the keys of the published checkpoints.
"""

from ranet_core.config import RaNetConfig
from ranet_core.network.ranet import RaNet

__all__ = ["RaNet", "RaNetConfig"]
