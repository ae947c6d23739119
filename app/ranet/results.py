"""What indexing and searching return."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ranet.home import Home
from ranet.identity import KnownFile
from ranet.timecode import format_span
from ranet_core import RanetError, ScoreMap
from ranet_core.progress import OnProgress, ignore_progress
from ranet_core.records import MATCH_SCORE, Span
from ranet_core.windows import nearest_window

Source = Literal["picture", "speech"]


def rounded_score(score: float, decimals: int = 2) -> float:
    """Round a score for showing, but never up to that of a match."""
    ceiling = MATCH_SCORE - 10**-decimals if score < MATCH_SCORE else score
    return round(float(min(score, ceiling)), decimals)


@dataclass(frozen=True, slots=True)
class IndexResult:
    """What became of one file."""

    video: Path
    status: Literal["indexed", "unchanged", "failed"]
    duration_seconds: float | None = None
    error: str | None = None
    warning: str | None = None
    """What was left out, a line for each cause. A folder's last result also counts the folder's
    files that are in a format that cannot be read."""


@dataclass(frozen=True, slots=True)
class Moment:
    """A half-open span of a video. Its score is the chance that it shows what was asked."""

    video: Path
    start_seconds: float
    end_seconds: float
    score: float = 0
    query: str = ""
    note: str = ""
    text: str = ""
    """For a spoken hit, the line that was said."""
    offline: bool = False
    """The video's drive or folder is not there, so it cannot be played now."""
    source: Source = "picture"
    """What found it. One that was marked by hand counts as picture."""
    missing: bool = False
    """A kept moment whose footage is in no known file. `video` is where it was last seen."""
    file: KnownFile | None = field(default=None, compare=False, repr=False)
    """The footage that it was found or kept in. Without it, `video` is taken at its word."""
    by_example: bool = False
    """It was found by a picture or another moment, which `query` only names."""
    home: Home | None = field(default=None, compare=False, repr=False)
    """The library that it came from, which can describe its video while that is offline."""

    @property
    def footage(self) -> KnownFile | None:
        """What `video` must hold, unless the caller has pointed the moment at another path."""
        return self.file if self.file and self.file.path == self.video else None

    def check_footage(self, on_progress: OnProgress = ignore_progress) -> KnownFile:
        """Return its video's file as it is now, or raise if that holds other footage."""
        found, known = KnownFile.read(self.video), self.footage
        if known and not known.confirm(found, on_progress):
            span = format_span(*self.span)
            raise RanetError(
                f"Cannot use the moment at {span}: {self.video} is no longer the footage that it "
                "is from. Plug in that footage's drive, or add the folder where it now is."
            )
        return found

    @property
    def span(self) -> Span:
        return self.start_seconds, self.end_seconds


VideoState = Literal["waiting", "indexing", "ready", "offline", "failed"]


@dataclass(frozen=True, slots=True)
class VideoStatus:
    video: Path
    state: VideoState
    duration_seconds: float | None = None
    error: str | None = None
    warning: str | None = None
    """That it is cut short or damaged, and what is wrong with its subtitles, a line for each."""


@dataclass(frozen=True, slots=True)
class Listing:
    """What a library holds: its videos in name order, and the folders that it watches."""

    videos: tuple[VideoStatus, ...] = ()
    folders: tuple[Path, ...] = ()
    notes: tuple[str, ...] = ()
    """What the user should know, such as that a folder has files that cannot be read."""


@dataclass(frozen=True, slots=True, eq=False)
class VideoScores:
    """Everything that a model worked out about one video for one query."""

    maps: tuple[ScoreMap, ...]
    """Those that hold the best moments, and any that was asked for."""
    windows_seconds: NDArray[np.float64]
    """(window, 2): the start and end of every window, scored or not."""
    times_seconds: NDArray[np.float64]
    relevance: NDArray[np.float32]
    """How well each of those times matches the query. In a moment, it rises to its score."""

    def scaled(self, factor: float) -> "VideoScores":
        maps = tuple(replace(each, scores=each.scores * factor) for each in self.maps)
        return replace(self, maps=maps, relevance=self.relevance * factor)

    def map_for(self, start_seconds: float, end_seconds: float) -> ScoreMap:
        """Return the window that scores a span highest, or else the one that frames it best."""

        around = [
            m
            for m in self.maps
            if m.start_seconds <= start_seconds and end_seconds <= m.end_seconds
        ]
        scored = {m: m.scores[cell] for m in around if (cell := m.cell(start_seconds, end_seconds))}
        if scored:
            return max(scored, key=scored.__getitem__)
        bounds = np.array([m.bounds for m in around or self.maps])
        return (around or self.maps)[nearest_window(bounds, start_seconds, end_seconds)]

    def window_for(self, start_seconds: float, end_seconds: float) -> tuple[float, float]:
        """Return the window, scored or not, whose own start and end are nearest to these."""
        start, end = self.windows_seconds[
            nearest_window(self.windows_seconds, start_seconds, end_seconds)
        ]
        return float(start), float(end)


@dataclass(frozen=True, slots=True, eq=False)
class Explanation:
    """Why one candidate scored as it did."""

    attention: NDArray[np.float32] | None
    """(2, clip): the relation module's weights on the cells with this start, by end clip, and on
    those with this end, by start clip. None for a model with no attention."""
    words: tuple[tuple[str, float], ...]
    words_measure: Literal["attention", "score lost without it"]


@dataclass(frozen=True, slots=True, eq=False)
class SearchResult:
    """The answer to one query. Iterating or indexing it gives the moments, best first."""

    query: str
    moments: tuple[Moment, ...]
    scores: Mapping[Path, VideoScores]
    """For each video in whose picture one of the moments was found."""
    notes: tuple[str, ...] = ()
    """What the user should know, such as that a video is only partly indexed."""

    @property
    def match(self) -> float:
        """The best score, or 0 with no moments."""
        return self.moments[0].score if self.moments else 0.0

    @property
    def found(self) -> bool:
        """Whether the best score is 0.5 or more. If not, the moments are only the closest ones."""
        return self.match >= MATCH_SCORE

    def scaled(self, factor: float) -> "SearchResult":
        """Return it with every score multiplied, in the list, the maps and the curves alike."""
        moments = tuple(replace(moment, score=moment.score * factor) for moment in self)
        scores = {video: own.scaled(factor) for video, own in self.scores.items()}
        return replace(self, moments=moments, scores=scores)

    def __iter__(self) -> Iterator[Moment]:
        return iter(self.moments)

    def __len__(self) -> int:
        return len(self.moments)

    def __getitem__(self, rank_index: int) -> Moment:
        return self.moments[rank_index]
