"""Find moments in video by describing them. Start with `Library`."""

from feature_extractors.speech import Line
from ranet.export import export_moments
from ranet.export.figure import save_score_map
from ranet.library import Library
from ranet.results import (
    Explanation,
    IndexResult,
    Listing,
    Moment,
    SearchResult,
    VideoScores,
    VideoStatus,
)
from ranet.search.request import Example
from ranet_core import RanetError
from ranet_core.progress import Progress

__all__ = [
    "Example",
    "Explanation",
    "IndexResult",
    "Library",
    "Line",
    "Listing",
    "Moment",
    "Progress",
    "RanetError",
    "SearchResult",
    "VideoScores",
    "VideoStatus",
    "export_moments",
    "save_score_map",
]
