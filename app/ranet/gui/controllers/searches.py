"""Keeping each pane's answer, and the transcript, up to date."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Literal

from PySide6.QtCore import QTimer

from feature_extractors.speech import Line
from ranet.gui.controllers.worker_client import WorkerClient
from ranet.gui.pane import Pane
from ranet.gui.state import Topic, ViewerState
from ranet.models.inventory import DEFAULT_MODEL
from ranet.results import Moment, SearchResult
from ranet.search.request import Example, Only, Request, paths_of
from ranet.timecode import format_span
from ranet.worker import jobs

TOP_MOMENTS = 10
REFRESH_SECONDS = 4.0
"""How often a query is asked again while its videos are being indexed."""


class Searches:
    """`on_unindexed` is called when a pane may need the open video indexed."""

    def __init__(
        self, state: ViewerState, worker: WorkerClient, on_unindexed: Callable[[], None]
    ) -> None:
        self._state, self._worker, self._on_unindexed = state, worker, on_unindexed
        self._finding: dict[Pane, int] = {}
        self._searched_at = 0.0
        self._catch_up_later = QTimer(worker, singleShot=True, interval=1000)
        self._catch_up_later.timeout.connect(self.catch_up)
        state.watch(self._score_wanted_windows, Topic.SELECTION)

    def search(self, pane: Pane, query: str) -> None:
        pane.query, pane.example = query.strip(), None
        self.ask(pane)

    def search_like(self, example: Example | Moment) -> None:
        state = self._state
        title = format_span(*example.span) if isinstance(example, Moment) else example.title
        state.main.query, state.main.example, state.main.result = f"like {title}", example, None
        self.set_scope(state.scope if state.video or state.scope != "video" else "library")
        state.show_tab("results")

    def set_scope(self, scope: Literal["video", "library"] | Path) -> None:
        self._state.scope = scope
        self.ask_all()
        self._state.changed(Topic.VIDEO)

    def set_only(self, only: Only) -> None:
        self._state.only = only
        self.ask_all()

    def catch_up(self) -> None:
        """Take in what is newly indexed, but leave the list alone while the user works in it."""
        if time.monotonic() > self._searched_at + REFRESH_SECONDS:
            self._searched_at = time.monotonic()
            self.read_transcript()
            for pane in self._state.panes:
                if pane.query and not (pane.searching or self._state.selection):
                    self.ask(pane)
        elif not self._catch_up_later.isActive():
            self._catch_up_later.start()

    def toggle_comparing(self) -> None:
        state = self._state
        state.comparing = not state.comparing
        state.second.query = state.second.query or ("" if state.main.example else state.main.query)
        state.changed(Topic.RESULT, Topic.MODELS, Topic.STATUS)
        self._on_unindexed()

    def cancel(self) -> None:
        for ticket in self._finding.values():
            self._worker.cancel(ticket)

    def ask_all(self) -> None:
        for pane in self._state.panes:
            self.ask(pane)

    def ask(self, pane: Pane) -> None:
        state = self._state
        self._worker.cancel(self._finding.get(pane))
        if not (pane.query and state.can_search(pane)):
            state.show_result(pane, None)
            return
        pane.searching = True
        state.changed(Topic.RESULT)
        window = pane.wanted_window
        around = Moment(state.video, *window) if window and state.video else None
        self._finding[pane] = self._worker.submit(
            jobs.Find(
                Request(
                    pane.example or pane.query,
                    paths_of(state.within),
                    TOP_MOMENTS,
                    state.only,
                    around,
                )
            ),
            pane.model,
            partial(self._take_result, pane),
            partial(self._search_failed, pane),
        )

    def read_transcript(self) -> None:
        state, video = self._state, self._state.video

        def take(lines: list[Line]) -> None:
            if video == state.video and lines != state.transcript:
                state.transcript = lines
                state.changed(Topic.SPEECH)

        if video:
            self._worker.submit(jobs.ReadTranscript(video), DEFAULT_MODEL, take, lambda _: None)

    def _take_result(self, pane: Pane, result: SearchResult | None) -> None:
        self._searched_at = time.monotonic()
        self._state.show_result(pane, result)
        has_changed_or_gone = result is None and pane.indexed and self._state.scope == "video"
        if has_changed_or_gone:
            pane.indexed = False
            self._on_unindexed()

    def _search_failed(self, pane: Pane, message: str) -> None:
        self._searched_at = time.monotonic()
        self._state.show_result(pane, None)
        self._state.complain(message)

    def _score_wanted_windows(self) -> None:
        for pane in self._state.panes:
            if pane.wanted_window and not pane.searching:
                self.ask(pane)
