"""The child processes in which videos are read for indexing, so that a crash takes one file only.

A child runs a function and sends back what it gives. It writes nothing to the library. One that has
finished waits for the next call with its weights loaded, and ends when its parent does.
"""

import gc
import logging
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from typing import Any, BinaryIO, TypeVar

from ranet_core import RanetError
from ranet_core.errors import SetupError

T = TypeVar("T")

log = logging.getLogger(__name__)


class DecoderError(Exception):
    """The child crashed, or raised something unforeseen. The text is the cause alone."""


def stream(function: Callable[..., Generator[T]], *arguments: object) -> Generator[T]:
    """Run a generator in a child. The function, its arguments and its items must pickle."""
    child, is_reusable = _idle_child() or _Child(), False
    try:
        kind, value = child.ask((function, arguments))
        while kind == "item":
            try:
                yield value
            except GeneratorExit:
                with suppress(DecoderError):
                    is_reusable = child.ask("stop")[0] == "end"
                raise
            kind, value = child.ask("next")
        is_reusable = kind != "bug"
        if kind == "error":
            raise value
        if kind == "bug":
            log.info("The decoder raised: %s", value[1])
            raise DecoderError(value[0])
    finally:
        if is_reusable:
            _idle.append(child)
        else:
            child.stop()


def call(function: Callable[..., T], *arguments: object) -> T:
    """Run a function in a child."""
    (value,) = stream(_once, function, *arguments)
    return value


def stop_idle_children() -> None:
    while child := _idle_child():
        child.stop()


class _Child:
    def __init__(self) -> None:
        code = f"import {__name__} as decoder; decoder.serve()"
        paths = os.pathsep.join(map(os.path.abspath, sys.path))
        try:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-c", code],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=None if sys.stderr else subprocess.DEVNULL,
                env={**os.environ, "PYTHONPATH": paths},
            )
            self.ask("start")
        except (OSError, DecoderError) as error:
            raise SetupError(f"Cannot start a process to read videos in: {error}.") from error

    def ask(self, message: object) -> tuple[str, Any]:
        assert self.process.stdin and self.process.stdout
        request = pickle.dumps(message)
        try:
            self.process.stdin.write(request)
            self.process.stdin.flush()
            return pickle.load(self.process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(5)
            self.stop()
            raise DecoderError(_why(self.process.returncode)) from error

    def stop(self) -> None:
        self.process.kill()
        with suppress(OSError), self.process:
            pass


_idle: list[_Child] = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)


def _idle_child() -> _Child | None:
    with suppress(IndexError):
        while (child := _idle.pop()).process.poll() is not None:
            child.stop()
        return child
    return None


def _why(status: int) -> str:
    if status == -9:
        return "the decoder was killed, perhaps for lack of memory"
    return (
        f"the decoder crashed ({signal.strsignal(-status) if status < 0 else f'status {status}'})"
    )


def _once(function: Callable[..., T], *arguments: object) -> Generator[T]:
    yield function(*arguments)


def take_pipes() -> tuple[BinaryIO, BinaryIO]:
    """In a child: return the pipes from and to the parent, and keep every library off them."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C in a terminal is for the parent.
    return requests, replies


def serve() -> None:
    """The child's main loop."""
    requests, replies = take_pipes()
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # A shutdown must not look like a bad file.
    if hasattr(os, "nice"):
        os.nice(5)  # A query comes before indexing.
    gc.set_threshold(50_000)  # Collecting while PyTorch is imported only costs time.
    inbox = queue.SimpleQueue[Any]()

    def listen() -> None:
        try:
            while True:
                inbox.put(pickle.load(requests))
        except EOFError:  # The parent has gone, so even a busy child stops.
            os._exit(0)
        except Exception:
            traceback.print_exc()
            os._exit(1)

    threading.Thread(target=listen, daemon=True).start()
    with suppress(BrokenPipeError):
        while True:
            message = inbox.get()
            for reply in [("end", None)] if message == "start" else _replies(message, inbox):
                replies.write(pickle.dumps(reply))
                replies.flush()
    os._exit(0)


def _replies(
    job: tuple[Callable[..., Generator[object]], tuple[object, ...]], inbox: queue.SimpleQueue[Any]
) -> Iterator[object]:
    function, arguments = job
    try:
        with closing(function(*arguments)) as items:
            for item in items:
                yield "item", item
                if inbox.get() == "stop":
                    break
    except RanetError as error:
        yield "error", error
    except Exception as error:
        yield "bug", (describe(error), traceback.format_exc())
    else:
        yield "end", None


def describe(error: Exception) -> str:
    """Give the cause of an error that has no message for users."""
    if isinstance(error, DecoderError):
        return str(error)
    return ": ".join(filter(None, [type(error).__name__, str(error).partition("\n")[0]])).rstrip(
        "."
    )
