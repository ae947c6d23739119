"""RaNet: the network, its loss, ranking and training. Knows no video file and no Qt.

The names exported here import without torch.
"""

from ranet_core.errors import RanetError
from ranet_core.records import ScoredSpan, ScoreMap, Snippets

__all__ = ["RanetError", "ScoreMap", "ScoredSpan", "Snippets"]
