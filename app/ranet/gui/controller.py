"""Turns what the user does into jobs, and their answers into state."""

import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject

from feature_extractors.video import VideoReader
from ranet.gui.background import Background
from ranet.gui.model_controller import ModelController
from ranet.gui.playback.player import Player
from ranet.gui.state import Span, Topic, ViewerState
from ranet.gui.tasks import Tasks
from ranet.gui.worker_client import WorkerClient
from ranet.results import IndexResult, SearchResult
from ranet.scan import absolute, videos_under
from ranet.worker import jobs
from ranet_core import RanetError, ScoreMap
from ranet_core.progress import Progress

TOP_MOMENTS = 8
REFRESH_SECONDS = 4.0
"""How often a query is asked again while its video is being indexed."""


class Controller(QObject):
    def __init__(self, state: ViewerState, parent: QObject) -> None:
        super().__init__(parent)
        self.state = state
        self.player = Player(state, self)
        self.worker = WorkerClient(self)
        self._files = Background(self)
        self.tasks = Tasks(state, self.worker)
        self.models = ModelController(state, self.worker, self.tasks, self._start_over)
        self.complain = self.tasks.complain
        self._search_job: int | None = None
        self._searched_at = 0.0
        self.models.refresh(self._start_over)

    def open(self, paths: Sequence[Path]) -> None:
        """Show the first of some videos or folders, and offer the rest."""
        if paths:
            self._files.forget()
            self._files.run(partial(_videos_in, paths), self._take_playlist, self.complain)

    def show(self, video: Path) -> None:
        self._files.forget()
        self._files.run(partial(VideoReader, video), self._take_video, self.complain)

    def search(self, query: str) -> None:
        state = self.state
        state.query = query.strip()
        self.worker.cancel(self._search_job)
        if not (state.query and state.video and state.can_search):
            state.show_result(None)
            return
        state.searching = True
        state.changed(Topic.RESULT)
        job = jobs.Find(state.query, state.video, TOP_MOMENTS)
        self._search_job = self.worker.submit(
            job, state.model, self._take_result, self._search_failed
        )

    def play_span(self, span: Span, score_map: ScoreMap | None = None) -> None:
        self.state.select(span, score_map)
        self.player.play(span.start_seconds, span.end_seconds)

    def play_neighbour(self, step: int) -> None:
        """Play the moment ranked `step` places after the selected one."""
        if moments := self.state.moments:
            current = self.state.rank_index(self.state.selection)
            index = 0 if current is None else min(max(current + step, 0), len(moments) - 1)
            self.play_span(Span.of(moments[index]))

    def use_features(self, file: Path) -> None:
        self.state.features_file = file
        self._start_over()

    def index(self) -> None:
        state = self.state
        is_busy = isinstance(self.tasks.running, jobs.ModelChange)  # It starts over when it ends.
        if state.video and state.can_search and not is_busy:
            job = jobs.Index(state.video, state.features_file)
            self.tasks.start(job, self._indexed, self._indexing)

    def close(self) -> None:
        self._files.close()
        self.player.close()
        self.worker.close()

    def _start_over(self) -> None:
        """Index the open video with the chosen model, and meanwhile load the model."""
        state = self.state
        self.worker.cancel(self._search_job)
        if isinstance(self.tasks.running, jobs.Index):
            self.tasks.cancel()
        state.forget_index()
        self.index()
        if state.inventory and not state.missing_weights:
            self.worker.submit(jobs.LoadModel(), state.model, lambda _: None, self.complain)

    def _take_playlist(self, videos: list[Path]) -> None:
        def take(video: VideoReader) -> None:
            self.state.playlist = videos
            self._take_video(video)

        self._files.run(partial(_first_readable, videos), take, self.complain)

    def _take_video(self, video: VideoReader) -> None:
        self.state.show_video(video.path, video.info.duration_seconds)
        self.player.load(video)
        self._start_over()

    def _indexing(self, progress: Progress) -> None:
        state = self.state
        state.indexed_seconds = max(state.indexed_seconds, progress.done)
        # Leave the list alone while the user is working through it.
        is_due = time.monotonic() > self._searched_at + REFRESH_SECONDS
        if is_due and state.query and not (state.searching or state.selection):
            self.search(state.query)

    def _indexed(self, result: IndexResult) -> None:
        state = self.state
        state.indexed, state.problem = True, result.warning or ""
        state.duration_seconds = state.indexed_seconds = result.duration_seconds or 0
        state.changed(Topic.VIDEO, Topic.STATUS)
        self.search(state.query)

    def _take_result(self, result: SearchResult | None) -> None:
        self._searched_at = time.monotonic()
        self.state.show_result(result)
        if result is None and self.state.indexed:  # The file has changed or gone since.
            self.state.indexed = False
            self.index()

    def _search_failed(self, message: str) -> None:
        self._searched_at = time.monotonic()
        self.state.show_result(None)
        self.complain(message)


def _videos_in(paths: Sequence[Path]) -> list[Path]:
    videos = [video for path in paths for video in videos_under(absolute(path))]
    if not videos:
        raise RanetError(f"There is no video in {paths[0]}.")
    return videos


def _first_readable(videos: list[Path]) -> VideoReader:
    for video in videos[:-1]:
        with suppress(RanetError):
            return VideoReader(video)
    return VideoReader(videos[-1])
