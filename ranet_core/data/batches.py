"""From features and word vectors to the tensors that the network takes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence
from torch.utils.data import Dataset

from ranet_core.config import RaNetConfig
from ranet_core.data.records import Annotation
from ranet_core.ranking import temporal_iou


@dataclass(frozen=True, slots=True)
class VideoFeatures:
    read: Callable[[], NDArray[np.floating]]
    """Gives (snippet, feature). Called for each use, since a dataset may not fit in memory."""
    duration_seconds: float


@dataclass(frozen=True, slots=True)
class LabelledQuery:
    annotation: Annotation
    video: VideoFeatures


def resample(rows: NDArray[np.floating], count: int) -> Tensor:
    """Scale each row to unit length, then average the rows into `count` equal bins.

    The bounds stop at the last row but one, as in the release that the published weights come from.
    """
    units = F.normalize(torch.tensor(rows, dtype=torch.float32), dim=1)
    bounds = np.minimum(np.round(np.arange(count + 1) * len(rows) / count), len(rows) - 1)
    firsts = torch.from_numpy(bounds[:-1]).long()
    sizes = torch.from_numpy(np.diff(bounds)).long().clamp(min=1)
    offsets = sizes.cumsum(0) - sizes
    members = (firsts - offsets).repeat_interleave(sizes) + torch.arange(int(sizes.sum()))
    return F.embedding_bag(members, units, offsets, mode="mean")


class QueryDataset(Dataset[list[Tensor]]):
    """Each item is a video's snippets, a sentence's word vectors, and the map of true IoUs."""

    def __init__(
        self,
        examples: Sequence[LabelledQuery],
        word_vectors: Callable[[str], NDArray[np.float32]],
        config: RaNetConfig,
    ) -> None:
        self.examples, self._word_vectors, self._config = examples, word_vectors, config

    def __len__(self) -> int:
        return len(self.examples)

    def __getitem__(self, index: int) -> list[Tensor]:
        query, video = self.examples[index].annotation, self.examples[index].video
        clips = self._config.clips
        return [
            resample(video.read(), self._config.snippets),
            torch.from_numpy(self._word_vectors(query.sentence)),
            iou_map(np.multiply(query.windows, clips / video.duration_seconds), clips),
        ]


def collate(items: list[list[Tensor]]) -> list[Tensor]:
    """Return snippets, words, the word mask and IoUs, each with a batch axis in front."""
    snippets, words, ious = (list(part) for part in zip(*items, strict=True))
    mask = pad_sequence([torch.ones(len(each), dtype=torch.bool) for each in words], True)
    return [torch.stack(snippets), pad_sequence(words, True), mask, torch.stack(ious)]


def iou_map(true_spans: ArrayLike, clips: int) -> Tensor:
    """Return (start_clip, end_clip): each cell's IoU with the true span that it overlaps best.

    true_spans: (span, 2), measured in clips. With no span, the map is all zeros.
    """
    index = np.arange(clips)
    cells = np.stack(np.meshgrid(index, index + 1, indexing="ij"), axis=-1)
    ious = temporal_iou(cells, np.reshape(true_spans, (-1, 1, 1, 2)))
    return torch.from_numpy(ious.max(axis=0, initial=0)).float()
