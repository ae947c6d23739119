"""Indexing and transcribing the open video."""

from functools import partial

from ranet.gui.controllers.searches import Searches
from ranet.gui.controllers.tasks import Tasks
from ranet.gui.controllers.worker_client import WorkerClient
from ranet.gui.pane import Pane
from ranet.gui.state import Topic, ViewerState
from ranet.results import IndexResult
from ranet.worker import jobs
from ranet_core.progress import Progress


class Indexing:
    """The open video's indexing and transcription, which go ahead of the library's queue."""

    def __init__(
        self, state: ViewerState, worker: WorkerClient, tasks: Tasks, searches: Searches
    ) -> None:
        self._state, self._worker, self._tasks, self._searches = state, worker, tasks, searches

    def start_over(self, keep_results: bool = False, is_asked: bool = True) -> None:
        """Index the open video with the chosen models, and meanwhile load them."""
        state = self._state
        self._searches.cancel()
        if isinstance(self._tasks.running, jobs.Index | jobs.Transcribe):
            self._tasks.cancel()
        state.forget_index(keep_results)
        self.index(is_asked)
        for pane in state.panes:
            if state.inventory and not state.missing_for(pane):
                self._worker.submit(jobs.LoadModel(), pane.model, lambda _: None, state.complain)
            if state.scope != "video" and not pane.result:
                self._searches.ask(pane)

    def index(self, is_asked: bool = True) -> None:
        """Go on with the first pane that needs it, unless another job is running.

        Unless the user asked, a video that has been removed from the library stays out.
        """
        state = self._state
        pane = next(filter(state.needs_indexing, state.panes), None)
        if pane and state.video and not self._tasks.running:
            job = jobs.Index(state.video, pane.features_file, is_asked)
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
            self._tasks.start(
                job, self._transcribed, lambda _: self._searches.catch_up(), state.main.model
            )

    def _indexing(self, pane: Pane, progress: Progress) -> None:
        pane.indexed_spans = progress.spans
        self._searches.catch_up()

    def _indexed(self, pane: Pane, result: IndexResult) -> None:
        state = self._state
        pane.indexed, state.problem = True, result.warning or state.problem
        state.duration_seconds = result.duration_seconds or 0
        state.changed(Topic.VIDEO, Topic.STATUS)
        if state.scope == "video" or result.status != "unchanged":
            self._searches.ask(pane)
        self._searches.read_transcript()
        self.index()
        self.transcribe()

    def _transcribed(self, result: IndexResult) -> None:
        if result.warning:
            self._state.announce(result.warning)
        if result.status == "indexed":
            self._searches.read_transcript()
            self._searches.ask_all()
