"""Everything that the window shows, with no Qt in it."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path

from feature_extractors.video import VideoInfo
from ranet.inventory import DEFAULT_MODEL, Inventory, WeightsInfo
from ranet.results import Explanation, Moment, SearchResult, VideoScores
from ranet_core import ScoreMap
from ranet_core.data.records import Annotation, Window
from ranet_core.progress import Progress
from ranet_core.ranking import temporal_iou

NOISE_SHARE = 0.005
ALWAYS_LISTED = 3


class Topic(Enum):
    """The parts of the state that change on their own."""

    VIDEO = auto()
    RESULT = auto()
    SELECTION = auto()
    HOVER = auto()
    PLAYBACK = auto()
    STATUS = auto()
    MODELS = auto()
    KEPT = auto()


def span_of(moment: Moment) -> Window:
    return moment.start_seconds, moment.end_seconds


@dataclass(eq=False)
class Pane:
    """One query to one model, and its answer. There are two while comparing."""

    model: str = DEFAULT_MODEL
    features_file: Path | None = None
    indexed: bool = False
    indexed_seconds: float = 0
    query: str = ""
    searching: bool = False
    result: SearchResult | None = None
    score_map: ScoreMap | None = None
    """The window that the heatmap shows."""
    wanted_window: Window | None = None
    """One to show instead, as soon as it has been scored."""
    explanation: Explanation | None = None

    @property
    def moments(self) -> tuple[Moment, ...]:
        """The result's moments, without those that score next to nothing beside the best."""
        found = self.result.moments if self.result else ()
        count = sum(moment.score >= NOISE_SHARE * found[0].score for moment in found)
        return found[: max(count, ALWAYS_LISTED)]

    @property
    def scores(self) -> VideoScores | None:
        return next(iter(self.result.scores.values())) if self.result else None

    def rank_index(self, moment: Moment | None) -> int | None:
        """Return where a span stands among the moments, from 0, if it is one of them."""
        spans = [span_of(each) for each in self.moments]
        return spans.index(span_of(moment)) if moment and span_of(moment) in spans else None

    def frame(self, moment: Moment | None) -> None:
        """Show the window around a moment, or else around the best one."""
        scores, moment = self.scores, moment or next(iter(self.moments), None)
        self.score_map = scores.map_for(*span_of(moment)) if scores and moment else None
        self.explanation = self.wanted_window = None
        if scores and moment and self.score_map and not self.score_map.cell(*span_of(moment)):
            self.show_window(scores.window_for(*span_of(moment)))

    def show_window(self, window: Window) -> None:
        found = (
            next((m for m in self.scores.maps if m.bounds == window), None) if self.scores else None
        )
        self.wanted_window = None if found else window
        if found and found is not self.score_map:
            self.score_map, self.explanation = found, None


@dataclass
class ViewerState:
    # Topic.VIDEO
    playlist: list[Path] = field(default_factory=list)
    video: Path | None = None
    info: VideoInfo | None = None
    duration_seconds: float = 0
    annotations_file: Path | None = None
    annotations: list[Annotation] = field(default_factory=list)
    # Topic.RESULT
    main: Pane = field(default_factory=Pane)
    second: Pane = field(default_factory=Pane)
    comparing: bool = False
    # Topic.SELECTION
    selection: Moment | None = None
    untrimmed: Moment | None = None
    """The selection as it was before its edges were moved."""
    kept_key: int | None = None
    explaining: bool = False
    # Topic.HOVER
    hovered: Window | None = None
    # Topic.PLAYBACK
    playhead_seconds: float = 0
    playing: bool = False
    muted: bool = False
    looping: bool = False
    speed: float = 1
    sound_track: int = 0
    # Topic.STATUS
    progress: dict[str, Progress | None] = field(default_factory=dict)
    problem: str = ""
    notice: str = ""
    # Topic.MODELS
    inventory: Inventory | None = None
    # Topic.KEPT
    kept: dict[int, Moment] = field(default_factory=dict)
    showing_kept: bool = False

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
    def panes(self) -> list[Pane]:
        return [self.main, self.second] if self.comparing else [self.main]

    @property
    def listed(self) -> list[tuple[int | None, Moment]]:
        """What the list shows: kept moments with their ids, or results."""
        return [*self.kept.items()] if self.showing_kept else [(None, m) for m in self.main.moments]

    @property
    def listed_index(self) -> int | None:
        if self.showing_kept:
            return list(self.kept).index(self.kept_key) if self.kept_key in self.kept else None
        return self.main.rank_index(self.untrimmed)

    @property
    def missing_weights(self) -> list[WeightsInfo]:
        return list(dict.fromkeys(w for pane in self.panes for w in self.missing_for(pane)))

    def missing_for(self, pane: Pane) -> list[WeightsInfo]:
        if not (self.inventory and (model := self.inventory.models.get(pane.model))):
            return []
        needed = model.weights[:1] if pane.features_file else model.weights
        return [weights for weights in self.inventory.missing(model) if weights.name in needed]

    def needs_features(self, pane: Pane) -> bool:
        model = self.inventory.models.get(pane.model) if self.inventory else None
        return bool(model and not (model.reads_video or pane.features_file))

    def can_search(self, pane: Pane) -> bool:
        is_blocked = self.missing_for(pane) or self.needs_features(pane)
        return bool(self.inventory and self.video and not is_blocked)

    def true_spans(self, query: str) -> tuple[Window, ...]:
        """Return where the loaded annotations put a query."""
        return tuple(
            window
            for annotation in self.annotations
            if annotation.sentence.lower().split() == query.lower().split()
            for window in annotation.windows
        )

    def describe_iou(self, query: str, span: Window) -> str:
        truth = self.true_spans(query)
        return f"IoU {temporal_iou(span, truth).max():.2f}" if truth else ""

    def describe_iou_with(self, true_span: Window) -> str:
        """Say how well the selection overlaps one true span, if it does."""
        iou = temporal_iou(span_of(self.selection), true_span) if self.selection else 0
        return f"IoU {iou:.2f}" if iou else ""

    def complain(self, message: str) -> None:
        self.problem = message
        self.changed(Topic.STATUS)

    def announce(self, message: str) -> None:
        self.notice = message
        self.changed(Topic.STATUS)

    def show_video(self, video: Path, info: VideoInfo) -> None:
        self.video, self.info, self.duration_seconds = video, info, info.duration_seconds
        self.selection = self.untrimmed = self.kept_key = self.hovered = None
        self.playhead_seconds, self.sound_track, self.problem, self.annotations = 0, 0, "", []
        self.main.features_file = self.second.features_file = None
        self.forget_index()

    def forget_index(self) -> None:
        """Clear all that was worked out, as when the video or a model changes."""
        for pane in (self.main, self.second):
            pane.result = pane.score_map = pane.wanted_window = pane.explanation = None
            pane.indexed_seconds, pane.indexed, pane.searching = 0, False, False
        self.changed(*Topic)

    def show_result(self, pane: Pane, result: SearchResult | None) -> None:
        """Take an answer. A new query clears the selection, unless the user has worked on it."""
        is_new = not (result and pane.result and result.query == pane.result.query)
        is_own = self.selection != self.untrimmed or self.kept_key is not None
        if is_new and pane is self.main and not is_own:
            self.selection = self.untrimmed = None
        pane.result, pane.searching = result, False
        wanted = None if is_new else pane.wanted_window
        pane.frame(None if is_new else self.selection)
        if wanted and pane.scores:
            pane.show_window(pane.scores.window_for(*wanted))
        self.changed(Topic.RESULT, Topic.SELECTION)

    def select(
        self, moment: Moment, kept_key: int | None = None, pinned: Pane | None = None
    ) -> None:
        """Select a moment, and move every map but the pinned one to the window around it."""
        self.selection = self.untrimmed = moment
        self.kept_key = kept_key
        for pane in self.panes:
            pane.explanation = None
            if pane is not pinned:
                pane.frame(moment)
        self.changed(Topic.SELECTION)

    def hover(self, span: Window | None) -> None:
        if span != self.hovered:
            self.hovered = span
            self.changed(Topic.HOVER)

    def move_map(self, pane: Pane, centre_seconds: float) -> None:
        """Show the window of the same length whose middle is nearest to a time."""
        if pane.scores and pane.score_map:
            length = pane.score_map.end_seconds - pane.score_map.start_seconds
            window = pane.scores.window_for(
                centre_seconds - length / 2, centre_seconds + length / 2
            )
            if window != (pane.wanted_window or pane.score_map.bounds):
                pane.show_window(window)
                self.changed(Topic.SELECTION)
