"""The strips at the foot of the window: what is needed, what is running, and what went wrong."""

import time
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QProgressBar, QWidget

from feature_extractors.weights import format_size
from ranet.gui.controller import Controller
from ranet.gui.state import Topic
from ranet.gui.views.widgets import button, label, lay_out, row, shrinking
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


class Banners(QWidget):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self._time_left = TimeLeft()
        self.problem, self.needed = label(wrap=True), label(wrap=True)
        self.task, self.estimate = shrinking(label()), label(style="faint")
        self._bar = QProgressBar(textVisible=False)
        self.download = button("Download", controller.install, "primary")
        self.cancel = button("Cancel", controller.cancel)
        self.resume = button("Resume indexing", controller.index, "primary")
        dismiss = button("Dismiss", lambda: controller.complain(""))
        from_folder = button("Use a folder…", self._install_from_folder)
        paused = label("Indexing is stopped. Searches cover only the part that is done.")
        self._problem_row = row((self.problem, 1), dismiss, margin=8, style="problem")
        self._needed_row, self._progress_row, self._paused_row = rows = [
            row(*children, margin=8, style="banner")
            for children in (
                ((self.needed, 1), from_folder, self.download),
                ((self.task, 2), (self._bar, 3), self.estimate, self.cancel),
                ((paused, 1), self.resume),
            )
        ]
        self._rows = [self._problem_row, *rows]
        lay_out(self, *self._rows)
        controller.state.watch(self._draw, Topic.STATUS)

    def _draw(self) -> None:
        state = self._controller.state
        progress, missing = state.progress, state.missing_weights
        is_idle = progress is None
        self._problem_row.setVisible(bool(state.problem))
        self._needed_row.setVisible(is_idle and bool(missing))
        self._progress_row.setVisible(not is_idle)
        self._paused_row.setVisible(
            is_idle and bool(state.video) and not (state.indexed or missing)
        )
        self.setVisible(not all(each.isHidden() for each in self._rows))
        self.problem.setText(state.problem)
        items = ", ".join(
            f"{w.title} ({format_size(w.size_bytes)}, {w.licence}, from {w.host})" for w in missing
        )
        self.needed.setText(f"Searching needs one download: {items}. After that it works offline.")
        self.estimate.setText(self._time_left.describe(progress or Progress(""), time.monotonic()))
        if progress:
            self.task.setText(progress.task)
            self._bar.setRange(0, BAR_STEPS if progress.total else 0)
            self._bar.setValue(round(BAR_STEPS * progress.done / (progress.total or 1)))

    def _install_from_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "The folder that holds the weights"):
            self._controller.install(Path(folder))
