"""Training samples made by splicing the shots of captioned clips into new videos.

Splicing whole clips teaches a head to follow looks rather than the query. So the pieces are single
shots, the distractors look like the target, and most samples share one background throughout.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ranet_core.head.presence import SHOT_COSINE
from ranet_core.windows import WINDOW_CLIPS

Vectors = NDArray[np.float32]

NEIGHBOUR_CLIPS = 30
RIVAL_MARGIN = 0.025
"""A shot that fits the caption nearly as well as the target probably shows it too."""
ABSENT_SHARE = 0.07
ELSEWHERE_SHARE = 0.15
"""The target is in the video, but not in this window."""
REPEAT_SHARE = 0.2
ONE_SHOT_SHARE = 0.4
FIXED_CAMERA_SHARE = 0.2
SHARED_LOOK_SHARE = 0.4
TYPICAL_SECONDS = 3.2
LONGEST_SHARE = 0.6
"""Nobody searches a short video for all of it."""
ONE_SHOT_GAINS = (0.005, 0.07)
FLICKER = 0.007
WIDENING = 0.7
SPREAD = 0.35
WOBBLE = 0.7
CLEAR_PEAK = 0.03
PEAK_SLACK = 0.0015
BRIEF_SHARE = 0.3


@dataclass(frozen=True, slots=True, eq=False)
class CaptionedClips:
    """Short clips as unit vectors, a frame a second, with captions in the same space."""

    frames: Vectors
    """(frame, feature)"""
    rows: list[tuple[int, int]]
    """Each clip's half-open range of frames."""
    captions: Vectors
    """(clip, caption, feature)"""

    @staticmethod
    def load(folder: Path) -> "CaptionedClips":
        """Read `frames.npy`, `captions.npy`, and `clips.jsonl` with each clip's `rows`."""
        lines = (folder / "clips.jsonl").read_text(encoding="utf-8").splitlines()
        return CaptionedClips(
            np.load(folder / "frames.npy").astype(np.float32),
            [tuple(json.loads(line)["rows"]) for line in lines],
            np.load(folder / "captions.npy").astype(np.float32),
        )


@dataclass(frozen=True, slots=True, eq=False)
class Splice:
    """One window with its query."""

    frames: Vectors
    query: Vectors
    true_spans: Sequence[tuple[float, float]]
    best_similarity: float
    """The highest in the imagined video that this window is part of."""


def _unit(vectors: Vectors) -> Vectors:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


class Splicer:
    """Draws samples; the same seed gives the same ones."""

    def __init__(self, clips: CaptionedClips, seed: int) -> None:
        self._clips, self._random = clips, np.random.default_rng(seed)
        self._shots: list[Vectors] = []
        self._clip_shots: list[NDArray[np.int64]] = []
        for first, after in clips.rows:
            frames = clips.frames[first:after]
            cuts = np.flatnonzero((frames[1:] * frames[:-1]).sum(axis=1) < SHOT_COSINE) + 1
            self._clip_shots.append(len(self._shots) + np.arange(len(cuts) + 1))
            self._shots += np.split(frames, cuts)
        self._shot_means = np.stack([shot.mean(axis=0) for shot in self._shots])
        self._jitter = np.concatenate([s - s.mean(axis=0) for s in self._shots if len(s) > 3])
        looks = _unit(np.stack([clips.frames[a:b].mean(axis=0) for a, b in clips.rows]))
        self._neighbours = np.argsort(-looks @ looks.T, axis=1)[:, 1 : NEIGHBOUR_CLIPS + 1]

    def draw(self, length: int) -> Splice:
        """Make a window of `length` frames.

        In real footage a clear peak is nearly always in the moment, so most samples in which one
        lies elsewhere are drawn again: they would teach the head to prefer a well-shaped rival.
        """
        while True:
            splice = self._any(length)
            similarity = splice.frames @ splice.query
            peaks = [similarity[int(start) : int(end)].max() for start, end in splice.true_spans]
            shortfall = similarity.max() - max(peaks, default=1)
            shortfall *= similarity.max() - similarity.mean() > CLEAR_PEAK
            if shortfall <= self._random.exponential(PEAK_SLACK):
                return splice

    def _any(self, length: int) -> Splice:
        random = self._random
        clip = int(random.integers(len(self._clips.rows)))
        query = random.choice(self._clips.captions[clip])
        targets, distractors = self._cast(clip, query)
        fate = random.random()
        is_here = fate > ABSENT_SHARE + ELSEWHERE_SHARE
        if is_here and random.random() < ONE_SHOT_SHARE:
            setting = targets[0] if random.random() < 0.6 else random.choice(distractors)
            frames, spans = self._one_shot(length, query, setting, distractors)
            return Splice(frames, query, spans, float((frames @ query).max()))
        spans = self._place(length, TYPICAL_SECONDS) if is_here else []
        style = random.random()
        fixed_camera = style < FIXED_CAMERA_SHARE
        if fixed_camera:
            keep = random.uniform(0.15, 0.6)
        else:
            keep = random.uniform(0.4, 0.9) if style > 1 - SHARED_LOOK_SHARE else 1
        backdrop = int(random.choice(distractors))
        empty_share = random.uniform(0, 0.7) if fixed_camera else 0

        pieces = []
        usual_length = np.exp(random.uniform(np.log(2), np.log(16)))
        bounds = [0, *(edge for span in spans for edge in span), length]
        for index, (start, end) in enumerate(pairwise(bounds)):
            while start < end:
                count = round(usual_length * np.exp(random.normal(0, 0.6)))
                if index % 2:
                    shot, count = random.choice(targets), count if random.random() < 0.3 else length
                else:
                    shot = backdrop if random.random() < empty_share else random.choice(distractors)
                count = min(max(1, count), end - start)
                pieces.append(self._play(shot, count))
                start += count
        frames = self._blur_cuts(np.concatenate(pieces), soft=fixed_camera)
        background = (1 - keep) * _unit(self._shot_means[backdrop])
        frames = _unit(keep * frames + background + self._noise(length, 0.1, WOBBLE))

        best = float((frames @ query).max())
        if spans and random.random() < 0.2:  # A rival lies in another window.
            best += random.exponential(PEAK_SLACK)
        elif not spans and fate > ABSENT_SHARE:
            best = max(
                best, float((_unit(keep * self._shots[targets[0]] + background) @ query).max())
            )
        return Splice(frames, query, spans, best)

    def _one_shot(
        self, length: int, query: Vectors, setting: int, others: NDArray[np.int64]
    ) -> tuple[Vectors, list[tuple[int, int]]]:
        """Make one long take, in which the target only leans a little towards the query.

        The fainter it is, the longer it tends to last, so weak evidence earns a wider answer.
        """
        random = self._random
        gain = np.exp(random.uniform(*np.log(ONE_SHOT_GAINS)))
        typical = TYPICAL_SECONDS * (0.03 / gain) ** WIDENING
        if random.random() < BRIEF_SHARE:
            gain, typical = random.uniform(0.02, 0.06), 1.8
        spans = self._place(length, typical, SPREAD)
        activity, presence = np.zeros((length, len(query)), np.float32), np.zeros((length, 1))
        start = 0
        while start < length:  # Other things happen too.
            count = min(round(np.exp(random.normal(1.4, 0.7))) + 1, length - start)
            activity[start : start + count] = self._shot_means[random.choice(others)]
            start += count
        for start, end in spans:
            activity[start:end] = self._shot_means[random.choice(others)]
            presence[start:end] = random.uniform(0.6, 1.3, (end - start, 1))
        busy = np.exp(random.uniform(np.log(0.05), np.log(0.4)))
        activity -= 0.8 * (activity @ query)[:, None] * query
        events = self._blur_cuts(
            busy * activity + (1 + busy / 2) * gain * presence * query, soft=True
        )
        take = self._play(setting, length)
        take += random.uniform(0.3, 1) * (self._shot_means[setting] - take)
        flicker = random.normal(0, random.uniform(0.002, FLICKER), (length, 1)) * query
        noise = self._noise(length, 0.6, 1.3) + flicker
        return _unit(take + events + noise).astype(np.float32), spans

    def _cast(self, clip: int, query: Vectors) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Choose the shots that show the caption, and look-alikes that match it less well."""
        own = self._clip_shots[clip]
        fit = self._shot_means[own] @ query
        near = self._random.choice(self._neighbours[clip], 6)
        far = self._random.integers(len(self._clip_shots), size=self._random.choice([1, 1, 12]))
        others = np.concatenate(
            [self._random.choice(self._clip_shots[c], 2) for c in (*near, *far)]
        )
        other_fit = self._shot_means[others] @ query
        wrong = others[other_fit <= max(fit.max() - RIVAL_MARGIN, other_fit.min())]
        return own[fit > fit.max() - 0.012], np.concatenate([own[fit < fit.max() - 0.035], wrong])

    def _place(self, length: int, typical: float, spread: float = 0.85) -> list[tuple[int, int]]:
        """Choose the target's spans. They are as likely anywhere, and may run off either side."""
        random = self._random
        typical *= np.exp(random.normal(0, spread))
        spans: list[tuple[int, int]] = []
        for _ in range(random.integers(2, 5) if random.random() < REPEAT_SHARE else 1):
            count = max(1, round(typical * np.exp(random.normal(0, 0.3))))
            count = count if length == WINDOW_CLIPS else min(count, round(LONGEST_SHARE * length))
            start = int(random.integers(length)) - count // 2
            start, end = max(0, start), min(length, start + count)
            if all(end < other[0] or other[1] < start for other in spans):
                spans.append((start, end))
        return sorted(spans)

    def _play(self, shot: int, count: int) -> Vectors:
        """Play a shot for `count` frames, back and forth if it is too short."""
        frames = self._shots[shot]
        last = len(frames) - 1
        steps = self._random.integers(max(1, len(frames) - count + 1)) + np.arange(count)
        return frames[last - np.abs(steps % max(1, 2 * last) - last)]

    def _blur_cuts(self, frames: Vectors, soft: bool) -> Vectors:
        """Blur some cuts into gradual changes, as when someone walks into view."""
        if self._random.random() > (0.7 if soft else 0.25):
            return frames
        padded = np.concatenate([frames[:1], frames, frames[-1:]])
        before, after = self._random.uniform(0, 0.35, (2, len(frames), 1)).astype(np.float32)
        return (1 - before - after) * frames + before * padded[:-2] + after * padded[2:]

    def _noise(self, length: int, least: float, most: float) -> Vectors:
        """Borrow the frame-to-frame wobble of other real shots."""
        rows = (self._random.integers(len(self._jitter)) + np.arange(length)) % len(self._jitter)
        return self._jitter[rows] * self._random.uniform(least, most)
