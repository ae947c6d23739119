"""The worker's main loop: jobs arrive on standard input, and answers leave on standard output."""

import logging
import os
import signal
import sys
import threading
import time
from collections import defaultdict
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache
from typing import BinaryIO

from ranet.home import Home, start_logging
from ranet.index.decoder import take_pipes
from ranet.library import Library
from ranet.worker.messages import Advanced, Cancel, Done, Failed, Message, Start, pack, unpack
from ranet_core import RanetError
from ranet_core.progress import Progress

REPORT_EVERY_SECONDS = 0.1
LOADED_MODELS = 3

log = logging.getLogger("ranet.worker")


class Worker:
    def __init__(self, replies: BinaryIO) -> None:
        self._replies = replies
        self._lock = threading.Lock()
        self._lanes: dict[str, ThreadPoolExecutor] = defaultdict(lambda: ThreadPoolExecutor(1))
        self._wanted: set[int] = set()
        self._library = lru_cache(LOADED_MODELS)(lambda model: Library(model=model))

    def receive(self, message: Message) -> None:
        if isinstance(message, Start):
            self._wanted.add(message.ticket)
            self._lanes[message.job.lane].submit(self._run, message)
        elif isinstance(message, Cancel):
            self._wanted.discard(message.ticket)

    def stop(self) -> None:
        """Let an export clear its files away. The index is safe to leave at any point."""
        self._wanted.clear()
        self._lanes["export"].shutdown()

    def _run(self, start: Start) -> None:
        ticket = start.ticket
        last_task, last_time = "", 0.0

        def report(progress: Progress) -> None:
            nonlocal last_task, last_time
            if ticket not in self._wanted:
                raise CancelledError
            if progress.task != last_task or time.monotonic() > last_time + REPORT_EVERY_SECONDS:
                last_task, last_time = progress.task, time.monotonic()
                self._send(Advanced(ticket, progress))

        try:
            if ticket in self._wanted:
                job = start.job
                with self._lock:
                    library = Library() if job.changes_models else self._library(start.model)
                value = job.run(library, report)
                if job.changes_models:
                    self._library.cache_clear()
                self._send(Done(ticket, value))
        except CancelledError:
            pass
        except RanetError as error:
            self._send(Failed(ticket, str(error)))
        except Exception as error:
            log.exception("A job failed")
            details = f"The details are in {Home.locate().logs}."
            self._send(Failed(ticket, f"Something went wrong: {error!r}. {details}"))
        self._wanted.discard(ticket)

    def _send(self, message: Message) -> None:
        with self._lock:
            self._replies.write(pack(message))
            self._replies.flush()


def main() -> None:
    requests, replies = take_pipes()
    if hasattr(os, "nice"):
        os.nice(10)  # The window and the player come first.
    # PyTorch's threads would spin while they wait for one that the window or the decoder has
    # pushed off its core, which makes a query several times slower.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    start_logging(Home.locate(), "worker")
    worker, received = Worker(replies), bytearray()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with suppress(SystemExit):
        while block := os.read(requests.fileno(), 65536):
            received += block
            for message in unpack(received):
                worker.receive(message)
    worker.stop()  # The window has gone, or the system is shutting down.
    os._exit(0)


if __name__ == "__main__":
    main()
