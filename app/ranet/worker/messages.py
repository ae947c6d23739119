"""The messages between the window and the worker that it started, and their framing."""

import pickle
from dataclasses import dataclass
from typing import Any

from ranet.worker.jobs import Job
from ranet_core.progress import Progress

HEADER_BYTES = 8


@dataclass(frozen=True, slots=True)
class Start:
    ticket: int
    job: Job[Any]
    model: str


@dataclass(frozen=True, slots=True)
class Cancel:
    ticket: int


@dataclass(frozen=True, slots=True)
class Advanced:
    ticket: int
    progress: Progress


@dataclass(frozen=True, slots=True)
class Done:
    ticket: int
    value: Any


@dataclass(frozen=True, slots=True)
class Failed:
    ticket: int
    message: str


Message = Start | Cancel | Advanced | Done | Failed


def pack(message: Message) -> bytes:
    body = pickle.dumps(message)
    return len(body).to_bytes(HEADER_BYTES) + body


def unpack(received: bytearray) -> list[Message]:
    """Take the whole messages off the front of `received`."""
    messages = []
    while len(received) >= (end := HEADER_BYTES + int.from_bytes(received[:HEADER_BYTES])):
        messages.append(pickle.loads(received[HEADER_BYTES:end]))
        del received[:end]
    return messages
