"""Finding, once for each machine, the fastest precision in which a tower is still accurate."""

import hashlib
import logging
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from threadpoolctl import threadpool_limits
from torch import Tensor

from feature_extractors.siglip import int8
from feature_extractors.siglip.towers import TextTower, VisionTower
from ranet_core.files import replacing

PREPARATION_VERSION = 4

Tower = TypeVar("Tower", VisionTower, TextTower)
Statistics = dict[str, Tensor]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class PrecisionTest(Generic[Tower]):
    name: str
    load: Callable[[], Tower]
    samples: Callable[[], tuple[Tensor, Tensor]]
    """Inputs to calibrate on, and others to judge by."""
    min_cosine: float
    """The mean cosine to float32 that a reduced precision must keep."""

    def best_tower(self, cache_folder: Path) -> tuple[str, Tower]:
        """Return "float32", "bfloat16" or "int8", and the tower in it."""
        precision, statistics = self._prepared(cache_folder)
        return precision, self._built(precision, statistics)

    def _built(self, precision: str, statistics: Statistics) -> Tower:
        tower = self.load()
        if precision == "int8":
            int8.quantise(tower, statistics)
        elif precision == "bfloat16":
            tower.to(torch.bfloat16)
        return tower

    def _prepared(self, cache_folder: Path) -> tuple[str, Statistics]:
        machine = f"{PREPARATION_VERSION} {torch.__version__} {sorted(_capabilities().items())}"
        key = hashlib.sha256(machine.encode()).hexdigest()[:12]
        path = cache_folder / f"{self.name}-{key}.safetensors"
        with suppress(OSError, SafetensorError), safe_open(path, "pt") as file:
            return file.metadata()["precision"], {k: file.get_tensor(k) for k in file.offset_keys()}
        calibrating, judging = self.samples()
        statistics = int8.calibrate(self.load(), calibrating)
        with ThreadPoolExecutor(1, initializer=use_one_core) as pool:
            precision = pool.submit(self._fastest, statistics, judging).result()
        with suppress(OSError), replacing(path) as temporary:  # A full disk must not stop a search.
            temporary.write_bytes(save(statistics, {"precision": precision}))
        return precision, statistics

    def _fastest(self, statistics: Statistics, inputs: Tensor) -> str:
        reference, seconds = _timed(self.load(), inputs)
        timings = {"float32": seconds}
        has_bfloat16 = any(has for name, has in _capabilities().items() if "bf16" in name)
        for precision in ["int8", "bfloat16"] if has_bfloat16 else ["int8"]:
            try:
                vectors, seconds = _timed(self._built(precision, statistics), inputs)
            except (RuntimeError, AttributeError) as error:  # Not every PyTorch build has oneDNN.
                log.info("%s is not available: %s", precision, error)
                continue
            cosine = float((vectors * reference).sum(dim=1).mean())
            log.info("%s, %s: %.0f ms, cosine %.4f", self.name, precision, seconds * 1000, cosine)
            if cosine >= self.min_cosine:
                timings[precision] = seconds
        return min(timings, key=timings.__getitem__)


def use_one_core() -> None:
    """Limit this thread alone: `torch.set_num_threads` would reach later threads too."""
    torch.get_num_threads()  # PyTorch sets a thread's limit on first use, so let it go first.
    threadpool_limits(1, user_api="openmp")


def _capabilities() -> dict[str, object]:
    return dict(torch.cpu.get_capabilities())


def _timed(tower: VisionTower | TextTower, inputs: Tensor) -> tuple[Tensor, float]:
    """Return the inputs' vectors, and the shortest time that one took."""
    vectors, seconds = [], []
    for one in inputs.split(1):
        began = time.perf_counter()
        vectors.append(tower(one))
        seconds.append(time.perf_counter() - began)
    return torch.cat(vectors), min(seconds)
