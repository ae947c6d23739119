"""Choosing how to run the vision tower on this machine, and running it."""

import hashlib
import logging
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from threadpoolctl import threadpool_limits
from torch import Tensor

from feature_extractors.siglip import int8
from feature_extractors.siglip.towers import PICTURE_PIXELS, VisionTower
from feature_extractors.video import SampleGrid, VideoReader, sample_frames
from ranet_core.files import replacing
from ranet_resources import SAMPLE_VIDEO

MIN_COSINE = 0.97
"""The mean cosine to float32 that a reduced precision must keep."""
PREPARATION_VERSION = 2

log = logging.getLogger(__name__)


class VisionRuntime:
    """The tower in float16 on CUDA, or else in the fastest accurate precision for this CPU."""

    def __init__(self, tensors: Path, cache_folder: Path) -> None:
        if torch.cuda.is_available():
            self.precision, self.workers, self.batch_pictures = "float16", 1, 64
            self.tower = VisionTower(tensors).to("cuda", torch.float16)
        else:
            # A picture for each core keeps its data in that core's cache, and no core ever spins
            # waiting for another that the decoder has taken.
            self.workers, self.batch_pictures = torch.get_num_threads(), 1
            self.precision, statistics = _prepared(tensors, cache_folder)
            self.tower = build_tower(tensors, self.precision, statistics)

    @contextmanager
    def pool(self) -> Iterator[ThreadPoolExecutor]:
        """Start the threads on which to call `tower`. Work still queued at the end is dropped."""
        pool = ThreadPoolExecutor(self.workers, "siglip", initializer=_use_one_core)
        try:
            yield pool
        finally:
            pool.shutdown(cancel_futures=True)


def build_tower(tensors: Path, precision: str, statistics: dict[str, Tensor]) -> VisionTower:
    """Build the CPU tower in "float32", "bfloat16" or "int8". Only the last needs statistics."""
    tower = VisionTower(tensors)
    if precision == "int8":
        int8.quantise(tower, statistics)
    elif precision == "bfloat16":
        tower.to(torch.bfloat16)
    return tower


def _use_one_core() -> None:
    """Limit this thread alone: `torch.set_num_threads` would reach later threads too."""
    torch.get_num_threads()  # PyTorch sets a thread's limit on first use, so let it go first.
    threadpool_limits(1, user_api="openmp")


def _prepared(tensors: Path, cache_folder: Path) -> tuple[str, dict[str, Tensor]]:
    """Return the precision and the int8 statistics, measuring them once for each machine."""
    machine = f"{PREPARATION_VERSION} {torch.__version__} {sorted(_capabilities().items())}"
    path = cache_folder / f"siglip2-{hashlib.sha256(machine.encode()).hexdigest()[:12]}.safetensors"
    with suppress(OSError, SafetensorError), safe_open(path, "pt") as file:
        return file.metadata()["precision"], {k: file.get_tensor(k) for k in file.offset_keys()}
    pictures = _sample_pictures()
    statistics = int8.calibrate(VisionTower(tensors), pictures[[0, 1, 2, 4, 6, 7]])
    with ThreadPoolExecutor(1, initializer=_use_one_core) as pool:
        precision = pool.submit(_fastest, tensors, statistics, pictures[[3, 5, 8]]).result()
    with replacing(path) as temporary:
        save_file(statistics, temporary, {"precision": precision})
    return precision, statistics


def _capabilities() -> dict[str, object]:
    return dict(torch.cpu.get_capabilities())


def _sample_pictures() -> Tensor:
    grid, size = SampleGrid(4.25, 2.5), (PICTURE_PIXELS, PICTURE_PIXELS)
    with VideoReader(SAMPLE_VIDEO) as video:
        frames = sample_frames(video.frames(only=grid), grid)
        return torch.from_numpy(np.stack([frame.rgb(size) for _, frame in frames]))


def _fastest(tensors: Path, statistics: dict[str, Tensor], pictures: Tensor) -> str:
    reference, seconds = _timed(VisionTower(tensors), pictures)
    timings = {"float32": seconds}
    has_bfloat16 = any(has for name, has in _capabilities().items() if "bf16" in name)
    for precision in ["int8", "bfloat16"] if has_bfloat16 else ["int8"]:
        try:
            vectors, seconds = _timed(build_tower(tensors, precision, statistics), pictures)
        except (RuntimeError, AttributeError) as error:  # Not every PyTorch build has oneDNN.
            log.info("%s is not available: %s", precision, error)
            continue
        cosine = float((vectors * reference).sum(dim=1).mean())
        log.info("%s: %.0f ms a picture, cosine %.4f", precision, seconds * 1000, cosine)
        if cosine >= MIN_COSINE:
            timings[precision] = seconds
    return min(timings, key=timings.__getitem__)


def _timed(tower: VisionTower, pictures: Tensor) -> tuple[Tensor, float]:
    """Return the pictures' vectors, and the shortest time that one took."""
    vectors, seconds = [], []
    for picture in pictures.split(1):
        began = time.perf_counter()
        vectors.append(tower(picture))
        seconds.append(time.perf_counter() - began)
    return torch.cat(vectors), min(seconds)
