"""The library in the background: watching its folders, and indexing what waits."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QObject, QTimer

from ranet.gui.controllers.worker_client import WorkerClient
from ranet.gui.settings import Settings
from ranet.gui.state import Topic, ViewerState
from ranet.models.inventory import DEFAULT_MODEL
from ranet.worker import jobs
from ranet_core.progress import Progress

T = TypeVar("T")

LIST_MILLISECONDS, SCAN_MILLISECONDS = 1000, 60_000


class LibraryQueue(QObject):
    """The open video always goes first. `on_change` is called when there may be more to find."""

    def __init__(
        self,
        state: ViewerState,
        worker: WorkerClient,
        settings: Settings,
        on_change: Callable[[], None],
        parent: QObject,
    ) -> None:
        super().__init__(parent)
        self._state, self._worker, self._settings = state, worker, settings
        self._on_change = on_change
        self._ticket: int | None = None
        self._busy: set[type] = set()
        self._failures: dict[type, str] = {}
        self._revision: int | None = None
        self._waiting = self._tried = frozenset[Path]()
        state.queue_paused = settings.text("queue") == "paused"
        state.transcribing = settings.text("speech") == "on"
        self._listing = QTimer(self, interval=LIST_MILLISECONDS)
        for timer, tick in (
            (self._listing, self._list),
            (QTimer(self, interval=SCAN_MILLISECONDS), self.scan),
        ):
            timer.timeout.connect(tick)
            timer.start()
        state.watch(self._drive, Topic.STATUS, Topic.LIBRARY)
        self._list()

    def scan(self) -> None:
        self._once(jobs.Refresh(), self._changed)

    def add(self, paths: Sequence[Path]) -> None:
        self._submit(jobs.Enqueue(tuple(paths)), self._changed)

    def remove(self, paths: Sequence[Path], offline: bool) -> None:
        self._stop()
        self._waiting = frozenset()
        self._submit(jobs.Forget(tuple(paths), offline), self._changed)

    def toggle_pause(self) -> None:
        self._state.queue_paused = paused = not self._state.queue_paused
        self._settings.put(queue="paused" if paused else "")
        self._tried = frozenset()
        self._state.changed(Topic.LIBRARY)

    def set_transcribing(self, is_on: bool) -> None:
        self._state.transcribing = is_on
        self._settings.put(speech="on" if is_on else "")
        self._stop()
        self._changed()

    def _submit(self, job: jobs.Job[None], on_done: Callable[[None], None]) -> None:
        self._worker.submit(job, DEFAULT_MODEL, on_done, self._state.complain)

    def _once(self, job: jobs.Job[T], on_done: Callable[[T], None]) -> None:
        """Start a job, unless one of its kind is under way. Tell of a lasting failure only once."""

        def finish(value: T) -> None:
            self._busy.discard(type(job))
            self._failures.pop(type(job), None)
            on_done(value)

        def fail(message: str) -> None:
            self._busy.discard(type(job))
            if self._failures.get(type(job)) != message:
                self._failures[type(job)] = message
                self._state.complain(message)

        if type(job) not in self._busy:
            self._busy.add(type(job))
            self._worker.submit(job, DEFAULT_MODEL, finish, fail)

    def _changed(self, _: None = None) -> None:
        self._revision, self._tried = None, frozenset()
        self._list()

    def _list(self) -> None:
        self._once(jobs.Survey(self._revision, self._state.hears_speech), self._take)

    def _take(self, survey: jobs.Surveyed | None) -> None:
        if survey:
            self._revision, self._waiting = survey.revision, survey.waiting
            self._state.listing, self._state.index_bytes = survey.listing, survey.size_bytes
            # A long list takes long to make, so it is asked for less often.
            self._listing.setInterval(LIST_MILLISECONDS + len(survey.listing.videos))
            self._state.changed(Topic.LIBRARY)
            self._on_change()

    def _drive(self) -> None:
        state = self._state
        if state.queue_paused or state.queue_obstacle:
            self._stop()
        elif self._ticket is None and self._waiting - self._tried:
            self._ticket = self._worker.submit(
                jobs.Update(state.hears_speech), DEFAULT_MODEL, self._finish, self._fail, self._show
            )

    def _stop(self) -> None:
        if self._ticket is not None:
            self._worker.cancel(self._ticket)
            self._ticket = self._revision = self._state.queue_progress = None
            self._state.changed(Topic.QUEUE)

    def _finish(self, _: None) -> None:
        self._tried = self._waiting
        self._stop()

    def _fail(self, message: str) -> None:
        self._state.queue_paused = True
        self._state.complain(message)
        self._state.changed(Topic.LIBRARY)

    def _show(self, progress: Progress) -> None:
        if not self._state.queue_progress or self._state.queue_progress.task != progress.task:
            self._revision = None
        self._state.queue_progress = progress
        self._state.changed(Topic.QUEUE)
