"""Keeping each pane's index, answer and explanation up to date."""

import time
from dataclasses import replace
from functools import partial

from ranet.gui.state import Pane, Topic, ViewerState, span_of
from ranet.gui.tasks import Tasks
from ranet.gui.worker_client import WorkerClient
from ranet.results import Explanation, IndexResult, SearchResult
from ranet.worker import jobs
from ranet_core.progress import Progress

TOP_MOMENTS = 10
REFRESH_SECONDS = 4.0
"""How often a query is asked again while its video is being indexed."""


class Searches:
    def __init__(self, state: ViewerState, worker: WorkerClient, tasks: Tasks) -> None:
        self._state, self._worker, self._tasks = state, worker, tasks
        self._finding: dict[Pane, int] = {}
        self._explaining: dict[Pane, tuple[jobs.Explain, int]] = {}
        self._searched_at = 0.0
        state.watch(self._explain, Topic.SELECTION)
        state.watch(self._score_wanted_windows, Topic.SELECTION)

    def start_over(self) -> None:
        """Index the open video with the chosen models, and meanwhile load them."""
        state = self._state
        for ticket in self._finding.values():
            self._worker.cancel(ticket)
        if isinstance(self._tasks.running, jobs.Index):
            self._tasks.cancel()
        state.forget_index()
        self.index()
        for pane in state.panes:
            if state.inventory and not state.missing_for(pane):
                self._worker.submit(jobs.LoadModel(), pane.model, lambda _: None, state.complain)

    def index(self) -> None:
        """Go on with the first pane that needs it, unless another job is running."""
        state = self._state
        pane = next((p for p in state.panes if state.can_search(p) and not p.indexed), None)
        if pane and state.video and not self._tasks.running:
            job = jobs.Index(state.video, pane.features_file)
            self._tasks.start(
                job, partial(self._indexed, pane), partial(self._indexing, pane), pane.model
            )

    def search(self, pane: Pane, query: str) -> None:
        state = self._state
        pane.query = query.strip()
        self._worker.cancel(self._finding.get(pane))
        if not (pane.query and state.video and state.can_search(pane)):
            state.show_result(pane, None)
            return
        pane.searching = True
        state.changed(Topic.RESULT)
        self._finding[pane] = self._worker.submit(
            jobs.Find(pane.query, state.video, TOP_MOMENTS, pane.wanted_window),
            pane.model,
            partial(self._take_result, pane),
            partial(self._search_failed, pane),
        )

    def toggle_comparing(self) -> None:
        state = self._state
        state.comparing = not state.comparing
        state.second.query = state.second.query or state.main.query
        state.changed(Topic.RESULT, Topic.MODELS, Topic.STATUS)
        self.index()

    def toggle_explaining(self) -> None:
        self._state.explaining = not self._state.explaining
        self._state.changed(Topic.SELECTION)

    def _indexing(self, pane: Pane, progress: Progress) -> None:
        pane.indexed_seconds = max(pane.indexed_seconds, progress.done)
        # Leave the list alone while the user is working through it.
        is_due = time.monotonic() > self._searched_at + REFRESH_SECONDS
        if is_due and pane.query and not (pane.searching or self._state.selection):
            self.search(pane, pane.query)

    def _indexed(self, pane: Pane, result: IndexResult) -> None:
        state = self._state
        pane.indexed, state.problem = True, result.warning or state.problem
        state.duration_seconds = pane.indexed_seconds = result.duration_seconds or 0
        state.changed(Topic.VIDEO, Topic.STATUS)
        self.search(pane, pane.query)
        self.index()

    def _take_result(self, pane: Pane, result: SearchResult | None) -> None:
        self._searched_at = time.monotonic()
        self._state.show_result(pane, result)
        if result is None and pane.indexed:  # The file has changed or gone since.
            pane.indexed = False
            self.index()

    def _search_failed(self, pane: Pane, message: str) -> None:
        self._searched_at = time.monotonic()
        self._state.show_result(pane, None)
        self._state.complain(message)

    def _score_wanted_windows(self) -> None:
        for pane in self._state.panes:
            if pane.wanted_window and not pane.searching:
                self.search(pane, pane.query)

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
        if is_wanted and moment and shown and pane.result:
            return jobs.Explain(replace(moment, query=pane.result.query), shown.bounds)
        return None

    def _take_explanation(self, pane: Pane, explanation: Explanation) -> None:
        del self._explaining[pane]
        pane.explanation = explanation
        self._state.changed(Topic.SELECTION)
