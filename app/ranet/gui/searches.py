"""Keeping each pane's index, answer and explanation up to date."""

import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal

from PySide6.QtCore import QTimer

from feature_extractors.speech import Line
from ranet.gui.state import Pane, Topic, ViewerState, span_of
from ranet.gui.tasks import Tasks
from ranet.gui.worker_client import WorkerClient
from ranet.inventory import DEFAULT_MODEL
from ranet.queries import Example, Only
from ranet.results import Explanation, IndexResult, Moment, SearchResult
from ranet.timecode import format_span
from ranet.worker import jobs
from ranet_core.progress import Progress

TOP_MOMENTS = 10
REFRESH_SECONDS = 4.0
"""How often a query is asked again while its videos are being indexed."""


class Searches:
    def __init__(self, state: ViewerState, worker: WorkerClient, tasks: Tasks) -> None:
        self._state, self._worker, self._tasks = state, worker, tasks
        self._finding: dict[Pane, int] = {}
        self._explaining: dict[Pane, tuple[jobs.Explain, int]] = {}
        self._searched_at = 0.0
        self._catch_up_later = QTimer(worker, singleShot=True, interval=1000)
        self._catch_up_later.timeout.connect(self.catch_up)
        state.watch(self._explain, Topic.SELECTION)
        state.watch(self._score_wanted_windows, Topic.SELECTION)

    def start_over(self, keep_results: bool = False) -> None:
        """Index the open video with the chosen models, and meanwhile load them."""
        state = self._state
        for ticket in self._finding.values():
            self._worker.cancel(ticket)
        if isinstance(self._tasks.running, jobs.Index | jobs.Transcribe):
            self._tasks.cancel()
        state.forget_index(keep_results)
        self.index()
        for pane in state.panes:
            if state.inventory and not state.missing_for(pane):
                self._worker.submit(jobs.LoadModel(), pane.model, lambda _: None, state.complain)
            if state.scope != "video" and not pane.result:
                self._ask(pane)

    def index(self) -> None:
        """Go on with the first pane that needs it, unless another job is running."""
        state = self._state
        pane = next(filter(state.needs_indexing, state.panes), None)
        if pane and state.video and not self._tasks.running:
            job = jobs.Index(state.video, pane.features_file)
            self._tasks.start(
                job, partial(self._indexed, pane), partial(self._indexing, pane), pane.model
            )

    def transcribe(self) -> None:
        """Transcribe the open video, if that is switched on and its picture is done."""
        state = self._state
        if isinstance(self._tasks.running, jobs.Transcribe) and not state.transcribing:
            self._tasks.cancel()
        is_due = state.hears_speech and state.main.indexed and not state.main.features_file
        if is_due and state.video and not self._tasks.running:
            job = jobs.Transcribe(state.video)
            self._tasks.start(job, self._transcribed, lambda _: self.catch_up(), state.main.model)

    def search(self, pane: Pane, query: str) -> None:
        pane.query, pane.example = query.strip(), None
        self._ask(pane)

    def search_like(self, example: Example | Moment) -> None:
        state = self._state
        title = format_span(*span_of(example)) if isinstance(example, Moment) else example.title
        state.main.query, state.main.example, state.main.result = f"like {title}", example, None
        self.set_scope(state.scope if state.video or state.scope != "video" else "library")
        state.tab = "results"
        state.changed(Topic.KEPT)

    def set_scope(self, scope: Literal["video", "library"] | Path) -> None:
        self._state.scope = scope
        self._ask_all()
        self._state.changed(Topic.VIDEO)

    def set_only(self, only: Only) -> None:
        self._state.only = only
        self._ask_all()

    def catch_up(self) -> None:
        """Take in what is newly indexed, but leave the list alone while the user works in it."""
        if time.monotonic() > self._searched_at + REFRESH_SECONDS:
            self._searched_at = time.monotonic()
            self._read_transcript()
            for pane in self._state.panes:
                if pane.query and not (pane.searching or self._state.selection):
                    self._ask(pane)
        elif not self._catch_up_later.isActive():
            self._catch_up_later.start()

    def toggle_comparing(self) -> None:
        state = self._state
        state.comparing = not state.comparing
        state.second.query = state.second.query or ("" if state.main.example else state.main.query)
        state.changed(Topic.RESULT, Topic.MODELS, Topic.STATUS)
        self.index()

    def toggle_explaining(self) -> None:
        self._state.explaining = not self._state.explaining
        self._state.changed(Topic.SELECTION)

    def _ask_all(self) -> None:
        for pane in self._state.panes:
            self._ask(pane)

    def _ask(self, pane: Pane) -> None:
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
            jobs.Find(pane.example or pane.query, state.within, TOP_MOMENTS, state.only, around),
            pane.model,
            partial(self._take_result, pane),
            partial(self._search_failed, pane),
        )

    def _indexing(self, pane: Pane, progress: Progress) -> None:
        pane.indexed_spans = progress.spans
        self.catch_up()

    def _indexed(self, pane: Pane, result: IndexResult) -> None:
        state = self._state
        pane.indexed, state.problem = True, result.warning or state.problem
        state.duration_seconds = result.duration_seconds or 0
        state.changed(Topic.VIDEO, Topic.STATUS)
        if state.scope == "video" or result.status != "unchanged":
            self._ask(pane)
        self._read_transcript()
        self.index()
        self.transcribe()

    def _transcribed(self, result: IndexResult) -> None:
        if result.warning:
            self._state.announce(result.warning)
        if result.status == "indexed":
            self._read_transcript()
            self._ask_all()

    def _read_transcript(self) -> None:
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
        if (
            result is None and pane.indexed and self._state.scope == "video"
        ):  # The file has changed or gone since.
            pane.indexed = False
            self.index()

    def _search_failed(self, pane: Pane, message: str) -> None:
        self._searched_at = time.monotonic()
        self._state.show_result(pane, None)
        self._state.complain(message)

    def _score_wanted_windows(self) -> None:
        for pane in self._state.panes:
            if pane.wanted_window and not pane.searching:
                self._ask(pane)

    def _explain(self) -> None:
        for pane in self._state.panes:
            job = self._explanation_job(pane)
            earlier, ticket = self._explaining.get(pane, (None, None))
            if job != earlier:
                self._worker.cancel(ticket)
                self._explaining.pop(pane, None)
            if job and pane not in self._explaining and pane.explanation is None:
                on_done = partial(self._take_explanation, pane)
                ticket = self._worker.submit(job, pane.model, on_done, self._state.complain)
                self._explaining[pane] = job, ticket

    def _explanation_job(self, pane: Pane) -> jobs.Explain | None:
        moment, shown = self._state.untrimmed, pane.score_map
        is_wanted = self._state.explaining and moment and shown and shown.cell(*span_of(moment))
        if is_wanted and moment and shown and pane.result and not pane.example:
            return jobs.Explain(replace(moment, query=pane.result.query), shown.bounds)
        return None

    def _take_explanation(self, pane: Pane, explanation: Explanation) -> None:
        del self._explaining[pane]
        pane.explanation = explanation
        self._state.changed(Topic.SELECTION)
