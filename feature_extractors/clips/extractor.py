"""Feeding a video's frames through a clip network."""

import math
from collections.abc import Generator, Iterator, Mapping
from contextlib import closing
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import torch
from torch import Tensor

from feature_extractors.clips.cpu_convolution import speed_up
from feature_extractors.clips.layers import ClipNetwork
from feature_extractors.clips.recipes import Recipe
from feature_extractors.prefetch import prefetched
from feature_extractors.video import Picture, SampleGrid, VideoReader, sample_frames
from ranet_core import Snippets
from ranet_core.checkpoints import load_strictly, read_state_dict
from ranet_core.devices import choose_device

MAX_OWN_RATE = 32


class ClipExtractor:
    """The last frame is repeated to fill the last step, or the first clip of a very short video."""

    def __init__(self, recipe: Recipe, network: ClipNetwork) -> None:
        self._recipe, self._device = recipe, choose_device()
        network.prepare()
        for weight in network.parameters():
            if weight.ndim in {4, 5}:
                weight.data = weight.movedim(1, -1).contiguous().movedim(-1, 1)
        if self._device.type == "cpu":
            speed_up(network)
        self._network = network.to(self._device)

    def extract(self, video: VideoReader, start_seconds: float = 0) -> Generator[Snippets]:
        recipe, own_rate = self._recipe, float(video.info.frame_rate)
        rate = recipe.frames_per_second or own_rate / math.ceil(own_rate / MAX_OWN_RATE)
        step_seconds = recipe.step_frames / rate
        wanted = round(start_seconds / step_seconds)
        step = max(0, wanted - recipe.context_steps)
        # A quarter of a frame late, so that timestamps rounded to a millisecond do not matter.
        grid = SampleGrid(1 / rate, 0.25 / max(rate, own_rate))
        with closing(prefetched(self._pieces(video, grid, step * recipe.step_frames), 2)) as pieces:
            stream = self._network.stream(
                (piece.to(self._device) for piece in pieces), recipe.layer
            )
            vectors: Tensor | None = next(stream)
            while vectors is not None:
                following = next(stream, None)
                steps = np.arange(step, step := step + len(vectors))
                if step > wanted:
                    end_seconds = video.end_seconds if following is None else step * step_seconds
                    middles = (steps * recipe.step_frames + recipe.span_frames / 2) / rate
                    times = np.minimum(middles, video.end_seconds)[steps >= wanted]
                    rows = vectors.cpu().numpy()[steps >= wanted]
                    yield Snippets(start_seconds, end_seconds, times, rows, np.zeros(0))
                    start_seconds = end_seconds
                vectors = following

    def _pieces(self, video: VideoReader, grid: SampleGrid, first_index: int) -> Iterator[Tensor]:
        recipe = self._recipe
        frames = video.frames(grid.time(first_index) if first_index else 0, only=grid)
        piece: list[Picture] = []
        count = 0
        for _, frame in sample_frames(frames, grid, first_index):
            if len(piece) == recipe.piece_steps * recipe.step_frames:
                yield torch.from_numpy(np.stack(piece))
                piece = []
            piece.append(recipe.prepare(frame))
            count += 1
        short = max(recipe.span_frames - count, -count % recipe.step_frames)
        yield torch.from_numpy(np.stack(piece + piece[-1:] * short))


def load_network(network: str, options: Mapping[str, int], path: Path) -> ClipNetwork:
    """Load a published weight file, unchanged and strictly, into a class named "module:Class"."""
    state = read_state_dict(path)
    build = resolve_name(network)
    with torch.device("meta"):
        built: ClipNetwork = build(**options)
    for key in built.state_dict():
        if key.endswith("num_batches_tracked"):  # The I3D files are older than this counter.
            state.setdefault(key, torch.tensor(0))
    load_strictly(built, state, f"Cannot use {path} as {build.__name__}", assign=True)
    return built.eval().requires_grad_(False)
