"""The one long job that the banner shows, and the problems that any job reports."""

from collections.abc import Callable
from typing import TypeVar

from ranet.gui.state import Topic, ViewerState
from ranet.gui.worker_client import WorkerClient
from ranet.worker.jobs import Job
from ranet_core.progress import OnProgress, Progress, ignore_progress

T = TypeVar("T")


class Tasks:
    def __init__(self, state: ViewerState, worker: WorkerClient) -> None:
        self._state, self._worker = state, worker
        self._ticket: int | None = None
        self.running: Job[object] | None = None

    def start(
        self, job: Job[T], on_done: Callable[[T], None], on_progress: OnProgress = ignore_progress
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
            self.complain(message)

        self._worker.cancel(self._ticket)
        self._state.problem, self.running = "", job
        self._show(Progress("Starting"))
        self._ticket = self._worker.submit(job, self._state.model, finish, fail, advance)

    def cancel(self) -> None:
        self._worker.cancel(self._ticket)
        self.running = None
        self._show(None)

    def complain(self, message: str) -> None:
        self._state.problem = message
        self._state.changed(Topic.STATUS)

    def _show(self, progress: Progress | None) -> None:
        self._state.progress = progress
        self._state.changed(Topic.STATUS)
