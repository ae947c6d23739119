"""Opens videos and plays moments, and holds the parts that do everything else."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Literal

from PySide6.QtCore import QObject
from PySide6.QtGui import QImage

from feature_extractors.video import VideoReader
from ranet.gui.background import Background
from ranet.gui.controllers.editing import Editor
from ranet.gui.controllers.examples import Examples
from ranet.gui.controllers.explanations import Explanations
from ranet.gui.controllers.exporting import Exporter
from ranet.gui.controllers.indexing import Indexing
from ranet.gui.controllers.library_queue import LibraryQueue
from ranet.gui.controllers.models import ModelController
from ranet.gui.controllers.searches import Searches
from ranet.gui.controllers.tasks import Tasks
from ranet.gui.controllers.worker_client import WorkerClient
from ranet.gui.pane import Pane
from ranet.gui.playback.player import Player
from ranet.gui.settings import Settings
from ranet.gui.state import Topic, ViewerState
from ranet.gui.stills import Stills
from ranet.home import Home, absolute
from ranet.index.scan import videos_under
from ranet.models.inventory import DEFAULT_MODEL
from ranet.results import Moment
from ranet.worker import jobs
from ranet_core import RanetError
from ranet_core.data.records import Annotation

RESTARTED = "The search engine stopped, and has been restarted. Nothing was lost."


class Controller(QObject):
    def __init__(self, state: ViewerState, parent: QObject) -> None:
        super().__init__(parent)
        home = Home.locate()
        self.state, self.settings = state, Settings(home)
        self.player, self.stills = Player(state, self), Stills(self)
        self.worker = WorkerClient(self)
        self.tasks = Tasks(state, self.worker, "work")
        self.searches = Searches(state, self.worker, lambda: self.indexing.index())
        self.indexing: Indexing = Indexing(state, self.worker, self.tasks, self.searches)
        self.explanations = Explanations(state, self.worker)
        self.models = ModelController(state, self.worker, self.tasks, self.indexing.start_over)
        self.editor = Editor(state, home)
        self.exporter = Exporter(state, self.worker, home)
        self.examples = Examples(state, self.searches, self.player, self)
        self.queue = LibraryQueue(state, self.worker, self.settings, self._library_changed, self)
        self._files = Background(self)
        self.worker.restarted.connect(self._notice_restart)
        self.models.refresh(self.indexing.start_over)
        self.queue.scan()

    def open(self, paths: Sequence[Path]) -> None:
        """Show a video. Several, or a folder, join the library and are searched together."""
        paths = [absolute(path) for path in paths]

        def take(video: VideoReader) -> None:
            if paths != [video.path]:
                self.queue.add(paths)
                self.state.scope = paths[0] if len(paths) == 1 else "library"
            self._take_video(video)
            self.searches.set_scope(self.state.scope)

        if paths:
            self._files.forget()
            self._files.run(partial(_first_readable, paths), take, self.state.complain)

    def add_folder(self, folder: Path) -> None:
        self.queue.add([folder])
        self.show_tab("library")

    def remove(self, paths: Sequence[Path]) -> None:
        """Take videos or folders out of the library. The open video closes, or it would rejoin."""
        state = self.state
        if state.video and any(map(state.video.is_relative_to, paths)):
            self.player.close()
            self.player.picture_changed.emit(QImage())
            state.scope = "library"
            state.show_video(None, None)
            self.indexing.start_over()
        self.queue.remove(paths)

    def show(self, video: Path, then: Callable[[], None] = lambda: None) -> None:
        def take(reader: VideoReader) -> None:
            self._take_video(reader)
            then()

        self._files.forget()
        self._files.run(partial(VideoReader, video), take, self.state.complain)

    def play(self, moment: Moment, kept_key: int | None = None, pinned: Pane | None = None) -> None:
        """Select a moment and play it, opening its video if that is another."""
        if moment.offline and not os.path.exists(moment.video):
            self.state.complain(f"{moment.video} is offline. Plug in its drive to play it.")
            return
        if moment.video != self.state.video:
            self.state.kept_key = kept_key  # So that one whose video has gone can be removed.
            self.state.selection = self.state.untrimmed = None
            self.show(moment.video, partial(self.play, moment, kept_key))
            return
        self.stills.hold()
        self.player.play(*moment.span)
        self.state.select(moment, kept_key, pinned)
        if moment.query and not self.state.main.example:
            self.settings.remember("queries", moment.query)

    def play_listed(self, index: int) -> None:
        if listed := self.state.listed:
            key, moment = listed[min(max(index, 0), len(listed) - 1)]
            self.play(moment, key)

    def play_neighbour(self, step: int) -> None:
        current = self.state.listed_index
        self.play_listed(0 if current is None else current + step)

    def replay(self) -> None:
        """Play the selection as it is trimmed, or else the first moment."""
        if self.state.selection:
            self.player.play(*self.state.selection.span)
        else:
            self.play_listed(0)

    def go_to_edge(self, edge: str) -> None:
        if moment := self.state.selection:
            self.player.pause()
            self.player.seek(
                moment.start_seconds if edge == "start" else moment.end_seconds - 0.002
            )

    def show_tab(self, tab: Literal["results", "kept", "library"]) -> None:
        self.state.tab = tab
        if tab == "library" and not self.state.video and self.state.scope == "video":
            self.searches.set_scope("library")
        self.editor.reload()

    def set_transcribing(self, is_on: bool) -> None:
        """Switch transcription on or off. Switching it on downloads Whisper if that is missing."""

        def start() -> None:
            self.queue.set_transcribing(is_on)
            self.indexing.transcribe()
            self.state.changed(Topic.LIBRARY)

        start()
        if is_on and not self.state.hears_speech:
            self.models.install(["whisper"], then=start)

    def toggle_transcript(self) -> None:
        self.state.showing_transcript = not self.state.showing_transcript
        self.state.changed(Topic.SPEECH)
        if not self.state.transcript:
            self.state.announce("This video has no subtitles. Switch on Transcribe to make some.")

    def wake(self) -> None:
        """Look at what other programs may have changed: models, files and subtitles."""
        self.models.refresh()
        self.queue.scan()

    def use_features(self, file: Path) -> None:
        state = self.state
        next((p for p in state.panes if state.needs_features(p)), state.main).features_file = file
        self.indexing.start_over()

    def load_annotations(self, file: Path, announce: bool = True) -> None:
        """Show a file's true spans, for this video and for those opened later."""
        state, video = self.state, self.state.video

        def take(annotations: list[Annotation]) -> None:
            if video and video == state.video:
                state.annotations_file, state.annotations = file, annotations
                state.changed(Topic.VIDEO, Topic.RESULT, Topic.SELECTION)
                if announce:
                    state.announce(f"{file.name} has {len(annotations)} queries for {video.name}.")

        if video:
            self.worker.submit(
                jobs.ReadAnnotations(file, video), DEFAULT_MODEL, take, state.complain
            )

    def close(self) -> None:
        for part in (self._files, self.examples, self.stills, self.player, self.worker):
            part.close()

    def _take_video(self, video: VideoReader) -> None:
        self.player.close()
        self.stills.forget()
        self.state.show_video(video.path, video.info)
        self.player.load(video)
        self.indexing.start_over(keep_results=self.state.scope != "video")
        self.settings.remember("recent", str(video.path))
        if self.state.annotations_file:
            self.load_annotations(self.state.annotations_file, announce=False)

    def _library_changed(self) -> None:
        self.searches.catch_up()
        self.editor.reload()  # A kept moment's video may have moved.

    def _notice_restart(self) -> None:
        self.state.announce(RESTARTED)


def _first_readable(paths: Sequence[Path]) -> VideoReader:
    problem = RanetError(f"There is no video in {paths[0]}.")
    for video in (video for path in paths for video in videos_under(path)):
        try:
            return VideoReader(video)
        except RanetError as error:
            problem = error
    raise problem
