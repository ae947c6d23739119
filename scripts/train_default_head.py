"""Train the default model's two heads. CLIPS is a folder of the videos that labels/ names."""

import argparse
import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from crops import DETAIL, MOST, worn_crop

from feature_extractors.siglip import PICTURE_PIXELS, WIDTH
from feature_extractors.video import VideoReader
from ranet import Library
from ranet.cli.terminal import progress_bars
from ranet.models.card import Card, model_folder, save_model
from ranet.research.datasets import find_videos, stored_features
from ranet_core import Snippets
from ranet_core.data.annotations import read_annotations
from ranet_core.head.blanks import find_blanks
from ranet_core.head.evidence import Banks, main_axes
from ranet_core.head.lens import Lens
from ranet_core.head.network import EvidenceHead
from ranet_core.progress import OnProgress
from ranet_core.training.calibrating import Sighting, best_sightings, calibrate
from ranet_core.training.head import train_head
from ranet_core.training.samples import Sampler
from ranet_core.training.takes import EncodedQuery, unit
from ranet_core.windows import snippet_edges
from ranet_resources import CAPTION_BANK, DEFAULT_HEAD, PICTURE_HEAD

LABELS = Path(__file__).parents[1] / "labels"
SUBJECTS = ("a person", "person", "someone", "a man", "the woman")
COSINE_UNIT = 0.03
MIX = {
    "alone": 5,
    "among_others": 3,
    "look_alike": 1,
    "lasting": 0.4,
    "faint": 3,
    "brief": 0.5,
    "fixed_camera": 1,
}
SIMILARITY_BONUS = 0.5
"""A labelled query's wording hints at whether it is present. A user's does not."""

PICTURE_MIX = {"alone": 3, "among_others": 4, "look_alike": 2, "lasting": 1}
PICTURE_STEPS, PICTURE_GAIN, IGNORED_AXES = 600, 0.25, 16
SAME_SCENE_COSINE = 0.85
"""The seconds of a clip that are this like an example's frame count as showing it."""
BLANK_QUERY_WEIGHT, BLANK_QUERY_BAR, BLACK_COSINE = 10, 0.45, 0.95
"""A sentence asks for blanks if it is so far from the labelled ones towards those that do, and a
picture if it is so like a black frame."""


class Trainer:
    """The indexed training clips, and what both heads need of them."""

    def __init__(self, clips: Path, seed: int, on_progress: OnProgress) -> None:
        self.library, self.seed, self.on_progress = Library(), seed, on_progress
        self.library.models.install(["default"], on_progress=on_progress)
        self.encoder, home = self.library.model.video_encoder(), self.library.home
        self.labels = read_annotations(LABELS / "train.jsonl").annotations
        self.files = find_videos(self.labels, clips)
        stored = stored_features(self.files, self.encoder, home, on_progress)
        self.videos = {name: video.load().copy() for name, video in stored.items()}
        self.frames = torch.from_numpy(np.concatenate([v.vectors for v in self.videos.values()]))
        self.embed = self.encoder.load_video(self.encoder.weights, home.cache).embed

    def sentence_head(self, steps: int, without: Sequence[str]) -> EvidenceHead:
        vectors = self.encode([query.sentence for query in self.labels])
        queries = [
            EncodedQuery(self.videos[query.video], vector, query.windows, query.kind == "action")
            for query, vector in zip(self.labels, vectors, strict=True)
        ]
        doings = _lines(LABELS / "everyday_actions.txt")
        actions = self.encode([f"{who} {does}" for does in doings for who in SUBJECTS])
        asking = self.encode(_lines(LABELS / "blank_queries.txt")).repeat(BLANK_QUERY_WEIGHT, 0)
        blank = _ridge(np.r_[vectors, asking], np.repeat([0, 1], [len(vectors), len(asking)]), 3)
        lens = Lens(
            torch.zeros(WIDTH), torch.zeros(WIDTH, 1), torch.tensor(1.0), blank / BLANK_QUERY_BAR
        )
        head = self.new_head(lens, np.concatenate([actions, vectors]), "relation" not in without)
        head.banks.query_axes[:, 0] = _action_axis(queries, actions)
        head.banks.query_axes *= "wording" not in without
        mix = {name: share for name, share in MIX.items() if name not in without}
        train_head(head, Sampler(queries, mix, self.seed, actions), steps, self.on_progress)

        rows = [json.loads(line) for line in _lines(LABELS / "library.jsonl")]
        sightings = [
            Sighting(self.videos[row["video"]], vector, row["seconds"], row["shows"])
            for row, vector in zip(rows, self.encode([r["sentence"] for r in rows]), strict=True)
        ]
        calibrate(head, queries, sightings, SIMILARITY_BONUS * ("bonus" not in without))
        return head

    def picture_head(self) -> EvidenceHead:
        """Each clip gives three examples: a frame, most of one, and a detail of one."""
        random, videos = np.random.default_rng(self.seed), list(self.videos.values())
        places = [
            (name, int(row), shares)
            for name, video in self.videos.items()
            if len(rows := np.flatnonzero(~find_blanks(video.thumbnails)))
            for row, shares in zip(random.choice(rows, 3), (None, MOST, DETAIL), strict=True)
        ]
        frames = np.stack([self.videos[name].vectors[row] for name, row, _ in places])
        vectors = self.cached(repr(places), lambda: np.stack([*self.examples(places)]))
        wear = main_axes(torch.from_numpy(vectors - frames), IGNORED_AXES)[1]
        black = torch.from_numpy(
            self.embed(np.zeros((PICTURE_PIXELS, PICTURE_PIXELS, 3), np.uint8))
        )
        centre = self.frames.float().mean(dim=0)
        lens = Lens(centre, wear, torch.tensor(PICTURE_GAIN), black / BLACK_COSINE)
        queries = []
        for (name, row, _), vector in zip(places, vectors, strict=True):
            own, other = self.videos[name], videos[random.integers(len(videos))]
            queries.append(EncodedQuery(own, vector, _same_scene(own, row)))
            if other is not own and random.random() < 0.5:
                queries.append(EncodedQuery(other, vector, ()))
        seen = lens(torch.from_numpy(np.stack([query.vector for query in queries]))).numpy()
        head = self.new_head(lens, seen, has_relation=True)
        through_lens = [replace(q, vector=v) for q, v in zip(queries, seen, strict=True)]
        sampler = Sampler(through_lens, PICTURE_MIX, self.seed)
        train_head(head, sampler, PICTURE_STEPS, self.on_progress)

        # Half of the examples are looked for among the half of the clips that lacks their own.
        present = [query for query in queries if query.windows]
        calibrate(head, queries, [*best_sightings(head, present, videos[::2])])
        return head

    def examples(self, places: Sequence[tuple]) -> Iterator[np.ndarray]:
        random = np.random.default_rng(self.seed)
        for name, row, shares in places:
            if shares is None:
                yield unit(self.videos[name].vectors[row].astype(np.float32))
                continue
            with VideoReader(self.files[name]) as reader:
                picture = reader.frame_at(self.videos[name].times_seconds[row]).rgb()
            yield self.embed(worn_crop(picture, shares, random))

    def new_head(self, lens: Lens, queries: np.ndarray, has_relation: bool) -> EvidenceHead:
        captions = torch.from_numpy(self.encode(_lines(CAPTION_BANK)))
        banks = Banks.summarise(
            captions, self.frames.float(), torch.from_numpy(queries), COSINE_UNIT
        )
        torch.manual_seed(self.seed)
        return EvidenceHead(lens, banks, int(has_relation))

    def encode(self, sentences: list[str]) -> np.ndarray:
        def compute() -> np.ndarray:
            text = self.encoder.load_text(self.encoder.weights, self.library.home.cache)
            return text.encode(sentences).numpy()

        return self.cached(repr(sentences), compute)

    def cached(self, what: str, compute: Callable[[], np.ndarray]) -> np.ndarray:
        """Keep vectors between runs, since encoding them takes longer than training."""
        key = hashlib.sha256(f"{self.encoder.settings_id} {what}".encode()).hexdigest()[:16]
        if not (file := self.library.home.cache / f"training-{key}.npy").exists():
            np.save(file, compute())
        return np.load(file)


def _lines(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8").splitlines()


def _action_axis(queries: Sequence[EncodedQuery], actions: np.ndarray) -> torch.Tensor:
    """Return the direction that tells an action's wording from a lasting state's."""
    present = [query for query in queries if query.windows]
    shares = [np.diff(query.windows).sum() / query.video.end_seconds for query in present]
    wanted = np.r_[
        [q.is_action - 2.0 * (s > 0.8) for q, s in zip(present, shares, strict=True)],
        [2] * len(actions),
    ]
    rows = np.concatenate([[query.vector for query in present], actions])
    return _ridge(rows - rows.mean(axis=0), wanted, 10)


def _ridge(rows: np.ndarray, wanted: np.ndarray, penalty: float) -> torch.Tensor:
    solution = np.linalg.solve(rows.T @ rows + penalty * np.eye(WIDTH), rows.T @ wanted)
    return torch.from_numpy(solution).float()


def _same_scene(video: Snippets, row: int) -> list[tuple[float, float]]:
    vectors = video.vectors.astype(np.float32)
    changes = np.diff(vectors @ vectors[row] >= SAME_SCENE_COSINE, prepend=False, append=False)
    return [(start, end) for start, end in snippet_edges(video)[changes].reshape(-1, 2).tolist()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", type=Path, metavar="CLIPS")
    parser.add_argument("--name", help="train only the sentences' head, as a model of this name")
    parser.add_argument("--steps", type=int, default=1200)
    parser.add_argument("--seed", type=int, default=0)
    parts = [*MIX, "relation", "wording", "bonus"]
    parser.add_argument("--without", nargs="+", default=[], choices=parts, help="to ablate")
    arguments = parser.parse_args()
    with progress_bars() as on_progress:
        trainer = Trainer(arguments.clips, arguments.seed, on_progress)
        torch.set_num_threads(1)  # Sums then add up in one order, whatever the number of cores.
        head = trainer.sentence_head(arguments.steps, arguments.without)
        if arguments.name:
            folder = model_folder(trainer.library.home, arguments.name)
            save_model(
                folder, Card("tuned", "default", None, trainer.encoder.space), head.state_dict()
            )
        else:
            head.save(DEFAULT_HEAD)
            trainer.picture_head().save(PICTURE_HEAD)


if __name__ == "__main__":
    main()
