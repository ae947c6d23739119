"""Everything that the window shows, with no Qt in it."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from typing import Literal

from feature_extractors.speech import Line
from feature_extractors.video import VideoInfo
from ranet.gui.pane import Pane
from ranet.identity import KnownFile
from ranet.models.inventory import DEFAULT_MODEL, Inventory, WeightsInfo
from ranet.results import Listing, Moment, SearchResult
from ranet.search.request import Only
from ranet_core.data.records import Annotation
from ranet_core.progress import Progress
from ranet_core.ranking import temporal_iou
from ranet_core.records import Span

Tab = Literal["results", "kept", "library"]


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
    LIBRARY = auto()
    QUEUE = auto()
    SPEECH = auto()


@dataclass
class ViewerState:
    """All that the window shows. Controllers change it, and views watch its topics."""

    # Topic.VIDEO
    video: Path | None = None
    info: VideoInfo | None = None
    duration_seconds: float = 0
    annotations_file: Path | None = None
    annotations: list[Annotation] = field(default_factory=list)
    # Topic.RESULT
    main: Pane = field(default_factory=Pane)
    second: Pane = field(default_factory=Pane)
    comparing: bool = False
    scope: Literal["video", "library"] | Path = "video"
    only: Only = None
    # Topic.SELECTION
    selection: Moment | None = None
    untrimmed: Moment | None = None
    """The selection as it was before its edges were moved."""
    kept_key: int | None = None
    """The kept moment that is selected. If it is missing, there is no `selection`."""
    is_picked: bool = False
    """It was picked in the list to be worked on. After one that was just kept, marks start anew."""
    explaining: bool = False
    # Topic.HOVER
    hovered: Span | None = None
    # Topic.PLAYBACK
    playhead_seconds: float = 0
    playing: bool = False
    muted: bool = False
    looping: bool = False
    speed: float = 1
    sound_choice: int = 0
    """Which of the video's `sound_choices` is played."""
    # Topic.STATUS
    progress: dict[str, Progress | None] = field(default_factory=dict)
    problem: str = ""
    notice: str = ""
    # Topic.MODELS
    inventory: Inventory | None = None
    # Topic.KEPT
    kept: dict[int, Moment] = field(default_factory=dict)
    tab: Tab = "results"
    # Topic.LIBRARY
    listing: Listing = field(default_factory=Listing)
    index_bytes: int = 0
    queue_paused: bool = False
    transcribing: bool = False
    # Topic.QUEUE
    queue_progress: Progress | None = None
    # Topic.SPEECH
    transcript: list[Line] = field(default_factory=list)
    showing_transcript: bool = True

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
    def showing_kept(self) -> bool:
        return self.tab == "kept"

    @property
    def kept_moment(self) -> Moment | None:
        """The selected one."""
        return None if self.kept_key is None else self.kept.get(self.kept_key)

    @property
    def within(self) -> Path | None:
        """What a search covers. None is the whole library."""
        if isinstance(self.scope, Path):
            return self.scope
        return self.video if self.scope == "video" else None

    @property
    def hears_speech(self) -> bool:
        return bool(
            self.transcribing and self.inventory and self.inventory.weights["whisper"].installed
        )

    @property
    def queue_obstacle(self) -> str:
        """Why the library's queue cannot run now, if it cannot."""
        if not self.inventory or self.inventory.missing(self.inventory.models[DEFAULT_MODEL]):
            return "Waiting for the model"
        is_behind = any(map(self.needs_indexing, self.panes)) or self.progress.get("work")
        return "The open video goes first" if is_behind else ""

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
        return bool(self.inventory and (self.video or self.scope != "video") and not is_blocked)

    def needs_indexing(self, pane: Pane) -> bool:
        return bool(self.video and self.can_search(pane) and not pane.indexed)

    def true_spans(self, query: str) -> tuple[Span, ...]:
        """Return where the loaded annotations put a query."""
        return tuple(
            window
            for annotation in self.annotations
            if annotation.sentence.lower().split() == query.lower().split()
            for window in annotation.windows
        )

    def describe_iou(self, query: str, span: Span) -> str:
        truth = self.true_spans(query)
        return f"IoU {temporal_iou(span, truth).max():.2f}" if truth else ""

    def describe_iou_with(self, true_span: Span) -> str:
        """Say how well the selection overlaps one true span, if it does."""
        iou = temporal_iou(self.selection.span, true_span) if self.selection else 0
        return f"IoU {iou:.2f}" if iou else ""

    def complain(self, message: str) -> None:
        self.problem = message
        self.changed(Topic.STATUS)

    def announce(self, message: str) -> None:
        self.notice = message
        self.changed(Topic.STATUS)

    def show_video(
        self, video: Path | None, info: VideoInfo | None, file: KnownFile | None
    ) -> None:
        self.video, self.info = video, info
        self.duration_seconds = info.duration_seconds if info else 0
        self.selection = self.untrimmed = self.kept_key = self.hovered = None
        self.playhead_seconds, self.sound_choice, self.problem, self.annotations = 0, 0, "", []
        self.transcript = []
        for pane in (self.main, self.second):
            pane.video, pane.file, pane.features_file = video, file, None
        self.forget_index(keep_results=self.scope != "video")

    def forget_index(self, keep_results: bool = False) -> None:
        """Clear what was worked out, as when the video or a model changes."""
        for pane in (self.main, self.second):
            pane.result = pane.result if keep_results else None
            pane.indexed_spans, pane.indexed, pane.searching = (), False, False
            pane.frame(None)
        self.changed(*Topic)

    def show_result(self, pane: Pane, result: SearchResult | None) -> None:
        """Take an answer. A new query clears the selection, unless that would lose a trim."""
        is_new = not (result and pane.result and result.query == pane.result.query)
        was_listed = pane.rank_index(self.untrimmed) is not None
        pane.result, pane.searching = result, False
        if pane is self.main and not (self.showing_kept and self.kept_key is not None):
            if is_new or (was_listed and pane.rank_index(self.untrimmed) is None):
                self._let_go_of_kept()
            if is_new and self.selection == self.untrimmed:
                self.selection = self.untrimmed = None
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
        self.kept_key, self.is_picked = kept_key, kept_key is not None
        for pane in self.panes:
            pane.explanation = None
            if pane is not pinned:
                pane.frame(moment)
        self.changed(Topic.SELECTION)

    def show_tab(self, tab: Tab) -> None:
        if tab not in {self.tab, "kept"}:
            self._let_go_of_kept()
        self.tab = tab
        self.changed(Topic.KEPT, Topic.SELECTION)

    def _let_go_of_kept(self) -> None:
        """A kept moment that is no longer on show must not be what the next key changes."""
        if self.kept_key is not None:
            self.selection = self.untrimmed = self.kept_key = None

    def hover(self, span: Span | None) -> None:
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
