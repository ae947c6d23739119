"""One query over a corpus: similarity shortlists the windows, and the head scores them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import groupby

import numpy as np
import torch
from numpy.typing import NDArray

from ranet_core.head.corpus import Corpus
from ranet_core.head.network import EvidenceHead
from ranet_core.head.scoring import SHORTFALL_UNIT, Probe, score_windows
from ranet_core.ranking import best_spans
from ranet_core.records import ScoreMap
from ranet_core.windows import Scale, nearest_window, scales, snippet_edges

BATCH_WINDOWS = 4
EXTRA_WINDOWS, EXTRA_SHARE = (11, 123), 1 / 32
"""Beyond one for each moment, up to this share of the windows is scored, within these limits."""


class Search:
    """`probes` are a sentence, then its phrases if it has any. Videos go by their index."""

    def __init__(self, head: EvidenceHead, corpus: Corpus, probes: Sequence[Probe]) -> None:
        self._head, self._corpus, self._probes = head, corpus, probes
        similarities = [corpus.similarity(probe) for probe in probes]
        self._similarity = similarities[0]
        self.bests = [float(similarity.max()) for similarity in similarities]
        self.maps: dict[int, list[ScoreMap]] = defaultdict(list)
        self._scored: set[int] = set()
        self._edges = cache(lambda video: snippet_edges(corpus.snippets(video)))

    def similarity(self, video: int) -> NDArray[np.float32]:
        return self._similarity[slice(*self._corpus.firsts[video : video + 2])]

    def bounds(self, video: int) -> NDArray[np.float64]:
        """Return (window, 2): the start and end of each of a video's windows, in seconds."""
        edges = self._edges(video)
        firsts = (
            np.add.outer(scale.window_starts, [0, scale.window_clips]) * scale.clip_snippets
            for scale in scales(len(edges) - 1)
        )
        return edges[np.concatenate(list(firsts)).clip(max=len(edges) - 1)]

    def score_best(self, top: int) -> None:
        """Score windows in order of promise, until no other is likely to hold a top moment."""
        promise = self._corpus.promise(self._similarity)
        extra = int(np.clip(EXTRA_SHARE * len(promise), *EXTRA_WINDOWS))
        order = np.argsort(-promise, kind="stable")[: top + extra]
        ceilings = np.exp((promise[order] - self.bests[0]) / SHORTFALL_UNIT)
        tops: dict[int, list[float]] = {}
        for at in range(0, len(order), BATCH_WINDOWS):
            scores = sorted((score for own in tops.values() for score in own), reverse=True)
            if len(scores) >= top and ceilings[at] < scores[top - 1]:
                return
            batch = order[at : at + BATCH_WINDOWS]
            self.score(batch.tolist())
            for video in set(self._corpus.windows["video"][batch].tolist()):
                tops[video] = [span.score for span in best_spans(self.maps[video], 0, top)]

    def score_around(self, video: int, start_seconds: float, end_seconds: float) -> None:
        first = int(np.searchsorted(self._corpus.windows["video"], video))
        self.score([first + nearest_window(self.bounds(video), start_seconds, end_seconds)])

    def score(self, windows: Iterable[int]) -> None:
        """Add the maps of some of the corpus's windows."""
        new = [window for window in windows if window not in self._scored]
        self._scored.update(new)
        places = sorted(map(self._place, new), key=lambda place: place[1].window_clips)
        for _, alike in groupby(places, lambda place: place[1].window_clips):
            self._score_together(list(alike))

    def _place(self, window: int) -> tuple[int, Scale, int]:
        video, scale, start, *_ = self._corpus.windows[window].tolist()
        return video, scales(len(self.similarity(video)))[scale], start

    def _score_together(self, places: Sequence[tuple[int, Scale, int]]) -> None:
        clips = [scale.pooled(self._corpus.snippets(v).vectors, at) for v, scale, at in places]
        is_finest = torch.tensor([scale.clip_snippets == 1 for _, scale, _ in places])
        maps = score_windows(
            self._head, torch.from_numpy(np.stack(clips)), is_finest, self._probes, self.bests
        )
        for (video, scale, start), scores in zip(places, maps, strict=True):
            scores[~scale.answerable(start)] = np.nan
            self.maps[video].append(ScoreMap(scores, self._edges(video)[scale.edges(start)]))
