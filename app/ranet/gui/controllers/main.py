"""Opens videos and plays moments, and holds the parts that do everything else."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtGui import QImage

from feature_extractors.video import VideoReader
from feature_extractors.video.container import cannot_open
from feature_extractors.video.reader import read_info
from ranet.gui.background import Background
from ranet.gui.controllers.editing import Editor
from ranet.gui.controllers.examples import Examples
from ranet.gui.controllers.explanations import Explanations
from ranet.gui.controllers.exporting import Exporter
from ranet.gui.controllers.indexing import Indexing
from ranet.gui.controllers.library_queue import LibraryQueue
from ranet.gui.controllers.models import ModelController
from ranet.gui.controllers.relinking import Relinker
from ranet.gui.controllers.searches import Searches
from ranet.gui.controllers.tasks import Ask, Tasks
from ranet.gui.controllers.worker_client import WorkerClient
from ranet.gui.pane import Pane
from ranet.gui.playback.player import Player
from ranet.gui.settings import Settings
from ranet.gui.state import Tab, Topic, ViewerState
from ranet.gui.stills import Stills
from ranet.home import Home, absolute
from ranet.identity import KnownFile, Stamp
from ranet.index import decoder
from ranet.index.scan import Scan
from ranet.models.inventory import DEFAULT_MODEL
from ranet.results import Moment
from ranet.worker import jobs
from ranet_core import RanetError
from ranet_core.data.records import Annotation

RESTARTED = "The search engine stopped, and has been restarted. Nothing was lost."

Opened = tuple[VideoReader, KnownFile]


class Controller(QObject):
    """What the views call: it opens videos and plays moments, and holds the other controllers."""

    def __init__(self, state: ViewerState, parent: QObject, ask: Ask) -> None:
        super().__init__(parent)
        home = Home.locate()
        self.state, self.settings = state, Settings(home)
        self.player, self.stills = Player(state, self), Stills(self)
        self.worker = WorkerClient(self)
        self.tasks = Tasks(state, self.worker, "work")
        self.searches = Searches(state, self.worker, self._index_again)
        self.indexing: Indexing = Indexing(state, self.worker, self.tasks, self.searches)
        self.explanations = Explanations(state, self.worker)
        self.models = ModelController(state, self.worker, self.tasks, self.indexing.start_over)
        self.editor = Editor(state, home)
        self.relinker = Relinker(state, self.worker, self.editor, ask)
        self.exporter = Exporter(state, self.worker, home, ask)
        self.examples = Examples(state, self.searches, self.player, self)
        self.queue = LibraryQueue(state, self.worker, self.settings, self._library_changed, self)
        self._files = Background(self)
        self.worker.restarted.connect(self._notice_restart)
        self.models.refresh(self.indexing.start_over)
        self.queue.scan()

    def open(self, paths: Sequence[Path]) -> None:
        """Show a video. Several, or a folder, join the library and are searched together."""
        paths = [absolute(path) for path in paths]

        def take(opened: Opened) -> None:
            if paths != [opened[0].path]:
                self.queue.add(paths)
                self.state.scope = paths[0] if len(paths) == 1 else "library"
            self._take_video(*opened)
            self.searches.set_scope(self.state.scope)

        if paths:
            self._files.forget()
            self._files.run(partial(_first_readable, paths), take, self.state.complain)

    def add_folder(self, folder: Path) -> None:
        self.queue.add([folder])
        self.show_tab("library")

    def remove(self, paths: Sequence[Path], offline: bool = False) -> None:
        """Take videos or folders out of the library. The open video closes, or it would rejoin."""
        state = self.state
        if state.video and not offline and any(map(state.video.is_relative_to, paths)):
            self.player.close()
            self.player.picture_changed.emit(QImage())
            state.scope = "library"
            state.show_video(None, None, None)
            self.indexing.start_over()
        self.queue.remove(paths, offline)

    def show(self, video: Path) -> None:
        self._files.forget()
        self._files.run(partial(_open, video), lambda o: self._take_video(*o), self.state.complain)

    def play(self, moment: Moment, kept_key: int | None = None, pinned: Pane | None = None) -> None:
        """Select a moment and play it, opening its video if that is another.

        Other footage is never played in its place, whatever is at its path now.
        """
        state, file = self.state, self.state.main.file
        is_sure = kept_key is None or bool(moment.footage and moment.footage.is_untouched())
        if is_sure and state.main.shows(moment) and file and file.is_untouched():
            self._start(moment, kept_key, pinned)
            return
        self._files.forget()
        self.player.pause()
        # It is selected in the list alone, so that it can be removed, or pointed at a file.
        state.selection, state.untrimmed, state.kept_key = None, None, kept_key
        state.changed(Topic.SELECTION)
        if kept_key is None or (is_sure and not moment.missing):
            self._open_and_start(moment, kept_key)
        else:
            if not moment.missing:
                state.announce(f"Checking {moment.video.name}…")
            self.relinker.look_now(partial(self._play_if_found, kept_key))

    def relink(self, key: int, video: Path) -> None:
        self.relinker.relink(key, video, partial(self._play_if_found, key))

    def _play_if_found(self, key: int) -> None:
        state = self.state
        if state.kept_key == key and key in state.kept and not state.kept[key].missing:
            self._open_and_start(state.kept[key], key)

    def _open_and_start(self, moment: Moment, kept_key: int | None) -> None:
        def take(opened: Opened) -> None:
            is_wanted = self.state.kept_key == kept_key  # The user may have left its list.
            self._take_video(*opened, is_asked=False)
            if is_wanted:
                self._start(moment, kept_key)

        self._files.run(partial(_open_for, moment), take, self.state.complain)

    def _start(self, moment: Moment, kept_key: int | None, pinned: Pane | None = None) -> None:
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

    def show_tab(self, tab: Tab) -> None:
        self.state.show_tab(tab)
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

    def _take_video(self, video: VideoReader, file: KnownFile, is_asked: bool = True) -> None:
        self.player.close()
        self.stills.forget()
        self.state.show_video(video.path, video.info, file)
        self.player.load(video)
        self.indexing.start_over(self.state.scope != "video", is_asked)
        self.settings.remember("recent", str(video.path))
        if self.state.annotations_file:
            self.load_annotations(self.state.annotations_file, announce=False)

    def _library_changed(self) -> None:
        self.searches.catch_up()
        self.relinker.look()

    def _index_again(self) -> None:
        """Index the open video unasked. If another file has taken its place, open that."""
        file = self.state.main.file
        now = file and Stamp.at(file.path)
        if file and now and not file.stamp.has_size_and_time_of(now):
            self.show(file.path)
        else:
            self.indexing.index(is_asked=False)

    def _notice_restart(self) -> None:
        self.state.announce(RESTARTED)


def _open(video: Path) -> Opened:
    file = KnownFile.read(video)
    return VideoReader(video), file


def _open_for(moment: Moment) -> Opened:
    offline = RanetError(f"{moment.video} is offline. Plug in its drive to play it.")
    if moment.offline and not os.path.exists(moment.video):
        raise offline
    reader, file = _open(moment.video)
    if moment.footage and moment.footage.likeness(file) not in {"same", "likely"}:
        reader.close()
        changed = cannot_open(moment.video, "it is no longer the footage that this moment is from.")
        raise offline if moment.offline else changed
    return reader, file


def _first_readable(paths: Sequence[Path]) -> Opened:
    """Of several files, each is tried in a child first, so that a crash spares the window."""
    scans, problem = [Scan(path) for path in paths], None
    try:
        for video in (video for scan in scans for video in scan):
            try:
                if paths != [video]:
                    decoder.call(read_info, video)
                return _open(video)
            except decoder.DecoderError as error:
                problem = cannot_open(video, f"{error}.")
            except RanetError as error:
                problem = error
    finally:
        decoder.stop_idle_children()
    raise problem or RanetError(scans[0].explain_emptiness())
