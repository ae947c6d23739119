"""Reading users' text files, and writing files safely: whole, and one process at a time."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import webencodings
from filelock import BaseFileLock, Timeout

from ranet_core.errors import RanetError
from ranet_core.progress import OnProgress, Progress

MAX_TEXT_BYTES = 200_000_000


@contextmanager
def replacing(path: Path, durable: bool = True) -> Iterator[Path]:
    """Yield a temporary path, which takes the place of `path` if the block succeeds.

    Unless `durable`, it does not wait for the disk, so a power cut may lose the file.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{uuid.uuid4().hex[:12]}.partial")
    try:
        yield temporary
        if durable:
            with temporary.open("rb+") as file:
                os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


@contextmanager
def holding(lock: BaseFileLock, waiting: Progress, on_progress: OnProgress) -> Iterator[None]:
    """Take a lock, waiting for another process in a way that can be cancelled."""
    Path(lock.lock_file).parent.mkdir(parents=True, exist_ok=True)
    while not lock.is_locked:
        try:
            lock.acquire(timeout=0.2)
        except Timeout:
            on_progress(waiting)
    try:
        yield
    finally:
        lock.release()


def read_text(path: Path) -> str:
    """Read UTF-8, or the encoding that a byte-order mark names. Every line then ends in LF."""
    not_text = f"Cannot read {path}: it is not UTF-8 text. Save it as UTF-8."
    try:
        with path.open("rb") as file:
            # A pipe or a device has no size to ask for.
            data = file.read(MAX_TEXT_BYTES + 1) if path.stat().st_size <= MAX_TEXT_BYTES else None
        if data is None or len(data) > MAX_TEXT_BYTES:
            raise RanetError(
                f"Cannot read {path}: it is over {MAX_TEXT_BYTES // 10**6} MB. Split it."
            )
        text, _ = webencodings.decode(data, "utf-8", errors="strict")
    except OSError as error:
        raise RanetError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise RanetError(not_text) from error
    if "\0" in text:
        raise RanetError(not_text)
    return str(text).replace("\r\n", "\n").replace("\r", "\n")
