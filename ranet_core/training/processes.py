"""The processes that `torchrun` started together, or else this one alone."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import TypeVar

import torch
from torch import distributed

from ranet_core.devices import choose_device

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Processes:
    rank: int
    size: int
    device: torch.device

    @property
    def leads(self) -> bool:
        """Only the leader writes files and reports."""
        return self.rank == 0

    def gather(self, own: list[T]) -> list[T]:
        """Wait for every process, and return all their lists joined in order."""
        if self.size == 1:
            return own
        lists: list[list[T]] = [[] for _ in range(self.size)]
        distributed.all_gather_object(lists, own)
        return [item for items in lists for item in items]


@contextmanager
def join_processes(device_name: str | None) -> Iterator[Processes]:
    device, size = choose_device(device_name), int(os.environ.get("WORLD_SIZE", 1))
    if size == 1:
        yield Processes(0, 1, device)
        return
    if device.type == "cuda":
        torch.cuda.set_device(device)
    backend = "nccl" if device.type == "cuda" else "gloo"
    # One process may still be extracting features long after the others have finished.
    distributed.init_process_group(backend, timeout=timedelta(days=1))
    try:
        yield Processes(distributed.get_rank(), size, device)
    finally:
        distributed.destroy_process_group()
