"""One query and its answer, as the window shows them."""

from dataclasses import dataclass
from pathlib import Path

from ranet.identity import KnownFile
from ranet.models.inventory import DEFAULT_MODEL
from ranet.results import Explanation, Moment, SearchResult, VideoScores
from ranet.search.request import Example
from ranet_core import ScoreMap
from ranet_core.records import Span

NOISE_SHARE = 0.05
ALWAYS_LISTED = 3


@dataclass(eq=False)
class Pane:
    """One query to one model, and its answer. There are two while comparing."""

    model: str = DEFAULT_MODEL
    features_file: Path | None = None
    indexed: bool = False
    indexed_spans: tuple[Span, ...] = ()
    video: Path | None = None
    """The open one. The result may have moments in others."""
    file: KnownFile | None = None
    """What `video` held when it was opened."""
    query: str = ""
    example: Example | Moment | None = None
    """What is looked for, when `query` only names it."""
    searching: bool = False
    result: SearchResult | None = None
    score_map: ScoreMap | None = None
    """The window that the heatmap shows."""
    wanted_window: Span | None = None
    """One to show instead, as soon as it has been scored."""
    explanation: Explanation | None = None

    @property
    def moments(self) -> tuple[Moment, ...]:
        """The result's moments, without those that score next to nothing beside the best."""
        found = self.result.moments if self.result else ()
        count = sum(moment.score >= NOISE_SHARE * found[0].score for moment in found)
        return found[: max(count, ALWAYS_LISTED)]

    @property
    def moments_here(self) -> list[tuple[int, Moment]]:
        """Those in the open video, each with its rank from 0."""
        return [(index, m) for index, m in enumerate(self.moments) if self.shows(m)]

    @property
    def scores(self) -> VideoScores | None:
        return self.result.scores.get(self.video) if self.result and self.video else None

    def shows(self, moment: Moment) -> bool:
        """Tell whether a moment is of the open video, and not of other footage with its name."""
        known = moment.footage
        is_other = known and self.file and known.likeness(self.file) not in {"same", "likely"}
        return moment.video == self.video and not (moment.missing or is_other)

    def rank_index(self, moment: Moment | None) -> int | None:
        """Return where a span stands among the moments, from 0, if it is one of them."""
        if moment is None:
            return None
        places = [(each.video, each.span, each.source, each.offline) for each in self.moments]
        place = (moment.video, moment.span, moment.source, moment.offline)
        return places.index(place) if place in places else None

    def frame(self, moment: Moment | None) -> None:
        """Show the window around a moment, or else around the best one."""
        scores = self.scores
        moment = moment or next((m for _, m in self.moments_here if m.source == "picture"), None)
        self.score_map = scores.map_for(*moment.span) if scores and moment else None
        self.explanation = self.wanted_window = None
        if scores and moment and self.score_map and not self.score_map.cell(*moment.span):
            self.show_window(scores.window_for(*moment.span))

    def show_window(self, window: Span) -> None:
        found = (
            next((m for m in self.scores.maps if m.bounds == window), None) if self.scores else None
        )
        self.wanted_window = None if found else window
        if found and found is not self.score_map:
            self.score_map, self.explanation = found, None
