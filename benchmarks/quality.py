"""Measure the default model's answers, beside two baselines on the same features.

DATA holds `videos/` (the open dev set), `annotations/` and `clips/`. Intervals are 95%, from a
bootstrap over videos, since the queries of one video are not independent.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import torch
from dev_sets import SECOND_SET, DevSet, hide_in_an_hour

from feature_extractors.siglip import TENSORS, siglip_weights
from feature_extractors.siglip.text import SiglipTextEncoder
from feature_extractors.siglip.towers import VisionTower
from feature_extractors.video import VideoReader
from feature_extractors.video.seconds import each_second
from ranet import Library, SearchResult
from ranet.home import Home
from ranet_core import Snippets
from ranet_core.data.records import Annotation
from ranet_core.fingerprint import fingerprint
from ranet_core.metrics import MAP_RANKS, query_scores
from ranet_core.records import Span
from ranet_core.training.splices import CaptionedClips

MEASURES = ("R1@0.5", "R1@0.7", "R5@0.5", "mIoU", "mAP")
TRANSLATIONS = SECOND_SET.with_name("translations.json")


@dataclass(frozen=True)
class Outcome:
    query: Annotation
    found: bool
    match: float
    answers: dict[str, list[Span]]


@cache
def text_encoder() -> SiglipTextEncoder:
    return SiglipTextEncoder(siglip_weights(Home.locate().weights))


@cache
def encoded(sentence: str) -> np.ndarray:
    return text_encoder().encode([sentence])[0].numpy()


def peak_baseline(features: Snippets, sentence: str) -> Span:
    """Grow from the best frame while similarity stays above the midpoint of its peak and mean."""
    similarity = features.vectors @ encoded(sentence)
    low = np.flatnonzero(similarity < (similarity.max() + similarity.mean()) / 2)
    best = similarity.argmax()
    return low[low < best].max(initial=-1) + 1, low[low > best].min(initial=features.end_seconds)


def outcome(query: Annotation, features: Snippets, result: SearchResult) -> Outcome:
    answers = {
        "RaNet": [(moment.start_seconds, moment.end_seconds) for moment in result],
        "peak": [peak_baseline(features, query.sentence)],
        "blind": [(0, 0.31 * features.end_seconds)],
    }
    return Outcome(query, result.found, result.match, answers)


def with_interval(outcomes: Sequence[Outcome], statistic: Callable[[Sequence[int]], float]) -> str:
    by_video = defaultdict(list)
    for index, each in enumerate(outcomes):
        by_video[each.query.video].append(index)
    groups = list(by_video.values())
    draws = np.random.default_rng(0).integers(len(groups), size=(500, len(groups)))
    values = [statistic([index for group in draw for index in groups[group]]) for draw in draws]
    low, high = np.nanpercentile(values, [2.5, 97.5])
    return f"{statistic(range(len(outcomes))):.1f} ({low:.0f}-{high:.0f})"


def print_ranking(title: str, outcomes: Sequence[Outcome], systems: Sequence[str]) -> None:
    present = [each for each in outcomes if each.query.windows]
    for system in systems:
        scores = [query_scores(each.answers[system], each.query.windows) for each in present]
        columns = (np.array([own[measure] for own in scores]) for measure in MEASURES)
        cells = (with_interval(present, lambda rows, c=c: c[list(rows)].mean()) for c in columns)
        print(
            f"{title:<24}{len(present):>3} {system:<6}" + "".join(f"{cell:>17}" for cell in cells)
        )


def print_absent(title: str, outcomes: Sequence[Outcome]) -> None:
    is_present = np.array([bool(each.query.windows) for each in outcomes])
    match, missed = np.array([[each.match, not each.found] for each in outcomes]).T

    def auroc(rows: Sequence[int]) -> float:
        present, absent = (
            match[list(rows)][is_present[list(rows)] == flag] for flag in (True, False)
        )
        return 100 * (present[:, None] > absent).mean() if len(present) and len(absent) else np.nan

    line = f"{title:<24}found is false for {missed[is_present].mean():.0%} of present"
    if not is_present.all():
        line += f" and {missed[~is_present].mean():.0%} of absent"
        line += f"; AUROC {with_interval(outcomes, auroc)}"
    print(line)


def report(title: str, outcomes: Sequence[Outcome], by_kind: bool = True) -> None:
    print_ranking(title, outcomes, ["RaNet", "peak", "blind"])
    for kind in sorted({each.query.kind for each in outcomes} - {"", "absent"}) if by_kind else ():
        own = [each for each in outcomes if each.query.kind == kind]
        print_ranking(f"  {kind}", own, ["RaNet", "peak"])
    print_absent(title, outcomes)


def on_own_videos(
    library: Library, dev: DevSet, reword: dict[str, str] | None = None
) -> Iterator[Outcome]:
    for query in dev.queries:
        if reword is None or query.sentence in reword:
            video, sentence = (
                dev.videos[query.video],
                (reword or {}).get(query.sentence, query.sentence),
            )
            yield outcome(
                query, library.features(video), library.find(sentence, video, MAP_RANKS, "picture")
            )


def inside_an_hour(library: Library, dev: DevSet, clips: CaptionedClips) -> Iterator[Outcome]:
    distractors = [clips.frames[first:after] for first, after in clips.rows]
    for seed, (name, video) in enumerate(dev.videos.items()):
        own = [query for query in dev.queries if query.video == name]
        features, queries = hide_in_an_hour(library.features(video), own, distractors, seed)
        library.use_features(video, features)
        for query in queries:
            yield outcome(query, features, library.find(query.sentence, video, 5))


def in_float32(video: Path, cache_folder: Path) -> Snippets:
    """Decode everything, and encode every second's frame with the tower as it was published."""
    file = cache_folder / "float32" / f"{fingerprint(video, video.stat().st_size)}.npy"
    with VideoReader(video) as reader:
        reader.may_use_keyframes = False
        seconds = [
            (s.time_seconds, s.cuts_seconds, s.frame.rgb((224, 224)))
            for s in each_second(reader, 0)
        ]
    times, cuts, pictures = zip(*seconds, strict=True)
    if not file.exists():
        tower = VisionTower(siglip_weights(Home.locate().weights).path(TENSORS), merges={})
        file.parent.mkdir(parents=True, exist_ok=True)
        np.save(file, torch.cat([*map(tower, torch.from_numpy(np.stack(pictures)).split(8))]))
    return Snippets(0, reader.end_seconds, np.array(times), np.load(file), np.hstack(cuts))


def cost_of_speed(sets: Sequence[DevSet]) -> Iterator[tuple[str, float, float]]:
    """Yield each set's mIoU as the product runs, and in float32 on every second."""
    with Library() as ours, Library() as exact:
        exact.model.ranker.text = text_encoder()
        for dev in sets:
            for video in dev.videos.values():
                ours.add(video)
                exact.use_features(video, in_float32(video, exact.home.cache))
            outcomes = (
                [o for o in on_own_videos(each, dev) if o.query.windows] for each in (ours, exact)
            )
            scores = (
                [query_scores(o.answers["RaNet"], o.query.windows)["mIoU"] for o in own]
                for own in outcomes
            )
            yield dev.name, *map(np.mean, scores)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--second", type=Path, help="the videos of dev_set/sources.jsonl")
    parser.add_argument("--charades", type=Path, help="videos of Charades' training split")


def dev_sets(arguments: argparse.Namespace) -> list[DevSet]:
    data = arguments.data
    places = {
        "Open dev": (data / "videos/moments.jsonl", data / "videos"),
        "Second dev": (SECOND_SET, arguments.second),
        "Charades dev": (
            data / "annotations/charades_sta/charades_sta_train.txt",
            arguments.charades,
        ),
    }
    return [DevSet.load(name, *place) for name, place in places.items() if place[1]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    parser.add_argument("--model", default="default", help="or a tuned copy, or an ablation")
    arguments = parser.parse_args()
    sets = dev_sets(arguments)
    print(" " * 34 + "".join(f"{measure:>17}" for measure in MEASURES))
    with Library(model=arguments.model) as library:
        for dev in sets:
            for video in dev.videos.values():
                library.add(video)
            report(dev.name, list(on_own_videos(library, dev)))
        if arguments.second:
            translations = json.loads(TRANSLATIONS.read_text(encoding="utf-8"))
            for language, sentences in translations.items():
                reword = dict(zip(translations["English"], sentences, strict=True))
                print_ranking(language, list(on_own_videos(library, sets[1], reword)), ["RaNet"])
        clips = CaptionedClips.load(arguments.data / "clips")
        report("Open dev in an hour", list(inside_an_hour(library, sets[0], clips)), by_kind=False)


if __name__ == "__main__":
    main()
