"""Training samples: labelled clips as they are, and longer videos that are made from them.

The clips are short, edited and tightly labelled. A head that meets nothing else answers too
narrowly in long takes, and cannot compare one video with another.
"""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from ranet_core.training.takes import EncodedQuery, Sample, Take, Vectors, unit

SHOT_COSINE = 0.8
"""Neighbouring frames less alike than this belong to different shots."""
LONG_SHOT_SECONDS, LASTING_SECONDS = 10, 4
LOOK_ALIKES, SIMILAR_CLIPS = 3, 30
SLOWEST, SLOWED_SHARE = 2.5, 0.5
REPEAT_SHARE = 0.25
ACTION_SECONDS, SHORTEST_TAKE_SECONDS = 8, 16


class Sampler:
    """Draws samples; the same seed gives the same ones.

    mix: the share of each way to make one, by its method's name. actions: (sentence, feature), the
    everyday doings for which `faint` makes up takes.
    """

    def __init__(
        self,
        queries: Sequence[EncodedQuery],
        mix: Mapping[str, float],
        seed: int,
        actions: Vectors | None = None,
    ) -> None:
        self._random = np.random.default_rng(seed)
        self._makers: list[Callable[[int], Sample]] = [getattr(self, name) for name in mix]
        self._shares = np.array(list(mix.values())) / sum(mix.values())
        self._vectors = np.stack([query.vector for query in queries])
        self._actions = self._vectors if actions is None else actions
        numbers = {video: n for n, video in enumerate(dict.fromkeys(q.video for q in queries))}
        self._videos = [Take.of(video) for video in numbers]
        own = [numbers[query.video] for query in queries]
        self._takes = [
            Take(self._videos[n].frames, self._videos[n].edges, np.reshape(query.windows, (-1, 2)))
            for n, query in zip(own, queries, strict=True)
        ]
        self._lengths = np.array([len(take) for take in self._takes])
        self._present = np.flatnonzero([len(query.windows) for query in queries])
        fits = np.stack([(v.frames @ self._vectors.T).max(axis=0) for v in self._videos], axis=1)
        fits[np.arange(len(queries)), own] = -np.inf
        self._rivals = np.argsort(-fits, axis=1)[:, :-1]
        """(query, rank): the other clips, beginning with the one that fits best."""
        self._lasting = [
            (at, first, after)
            for at, take in enumerate(self._takes)
            for first, after in np.searchsorted(take.edges[:-1] + 0.5, take.spans)
            if after - first >= LASTING_SECONDS and not queries[at].is_action
        ]
        shots = [shot for video in self._videos for shot in _shots(video.frames)]
        self._long_shots = [shot for shot in shots if len(shot) >= LONG_SHOT_SECONDS]
        self._shot_means = np.stack([shot.mean(axis=0) for shot in shots])
        self._doings = self._shot_means - self._shot_means.mean(axis=0)
        self._long_means = np.stack([shot.mean(axis=0) for shot in self._long_shots])
        self._wobble = np.concatenate([shot - shot.mean(axis=0) for shot in self._long_shots])

    def draw(self, length: int) -> Sample:
        return self._makers[self._random.choice(len(self._makers), p=self._shares)](length)

    def alone(self, length: int) -> Sample:
        """A labelled clip, cut down to the length, or slowed down to reach it."""
        least = length / SLOWEST if self._random.random() < SLOWED_SHARE else length
        least = min(least, np.quantile(self._lengths, 0.9))
        fit = np.flatnonzero((least <= self._lengths) & (self._lengths <= 1.5 * length + 4))
        at = self._random.choice(fit if len(fit) else len(self._takes))
        return self._fitted(self._takes[at], length), self._vectors[at]

    def among_others(self, length: int) -> Sample:
        """A labelled clip between others, which may resemble the query. It may come twice."""
        random, at = self._random, int(self._random.integers(len(self._takes)))
        takes, reach = [self._takes[at]], random.choice([SIMILAR_CLIPS, len(self._videos)])
        if random.random() < REPEAT_SHARE:
            takes.append(self._faded(takes[0], random.uniform(0.6, 1)))
        while sum(map(len, takes)) < length + 8:
            other = self._videos[random.choice(self._rivals[at, LOOK_ALIKES:reach])]
            takes.append(other.around(min(len(other), int(random.integers(2, 16))), random))
        joined = Take.join([takes[index] for index in random.permutation(len(takes))])
        return joined.around(length, random), self._vectors[at]

    def look_alike(self, length: int) -> Sample:
        """One of the other clips that fit a query best, taken not to show it."""
        at = self._random.choice(self._present)
        other = self._videos[self._random.choice(self._rivals[at, :LOOK_ALIKES])]
        return self._fitted(other, length), self._vectors[at]

    def lasting(self, length: int) -> Sample:
        """A true span that goes on for all of the window, or between what is around it."""
        random = self._random
        at, first, after = self._lasting[random.integers(len(self._lasting))]
        take = self._takes[at]
        sides = take.part(0, first), take.part(after, len(take))
        spare = 0 if any(len(side.spans) for side in sides) else sum(map(len, sides))
        count = length - int(random.integers(min(spare, length // 2) + 1))
        held = Take.even(self._played(take.frames[first:after], count), [(0, count)], random)
        joined = Take.join([sides[0], held, sides[1]]) if spare else held
        return joined.around(length, random), self._vectors[at]

    def faint(self, length: int) -> Sample:
        """One long take, in which an everyday action barely shows, or only in part."""
        if length < SHORTEST_TAKE_SECONDS:
            return self.alone(length)
        random, query = self._random, self._random.choice(self._actions)
        seconds = min(round(ACTION_SECONDS * random.lognormal(0, 0.25)), length * 2 // 3)
        lean = self._between(0.001, 0.02) * random.uniform(0.6, 1.3, seconds)
        if random.random() < 0.4:
            lean[random.integers(seconds) :][: random.integers(1, 4)] += random.exponential(0.025)
        return self._event(length, query, lean, random.normal(0.115, 0.03)), query

    def brief(self, length: int) -> Sample:
        """One long take, in which something that is plain to see comes and goes."""
        random, query = self._random, self._random.choice(self._vectors)
        seconds = min(round(self._between(1, 6)), length * 2 // 3)
        lean = random.uniform(0.03, 0.09) * random.uniform(0.6, 1.3, seconds)
        return self._event(length, query, lean, random.normal(0.07, 0.025)), query

    def fixed_camera(self, length: int) -> Sample:
        """Labelled clips with one background showing through them all."""
        take, query = self.among_others(length)
        return self._faded(take, self._random.uniform(0.35, 0.8), query), query

    def _event(self, length: int, query: Vectors, lean: NDArray[np.float64], base: float) -> Take:
        """Make a take whose cosine with the query drifts about `base`, but for one span."""
        random, count = self._random, len(lean)
        start = int(np.clip(random.integers(length) - count // 2, 0, length - count))
        setting = random.choice(np.argsort(np.abs(self._long_means @ query - base))[:SIMILAR_CLIPS])
        shot = Take.even(self._long_shots[setting], [], random)
        is_played = random.random() < 0.5
        frames = (
            self._played(shot.frames, length) if is_played else self._fitted(shot, length).frames
        )
        changes = random.random(length) < 0.25  # Other things happen too.
        changes[[start, (start + count) % length]] = random.random() < 0.5
        doings = self._doings[random.integers(len(self._doings), size=length + 1)][changes.cumsum()]
        frames = frames + self._between(0.01, 0.25) * doings
        own = frames @ query
        drift = np.convolve(random.normal(size=length + 11), 0.75 ** np.arange(12), "valid")
        wanted = base + (own - own.mean()) * min(1, random.uniform(0.2, 1.5))
        wanted += drift * self._between(0.0005, 0.008)
        wanted[start : start + count] += lean
        frames = unit(frames + (wanted - own)[:, None] * query)
        return Take.even(frames, [(start, start + count)], random)

    def _between(self, least: float, most: float) -> float:
        """Draw a number, evenly in its logarithm."""
        return float(least * (most / least) ** self._random.random())

    def _fitted(self, take: Take, length: int) -> Take:
        if len(take) >= length:
            return take.around(length, self._random)
        rows = np.arange(length) * len(take) // length
        spans = np.interp(take.spans, take.edges, np.searchsorted(rows, np.arange(len(take) + 1)))
        return Take.even(self._shaken(take.frames[rows]), spans.tolist(), self._random)

    def _faded(self, take: Take, share: float, query: Vectors | None = None) -> Take:
        """Let the mean of some shot show through."""
        background = self._random.choice(self._long_means)
        if query is not None:
            background = (
                background + (self._random.uniform(0.04, 0.09) - background @ query) * query
            )
        return Take(unit(share * take.frames + (1 - share) * background), take.edges, take.spans)

    def _played(self, frames: Vectors, count: int) -> Vectors:
        """Play frames for so many seconds, back and forth."""
        last = len(frames) - 1
        steps = self._random.integers(len(frames)) + np.arange(count)
        return self._shaken(frames[last - np.abs(steps % max(1, 2 * last) - last)])

    def _shaken(self, frames: Vectors) -> Vectors:
        """Borrow the wobble of other real shots, so that no two frames are the same."""
        rows = self._random.integers(len(self._wobble)) + np.arange(len(frames))
        return unit(frames + self._wobble[rows % len(self._wobble)] * self._random.uniform(0, 0.6))


def _shots(frames: Vectors) -> list[Vectors]:
    cuts = np.flatnonzero((frames[1:] * frames[:-1]).sum(axis=1) < SHOT_COSINE) + 1
    return np.split(frames, cuts)
