"""Find moments in video by describing them. Start with `Library`."""

from ranet.export import export_moments
from ranet.export.figure import save_score_map
from ranet.library import Library
from ranet.results import Explanation, IndexResult, Moment, SearchResult, VideoScores
from ranet_core import RanetError
from ranet_core.progress import Progress

__all__ = [
    "Explanation",
    "IndexResult",
    "Library",
    "Moment",
    "Progress",
    "RanetError",
    "SearchResult",
    "VideoScores",
    "export_moments",
    "save_score_map",
]
