"""A short queue from a decoding thread to the window's thread."""

import queue
from collections.abc import Iterable
from typing import Generic, TypeVar

T = TypeVar("T")


class Feed(Generic[T]):
    """The thread waits when it is ahead. The window never waits."""

    def __init__(self, capacity: int) -> None:
        self._queue: queue.Queue[T] = queue.Queue(capacity)
        self._filled = self._stopped = False
        self._next: T | None = None

    def fill(self, items: Iterable[T]) -> None:
        """Run on the decoding thread, until the items end or `stop` is called."""
        try:
            for item in items:
                if self._stopped:
                    return
                self._queue.put(item)
        finally:
            self._filled = True

    def peek(self) -> T | None:
        if self._next is None and not self._queue.empty():
            self._next = self._queue.get()
        return self._next

    def pop(self) -> None:
        self._next = None

    @property
    def exhausted(self) -> bool:
        return self._filled and self.peek() is None

    def stop(self) -> None:
        self._stopped = True
        while self.peek() is not None:  # Frees the thread if it is waiting for room.
            self.pop()
