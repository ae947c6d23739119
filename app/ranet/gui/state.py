"""Everything that the window shows, with no Qt in it."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path

from ranet.inventory import DEFAULT_MODEL, Inventory, WeightsInfo
from ranet.results import Moment, SearchResult, VideoScores
from ranet_core import ScoreMap
from ranet_core.progress import Progress

NOISE_SHARE = 0.02


class Topic(Enum):
    """The parts of the state that change on their own."""

    VIDEO = auto()
    RESULT = auto()
    SELECTION = auto()
    PLAYBACK = auto()
    STATUS = auto()
    MODELS = auto()


@dataclass(frozen=True, slots=True)
class Span:
    start_seconds: float
    end_seconds: float

    @staticmethod
    def of(moment: Moment) -> "Span":
        return Span(moment.start_seconds, moment.end_seconds)


@dataclass
class ViewerState:
    # Topic.VIDEO
    playlist: list[Path] = field(default_factory=list)
    video: Path | None = None
    duration_seconds: float = 0
    # Topic.RESULT
    query: str = ""
    searching: bool = False
    result: SearchResult | None = None
    # Topic.SELECTION
    selection: Span | None = None
    score_map: ScoreMap | None = None
    """The window that the heatmap shows."""
    # Topic.PLAYBACK
    playhead_seconds: float = 0
    playing: bool = False
    muted: bool = False
    # Topic.STATUS
    progress: Progress | None = None
    indexed: bool = False
    indexed_seconds: float = 0
    problem: str = ""
    # Topic.MODELS
    inventory: Inventory | None = None
    model: str = DEFAULT_MODEL
    features_file: Path | None = None

    _listeners: dict[Topic, list[Callable[[], None]]] = field(
        default_factory=lambda: defaultdict(list)
    )

    def watch(self, listener: Callable[[], None], *topics: Topic) -> None:
        """Call `listener` now, and whenever one of the topics changes."""
        for topic in topics:
            self._listeners[topic].append(listener)
        listener()

    def changed(self, *topics: Topic) -> None:
        for listener in dict.fromkeys(each for topic in topics for each in self._listeners[topic]):
            listener()

    @property
    def missing_weights(self) -> list[WeightsInfo]:
        model = self.inventory.models.get(self.model) if self.inventory else None
        missing = self.inventory.missing(model) if self.inventory and model else []
        # With ready-made features, only the text encoder is needed, and that is listed first.
        return [
            w for w in missing if not self.features_file or (model and w.name == model.weights[0])
        ]

    @property
    def needs_features(self) -> bool:
        model = self.inventory.models.get(self.model) if self.inventory else None
        return bool(model and not (model.reads_video or self.features_file))

    @property
    def can_search(self) -> bool:
        is_ready = self.inventory is not None and not (self.missing_weights or self.needs_features)
        return is_ready and self.video is not None

    @property
    def moments(self) -> tuple[Moment, ...]:
        """The result's moments, without those that score next to nothing beside the best."""
        found = self.result.moments if self.result else ()
        return tuple(moment for moment in found if moment.score >= NOISE_SHARE * found[0].score)

    @property
    def scores(self) -> VideoScores | None:
        return self.result.scores.get(self.video) if self.result and self.video else None

    def rank_index(self, span: Span | None) -> int | None:
        """Return where a span stands among the moments, from 0, if it is one of them."""
        return next((i for i, moment in enumerate(self.moments) if Span.of(moment) == span), None)

    def show_video(self, video: Path | None, duration_seconds: float) -> None:
        self.video, self.duration_seconds = video, duration_seconds
        self.playhead_seconds, self.features_file, self.problem = 0, None, ""
        self.forget_index()

    def forget_index(self) -> None:
        """Clear all that was worked out, as when the video or the model changes."""
        self.result = self.selection = self.score_map = None
        self.indexed_seconds = 0
        self.indexed = self.searching = False
        self.changed(*Topic)

    def show_result(self, result: SearchResult | None) -> None:
        """Take a new answer. The selection survives if it only refines the one before."""
        if not (result and self.result and result.query == self.result.query):
            self.selection = None
        self.result, self.searching = result, False
        self.score_map = None
        if self.selection:
            self.score_map = self._map_for(self.selection)
        if self.moments and not self.score_map:
            self.score_map = self._map_for(Span.of(self.moments[0]))
        self.changed(Topic.RESULT, Topic.SELECTION)

    def select(self, span: Span, score_map: ScoreMap | None = None) -> None:
        """Select a span, and show the given map or else the one that scores it highest."""
        self.selection = span
        self.score_map = score_map or self._map_for(span) or self.score_map
        self.changed(Topic.SELECTION)

    def _map_for(self, span: Span) -> ScoreMap | None:
        holders = [
            (score_map.scores[cell], score_map)
            for score_map in (self.scores.maps if self.scores else ())
            if (cell := score_map.cell(span.start_seconds, span.end_seconds))
        ]
        return max(holders, key=lambda pair: pair[0])[1] if holders else None
