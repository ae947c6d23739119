"""Short jobs on a thread, with their answers delivered on the window's thread."""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from ranet_core import RanetError

T = TypeVar("T")

log = logging.getLogger(__name__)


class Background(QObject):
    """One thread, which runs jobs in turn."""

    _answered = Signal(int, object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._pool = ThreadPoolExecutor(1)
        self._round = 0
        self._answered.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def run(
        self,
        work: Callable[[], T],
        on_done: Callable[[T], None] = lambda _: None,
        on_error: Callable[[str], None] = log.warning,
    ) -> None:
        def job(own_round: int) -> None:
            if own_round != self._round:
                return
            try:
                self._answered.emit(own_round, partial(on_done, work()))
            except RanetError as error:
                self._answered.emit(own_round, partial(on_error, str(error)))
            except Exception as error:
                log.exception("A background job failed")
                self._answered.emit(
                    own_round, partial(on_error, f"Something went wrong: {error!r}")
                )

        self._pool.submit(job, self._round)

    def forget(self) -> None:
        """Drop the jobs that are waiting, and the answer of the one that is running."""
        self._round += 1

    def close(self) -> None:
        self.forget()
        self._pool.shutdown()

    def _deliver(self, own_round: int, callback: Callable[[], None]) -> None:
        if own_round == self._round:
            callback()
