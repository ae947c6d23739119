"""Long jobs, whose progress a banner shows."""

from collections.abc import Callable
from typing import TypeVar

from ranet.gui.controllers.worker_client import WorkerClient
from ranet.gui.state import Topic, ViewerState
from ranet.models.inventory import DEFAULT_MODEL
from ranet.worker.jobs import Job, Transcribe
from ranet_core.progress import OnProgress, Progress, ignore_progress

T = TypeVar("T")
Ask = Callable[[str, Callable[[], None]], None]
"""Puts a question to the user, and calls back if the answer is yes."""


class Tasks:
    """Runs one job at a time, and keeps its progress in the state under `slot`."""

    def __init__(self, state: ViewerState, worker: WorkerClient, slot: str) -> None:
        self._state, self._worker, self._slot = state, worker, slot
        self._ticket: int | None = None
        self.running: Job[object] | None = None

    def start(
        self,
        job: Job[T],
        on_done: Callable[[T], None],
        on_progress: OnProgress = ignore_progress,
        model: str = DEFAULT_MODEL,
    ) -> None:
        """Start a job, in place of the one that is running."""

        def advance(progress: Progress) -> None:
            on_progress(progress)
            self._show(progress)

        def finish(value: T) -> None:
            self.cancel()
            on_done(value)

        def fail(message: str) -> None:
            self.cancel()
            self._state.complain(message)

        self._worker.cancel(self._ticket)
        self.running = job
        if not isinstance(job, Transcribe):  # That follows by itself, before anyone has read it.
            self._state.problem = ""
        self._show(Progress("Starting"))
        self._ticket = self._worker.submit(job, model, finish, fail, advance)

    def cancel(self) -> None:
        self._worker.cancel(self._ticket)
        self.running = None
        self._show(None)

    def _show(self, progress: Progress | None) -> None:
        self._state.progress[self._slot] = progress
        self._state.changed(Topic.STATUS)
