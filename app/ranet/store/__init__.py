"""The index on disk: a catalogue of videos, their features and their words. See docs/storage.md."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from sqlite3 import DatabaseError

from ranet_core.errors import SetupError


@contextmanager
def disk_errors(location: Path) -> Iterator[None]:
    """Turn a full disk, a missing permission or a damaged database into a message."""
    try:
        yield
    except (OSError, DatabaseError) as error:
        cause = getattr(error, "strerror", None) or error
        raise SetupError(f"Cannot use {location}: {cause}.") from error
