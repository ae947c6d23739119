"""The strips at the foot of the window: what is needed, what is running, and what went wrong."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QFileDialog, QFrame, QProgressBar, QWidget
from rich import filesize

from ranet.gui.controllers.main import Controller
from ranet.gui.state import Topic
from ranet.gui.views.dialogs import ask_for_features
from ranet.gui.views.widgets import button, label, lay_out, row, shrinking
from ranet.models.inventory import WeightsInfo
from ranet.timecode import format_time
from ranet_core.progress import Progress

BAR_STEPS = 1000
NOTICE_MILLISECONDS = 6000


class TimeLeft:
    """Estimates from the pace since the task's first report."""

    def __init__(self) -> None:
        self._first = Progress("")
        self._began_at = 0.0

    def describe(self, progress: Progress, now: float) -> str:
        is_new = progress.task != self._first.task or progress.done < self._first.done
        if is_new or not self._first.total:
            self._first, self._began_at = progress, now
        gained = progress.done - self._first.done
        if gained <= 0 or not progress.total:
            return ""
        seconds = (progress.total - progress.done) * (now - self._began_at) / gained
        return f"{progress.done / progress.total:.0%}, {format_time(seconds, 0)} left"


def describe_downloads(missing: Sequence[WeightsInfo], separator: str) -> str:
    return separator.join(
        f"{w.title} ({filesize.decimal(w.size_bytes)}, {w.licence}, from {w.host})" for w in missing
    )


class ProgressStrip(QFrame):
    def __init__(self, on_cancel: Callable[[], None]) -> None:
        super().__init__()
        self.setObjectName("banner")
        self._time_left = TimeLeft()
        self._task, self._estimate = shrinking(label()), label(style="faint")
        self._bar = QProgressBar(textVisible=False)
        self._bar.setAccessibleName("Progress")
        self.cancel = button("Cancel", on_cancel, "small")
        lay_out(
            self,
            (self._task, 2),
            (self._bar, 3),
            self._estimate,
            self.cancel,
            across=True,
            margin=6,
        )

    def draw(self, progress: Progress | None) -> None:
        self._estimate.setText(self._time_left.describe(progress or Progress(""), time.monotonic()))
        if progress:
            self._task.setText(progress.task)
            self._bar.setRange(0, BAR_STEPS if progress.total else 0)
            self._bar.setValue(round(BAR_STEPS * progress.done / (progress.total or 1)))


class Banners(QWidget):
    """Without `for_video`, it shows only progress and problems."""

    def __init__(self, controller: Controller, for_video: bool = True) -> None:
        super().__init__()
        self._controller, self._for_video, state = controller, for_video, controller.state
        self.problem, self.notice, self.needed = (label(wrap=True) for _ in range(3))
        self.work = ProgressStrip(controller.tasks.cancel)
        self.exporting = ProgressStrip(controller.exporter.tasks.cancel)
        self.download = button("Download", controller.models.install, "primary")
        self.resume = button("Resume indexing", controller.indexing.index, "primary")
        self.features = button(
            "Choose features…", partial(ask_for_features, self, controller), "primary"
        )
        dismiss = button("Dismiss", lambda: state.complain(""), "small")
        from_folder = button("Use a folder…", self._install_from_folder)
        paused = label("Indexing is stopped. Searches cover only the part that is done.")
        no_reader = label(
            "This model cannot read video. It needs this video's ready-made features."
        )
        self._strips = [row((self.problem, 1), dismiss, margin=6, style="problem"), self.work] + [
            row(*children, margin=6, style="banner")
            for children in (
                ((self.notice, 1),),
                ((self.needed, 1), from_folder, self.download),
                ((no_reader, 1), self.features),
                ((paused, 1), self.resume),
            )
        ]
        lay_out(self, *self._strips, self.exporting, spacing=4)
        self._expiry = QTimer(self, singleShot=True, interval=NOTICE_MILLISECONDS)
        self._expiry.timeout.connect(lambda: state.announce(""))
        state.watch(self._draw, Topic.STATUS)

    def _draw(self) -> None:
        state = self._controller.state
        work, export = state.progress.get("work"), state.progress.get("export")
        is_idle, missing = work is None and self._for_video, state.missing_weights
        shown = (
            bool(state.problem),
            work is not None,
            bool(state.notice) and self._for_video,
            is_idle and bool(missing),
            is_idle and bool(state.video) and any(map(state.needs_features, state.panes)),
            is_idle and any(map(state.needs_indexing, state.panes)),
            export is not None and self._for_video,
        )
        for strip, is_shown in zip([*self._strips, self.exporting], shown, strict=True):
            strip.setVisible(is_shown)
        self.setVisible(any(shown) and self.parent() is not None)
        if state.notice != self.notice.text():
            self._expiry.start()
        self.problem.setText(state.problem)
        self.notice.setText(state.notice)
        items = describe_downloads(missing, " and ")
        self.needed.setText(f"Searching needs a download: {items}. After that it works offline.")
        self.work.draw(work)
        self.exporting.draw(export)

    def _install_from_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "The folder that holds the weights"):
            self._controller.models.install(source=Path(folder))
