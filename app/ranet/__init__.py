"""Find moments in video by describing them. Start with `Library`."""

from ranet.library import Library
from ranet.results import IndexResult, Moment, SearchResult, VideoScores
from ranet_core import RanetError
from ranet_core.progress import Progress

__all__ = [
    "IndexResult",
    "Library",
    "Moment",
    "Progress",
    "RanetError",
    "SearchResult",
    "VideoScores",
]
