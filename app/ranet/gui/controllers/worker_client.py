"""The window's end of the worker process."""

import logging
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from typing import Any, TypeVar

from PySide6.QtCore import QObject, QProcess, QProcessEnvironment, QTimer, Signal

from ranet.worker.jobs import Job
from ranet.worker.messages import Advanced, Cancel, Done, Failed, Start, pack, unpack
from ranet_core.progress import OnProgress, ignore_progress

T = TypeVar("T")

RETRIES = 2
EXIT_MILLISECONDS = 2000

log = logging.getLogger(__name__)


@dataclass(slots=True)
class _Pending:
    start: Start
    on_done: Callable[[Any], None]
    on_error: Callable[[str], None]
    on_progress: OnProgress
    crashes: int = 0


class WorkerClient(QObject):
    """Starts the worker, and after a crash starts it again with the jobs that it had."""

    restarted = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._tickets = count(1)
        self._pending: dict[int, _Pending] = {}
        self._lost: dict[int, _Pending] = {}
        self._restart_timer = QTimer(self, singleShot=True, interval=0)
        self._restart_timer.timeout.connect(self._restart)
        self._received = bytearray()
        self._closed = False
        environment = QProcessEnvironment.systemEnvironment()
        environment.insert("PYTHONPATH", os.pathsep.join(filter(None, sys.path)))
        self.process = QProcess(self)
        self.process.setProcessEnvironment(environment)
        self.process.readyReadStandardOutput.connect(self._read)
        self.process.readyReadStandardError.connect(self._log_output)
        self.process.stateChanged.connect(self._notice_exit)

    def submit(
        self,
        job: Job[T],
        model: str,
        on_done: Callable[[T], None],
        on_error: Callable[[str], None],
        on_progress: OnProgress = ignore_progress,
    ) -> int:
        """Start a job and return its ticket. The callbacks run on the window's thread."""
        if self._closed:
            return 0
        start = Start(next(self._tickets), job, model)
        self._pending[start.ticket] = _Pending(start, on_done, on_error, on_progress)
        self._launch()
        self.process.write(pack(start))
        return start.ticket

    def cancel(self, ticket: int | None) -> None:
        """Stop a job. None of its callbacks runs after this."""
        if ticket in self._lost:
            del self._lost[ticket]
        elif ticket in self._pending:
            del self._pending[ticket]
            self.process.write(pack(Cancel(ticket)))

    def close(self) -> None:
        self._closed = True
        self._pending.clear()
        self.process.closeWriteChannel()
        if not self.process.waitForFinished(EXIT_MILLISECONDS):
            self.process.kill()
            self.process.waitForFinished()

    def _launch(self) -> None:
        if self.process.state() == QProcess.ProcessState.NotRunning and not self._closed:
            self._received.clear()
            self.process.start(sys.executable, ["-P", "-m", "ranet.worker"])

    def _read(self) -> None:
        self._received += self.process.readAllStandardOutput().data()
        for message in unpack(self._received):
            if message.ticket not in self._pending:
                continue
            if isinstance(message, Advanced):
                self._pending[message.ticket].on_progress(message.progress)
            elif isinstance(message, Done):
                self._pending.pop(message.ticket).on_done(message.value)
            elif isinstance(message, Failed):
                self._pending.pop(message.ticket).on_error(message.message)

    def _log_output(self) -> None:
        output = bytes(self.process.readAllStandardError().data())
        log.warning("The worker printed: %s", output.decode(errors="replace").rstrip())

    def _notice_exit(self, state: QProcess.ProcessState) -> None:
        if state == QProcess.ProcessState.NotRunning and not self._closed:
            lost, self._pending = self._pending, {}
            self._lost |= lost
            self._restart_timer.start()

    def _restart(self) -> None:
        lost, self._lost = self._lost, {}
        log.warning("The worker stopped, with %d jobs under way", len(lost))
        self.restarted.emit()
        for ticket, pending in lost.items():
            pending.crashes += 1
            if pending.crashes > RETRIES:
                pending.on_error("The search engine keeps stopping on this. Its log may say why.")
            else:
                self._pending[ticket] = pending
                self._launch()
                self.process.write(pack(pending.start))
