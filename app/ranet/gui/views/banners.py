"""The strips at the foot of the window: what is needed, what is running, and what went wrong."""

import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QProgressBar, QWidget

from feature_extractors.weights import format_size
from ranet.gui.controller import Controller
from ranet.gui.state import Topic
from ranet.gui.views.widgets import button, label, lay_out, row, shrinking
from ranet.inventory import WeightsInfo
from ranet.timecode import format_time
from ranet_core.progress import Progress

BAR_STEPS = 1000


class TimeLeft:
    """Estimates from the pace since the task's first report."""

    def __init__(self) -> None:
        self._first = Progress("")
        self._began_at = 0.0

    def describe(self, progress: Progress, now: float) -> str:
        if progress.task != self._first.task or progress.done < self._first.done:
            self._first, self._began_at = progress, now
        gained = progress.done - self._first.done
        if gained <= 0 or not progress.total:
            return ""
        seconds = (progress.total - progress.done) * (now - self._began_at) / gained
        return f"{progress.done / progress.total:.0%}, {format_time(seconds, 0)} left"


def describe_downloads(missing: Sequence[WeightsInfo], separator: str) -> str:
    return separator.join(
        f"{w.title} ({format_size(w.size_bytes)}, {w.licence}, from {w.host})" for w in missing
    )


def ask_for_features(parent: QWidget, controller: Controller) -> None:
    kinds = "Features (*.npy *.hdf5 *.h5);;All files (*)"
    if file := QFileDialog.getOpenFileName(parent, "This video's features", "", kinds)[0]:
        controller.use_features(Path(file))


class Banners(QWidget):
    """Without `for_video`, it shows only progress and problems."""

    def __init__(self, controller: Controller, for_video: bool = True) -> None:
        super().__init__()
        self._controller, self._for_video = controller, for_video
        self._time_left = TimeLeft()
        self.problem, self.needed = label(wrap=True), label(wrap=True)
        self.task, self.estimate = shrinking(label()), label(style="faint")
        self._bar = QProgressBar(textVisible=False)
        self.download = button("Download", controller.models.install, "primary")
        self.cancel = button("Cancel", controller.tasks.cancel)
        self.resume = button("Resume indexing", controller.index, "primary")
        self.features = button(
            "Choose features…", partial(ask_for_features, self, controller), "primary"
        )
        dismiss = button("Dismiss", lambda: controller.complain(""))
        from_folder = button("Use a folder…", self._install_from_folder)
        paused = label("Indexing is stopped. Searches cover only the part that is done.")
        no_reader = label(
            "This model cannot read video. It needs this video's ready-made features."
        )
        self._rows = [row((self.problem, 1), dismiss, margin=8, style="problem")] + [
            row(*children, margin=8, style="banner")
            for children in (
                ((self.task, 2), (self._bar, 3), self.estimate, self.cancel),
                ((self.needed, 1), from_folder, self.download),
                ((no_reader, 1), self.features),
                ((paused, 1), self.resume),
            )
        ]
        lay_out(self, *self._rows)
        controller.state.watch(self._draw, Topic.STATUS)

    def _draw(self) -> None:
        state = self._controller.state
        progress, missing = state.progress, state.missing_weights
        is_idle = progress is None and self._for_video
        shown = (
            bool(state.problem),
            progress is not None,
            is_idle and bool(missing),
            is_idle and state.needs_features and state.video is not None,
            is_idle and state.can_search and not state.indexed,
        )
        for strip, is_shown in zip(self._rows, shown, strict=True):
            strip.setVisible(is_shown)
        self.setVisible(any(shown) and self.parent() is not None)
        self.problem.setText(state.problem)
        items = describe_downloads(missing, " and ")
        self.needed.setText(f"Searching needs a download: {items}. After that it works offline.")
        self.estimate.setText(self._time_left.describe(progress or Progress(""), time.monotonic()))
        if progress:
            self.task.setText(progress.task)
            self._bar.setRange(0, BAR_STEPS if progress.total else 0)
            self._bar.setValue(round(BAR_STEPS * progress.done / (progress.total or 1)))

    def _install_from_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "The folder that holds the weights"):
            self._controller.models.install(source=Path(folder))
