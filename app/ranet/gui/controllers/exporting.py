"""Sending moments and maps out of the window."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from pathlib import Path

from PySide6.QtGui import QGuiApplication

from ranet.export import Exported
from ranet.export.sequence import Size
from ranet.gui.controllers.tasks import Ask, Tasks
from ranet.gui.controllers.worker_client import WorkerClient
from ranet.gui.state import ViewerState
from ranet.home import Home
from ranet.identity import KnownFile
from ranet.results import Moment
from ranet.store import disk_errors
from ranet.timecode import camera_time, format_time
from ranet.worker import jobs
from ranet_core import RanetError

NAMED_FILES = 5


class Exporter:
    """Exports run beside indexing, one at a time."""

    def __init__(self, state: ViewerState, worker: WorkerClient, home: Home, ask: Ask) -> None:
        self._ask = ask
        self._state, self._clips_folder = state, home.user / "dragged clips"
        self.tasks = Tasks(state, worker, "export")

    def export(
        self,
        moments: Sequence[Moment],
        path: Path,
        file_format: str,
        handles_seconds: float = 0,
        size: Size | None = None,
        rate: Fraction | None = None,
    ) -> None:
        job = jobs.Export(tuple(moments), path, file_format, handles_seconds, size, rate)
        self._start(job, self._announce)

    def save_frame(self, path: Path) -> None:
        """Save the frame on screen as a still."""
        if video := self._state.video:
            at = self._state.playhead_seconds
            self.export([Moment(video, at, at + 1e-6, file=self._state.main.file)], path, "still")

    def save_map(self, path: Path) -> None:
        pane = self._state.main
        if pane.result and pane.score_map:
            truth = self._state.true_spans(pane.result.query)
            self._start(jobs.SaveMap(pane.result, path, pane.score_map, truth), self._announce)

    def clip_for_dragging(self, moment: Moment, on_ready: Callable[[Path], None]) -> None:
        """Make a clip that stays, since an editor links to the file that is dropped on it."""
        try:
            file = moment.footage or KnownFile.read(moment.video)
            with disk_errors(self._clips_folder):
                self._clips_folder.mkdir(parents=True, exist_ok=True)
        except RanetError as error:
            self._state.complain(str(error))
            return
        contents = (file.checksum or (file.sample, file.stamp.modified_ns), moment.span)
        tag = hashlib.sha256(ascii(contents).encode()).hexdigest()[:8]
        path = (
            self._clips_folder / f"{moment.video.stem[:50]} {moment.start_seconds:.1f}s {tag}.mp4"
        )
        if path.exists():
            on_ready(path)
        else:
            self._start(jobs.Export((moment,), path, "mp4"), lambda _: on_ready(path))

    def copy_time_code(self) -> None:
        """Copy the playhead's time, as the camera labelled it if it did."""
        info, seconds = self._state.info, self._state.playhead_seconds
        text = camera_time(info, seconds) if info and info.timecode else format_time(seconds, 3)
        QGuiApplication.clipboard().setText(text)
        self._state.announce(f"Copied {text}")

    def _start(self, job: jobs.Export | jobs.SaveMap, on_done: Callable[[Exported], None]) -> None:
        def finish(written: Exported | jobs.InTheWay) -> None:
            if isinstance(written, jobs.InTheWay):
                again = partial(self._start, replace(job, overwrite=True), on_done)
                self._ask(_question(written.files), again)
            else:
                on_done(written)

        if self.tasks.running:
            self._state.complain("An export is still running. Wait for it, or cancel it.")
        else:
            self.tasks.start(job, finish)

    def _announce(self, files: Exported) -> None:
        what = files[0] if len(files) == 1 else f"{len(files)} files in {files[0].parent}"
        self._state.announce(f"Saved {what}")
        if files.notes:  # These stay until they are dismissed.
            more = [f"And {len(files.notes) - NAMED_FILES} more."] * (
                len(files.notes) > NAMED_FILES
            )
            self._state.complain("\n".join([*files.notes[:NAMED_FILES], *more]))


def _question(files: Sequence[Path]) -> str:
    names = [file.name for file in files[:NAMED_FILES]]
    names += [f"and {len(files) - NAMED_FILES:,} more"] if len(files) > NAMED_FILES else []
    what = "this file" if len(files) == 1 else f"these {len(files):,} files"
    return "\n".join([f"Replace {what} in {files[0].parent}? That cannot be undone.", "", *names])
