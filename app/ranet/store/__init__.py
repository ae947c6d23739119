"""The index on disk: a catalogue of videos, and their features. See docs/storage.md."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from sqlite3 import DatabaseError

from ranet_core import RanetError


@contextmanager
def explained(location: Path) -> Iterator[None]:
    """Turn a full disk, a missing permission or a damaged database into a message."""
    try:
        yield
    except (OSError, DatabaseError) as error:
        cause = getattr(error, "strerror", None) or error
        raise RanetError(f"Cannot use {location}: {cause}.") from error
