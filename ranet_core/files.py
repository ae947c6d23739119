"""Reading users' text files, and writing files so that a crash never leaves half of one."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ranet_core.errors import RanetError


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


def read_text(path: Path) -> str:
    """Read UTF-8, with or without a byte-order mark."""
    not_text = f"Cannot read {path}: it is not UTF-8 text. Save it as UTF-8."
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise RanetError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise RanetError(not_text) from error
    if "\0" in text:
        raise RanetError(not_text)
    return text
