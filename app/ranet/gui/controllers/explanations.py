"""Keeping each pane's explanation in step with the selection."""

from dataclasses import replace
from functools import partial

from ranet.gui.controllers.worker_client import WorkerClient
from ranet.gui.pane import Pane
from ranet.gui.state import Topic, ViewerState
from ranet.results import Explanation
from ranet.worker import jobs


class Explanations:
    def __init__(self, state: ViewerState, worker: WorkerClient) -> None:
        self._state, self._worker = state, worker
        self._explaining: dict[Pane, tuple[jobs.Explain, int]] = {}
        state.watch(self._explain, Topic.SELECTION)

    def toggle(self) -> None:
        self._state.explaining = not self._state.explaining
        self._state.changed(Topic.SELECTION)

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
        is_wanted = self._state.explaining and moment and shown and shown.cell(*moment.span)
        if is_wanted and moment and shown and pane.result and not pane.example:
            return jobs.Explain(replace(moment, query=pane.result.query), shown.bounds)
        return None

    def _take_explanation(self, pane: Pane, explanation: Explanation) -> None:
        del self._explaining[pane]
        pane.explanation = explanation
        self._state.changed(Topic.SELECTION)
