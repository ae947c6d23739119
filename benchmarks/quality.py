"""Measure the default model's answers, beside two baselines on float32 features.

DATA holds `videos/` (the open dev set), `annotations/` and `clips/`. Intervals are 95%, from a
bootstrap over videos, since the queries of one video are not independent.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import compress

import numpy as np
from dev_sets import SECOND_SET, Clips, DevSet, add_arguments, dev_sets, hide_in_an_hour
from reference import encoded, in_float32

from ranet import Library, SearchResult
from ranet_core import Snippets
from ranet_core.data.records import Annotation
from ranet_core.head.search import OneVideo, Search
from ranet_core.metrics import (
    MAP_RANKS,
    auroc,
    calibration_error,
    covered_f1,
    query_scores,
    shows,
)
from ranet_core.records import MATCH_SCORE, Span
from ranet_core.windows import snippet_edges

MEASURES = ("R1@0.5", "R1@0.7", "R5@0.5", "mIoU", "mAP")
TRANSLATIONS = SECOND_SET.with_name("translations.json")
COMMON_THINGS = ("man", "woman", "girl", "boy", "car", "dog", "crowd")
BASELINE_SECONDS, LONG_TAKE_SECONDS = 8, 300


@dataclass(frozen=True)
class Outcome:
    query: Annotation
    spans: list[Span]
    scores: Sequence[float] = ()

    @staticmethod
    def of(query: Annotation, result: SearchResult) -> "Outcome":
        return Outcome(query, [m.span for m in result], [m.score for m in result])

    @property
    def best(self) -> float:
        return max(self.scores, default=0)

    def measure(self, name: str) -> float:
        return query_scores(self.spans, self.query.windows)[name]


def peak_baseline(similarity: np.ndarray) -> tuple[int, int]:
    """Grow from the best second while similarity stays above the midpoint of its peak and mean."""
    low = np.flatnonzero(similarity < (similarity.max() + similarity.mean()) / 2)
    best = similarity.argmax()
    return low[low < best].max(initial=-1) + 1, low[low > best].min(initial=len(similarity))


def fixed_baseline(similarity: np.ndarray) -> tuple[int, int]:
    """Take the eight seconds with the highest mean."""
    count = min(BASELINE_SECONDS, len(similarity))
    first = np.convolve(similarity, np.ones(count), "valid").argmax()
    return first, first + count


def baseline(rule: Callable, dev: DevSet, features: dict[str, Snippets]) -> Iterator[Outcome]:
    for query in dev.queries:
        similarity = features[query.video].vectors @ encoded(query.sentence)
        start, end = snippet_edges(features[query.video])[list(rule(similarity))]
        yield Outcome(query, [(start, end)], [float(similarity.max())])


def with_interval(outcomes: Sequence[Outcome], values: Sequence[float]) -> str:
    by_video = defaultdict(list)
    for each, value in zip(outcomes, values, strict=True):
        by_video[each.query.video].append(value)
    sums, counts = np.array([(sum(own), len(own)) for own in by_video.values()]).T
    draws = np.random.default_rng(0).integers(len(sums), size=(1000, len(sums)))
    low, high = np.percentile(sums[draws].sum(1) / counts[draws].sum(1), [2.5, 97.5])
    return f"{np.mean(values):.1f} ({low:.0f}-{high:.0f})"


def print_ranking(title: str, outcomes: Sequence[Outcome]) -> None:
    present = [each for each in outcomes if each.query.windows]
    cells = (with_interval(present, [each.measure(name) for each in present]) for name in MEASURES)
    print(f"{title:<40}{len(present):>4}" + "".join(f"{cell:>16}" for cell in cells))


def print_kinds(outcomes: Sequence[Outcome]) -> None:
    for kind in sorted({each.query.kind for each in outcomes} - {"", "absent"}):
        print_ranking(f"    {kind}", [each for each in outcomes if each.query.kind == kind])


def bests(outcomes: Sequence[Outcome]) -> list[np.ndarray]:
    """Return the best scores of the present queries, and of the absent ones."""
    return [
        np.array([each.best for each in outcomes if bool(each.query.windows) == is_present])
        for is_present in (True, False)
    ]


def print_scores(outcomes: Sequence[Outcome]) -> None:
    present, absent = bests(outcomes)
    line = f"    not found: {(present < MATCH_SCORE).mean():.1%} of present"
    if len(absent):
        line += (
            f", {(absent < MATCH_SCORE).mean():.1%} of absent; AUROC {auroc(present, absent):.3f}"
        )
    matches = [
        (o.spans[: sum(s >= MATCH_SCORE for s in o.scores)], o.query.windows) for o in outcomes
    ]
    line += f"; F1 {covered_f1(matches):.3f}; calibration error"
    for top in (1, 5):
        scores = np.concatenate([each.scores[:top] for each in outcomes])
        are_true = np.concatenate([shows(o.spans[:top], o.query.windows) for o in outcomes])
        line += f" {calibration_error(scores, are_true):.3f} (top {top})"
    print(line)


def print_further_occurrences(outcomes: Sequence[Outcome]) -> None:
    """Of each query's occurrences of a second or more, take all but the one that scores best."""
    further = []
    for each in outcomes:
        lasting = [(start, end) for start, end in each.query.windows if end - start >= 1]
        own = [max(compress(each.scores, shows(each.spans, [w])), default=0) for w in lasting]
        further += sorted(own)[:-1]
    if further:
        matches, lost = np.mean([(s >= MATCH_SCORE, s < 0.1) for s in further], axis=0)
        print(f"    {len(further)} further occurrences: {matches:.0%} match, {lost:.0%} under 0.1")


def on_own_videos(library: Library, dev: DevSet) -> list[Outcome]:
    """No query here has more matches than this lists."""
    return [
        Outcome.of(q, library.find(q.sentence, dev.videos[q.video], 5 * MAP_RANKS, "picture"))
        for q in dev.queries
    ]


def print_as_library(library: Library, dev: DevSet) -> None:
    """A moment in another clip counts as wrong, although some of them do show the query."""
    rows = []
    for query in (query for query in dev.queries if query.windows):
        result = library.find(query.sentence, dev.videos.values(), 1, "picture")
        is_own = result[0].video == dev.videos[query.video].absolute()
        is_hit = is_own and Outcome.of(query, result).measure("R1@0.5") > 0
        rows.append((is_own, is_hit, result.found, result.match))
    own, hit, found, score = np.mean(rows, axis=0)
    print(f"    as one library: right video {own:.1%}, and IoU 0.5 too {hit:.1%}; ", end="")
    print(f"found {found:.1%}, mean score {score:.2f}")


def print_bare_names(library: Library, dev: DevSet) -> None:
    """Ask for "a car" in each clip where a present query speaks of one, and so on."""
    ranker, rows = library.model.ranker, []
    for thing in COMMON_THINGS:
        typed = ranker.text.encode([name := f"a {thing}"])
        for clip in {q.video for q in dev.queries if q.windows and thing in q.sentence.split()}:
            plain = Search(ranker.head, OneVideo(library.features(dev.videos[clip])), typed)
            rows.append((library.find(name, dev.videos[clip], 1).match, plain.best(1)[0].score))
    found, as_typed = np.mean(np.array(rows) >= MATCH_SCORE, axis=0)
    print(f"    {len(rows)} bare names: {found:.0%} found, and {as_typed:.0%} if read as typed")


def played_for_minutes(library: Library, dev: DevSet) -> Iterator[Outcome]:
    """Play each clip for which a query is true throughout, back and forth, across many windows."""
    for query in (query for query in dev.queries if query.kind == "whole"):
        vectors = library.features(dev.videos[query.video]).vectors
        rows = np.resize(np.r_[vectors, vectors[::-1]], (LONG_TAKE_SECONDS, vectors.shape[1]))
        library.use_features("long", Snippets.spread(rows, LONG_TAKE_SECONDS))
        whole = replace(query, windows=((0, LONG_TAKE_SECONDS),))
        yield Outcome.of(whole, library.find(query.sentence, "long", MAP_RANKS, "picture"))


def inside_an_hour(library: Library, dev: DevSet, clips: Clips) -> Iterator[Outcome]:
    distractors = [clips.frames[first:after] for first, after in clips.rows]
    for seed, (name, video) in enumerate(dev.videos.items()):
        own = [query for query in dev.queries if query.video == name]
        features, queries = hide_in_an_hour(library.features(video), own, distractors, seed)
        library.use_features("hour", features)
        for query in queries:
            yield Outcome.of(query, library.find(query.sentence, "hour", MAP_RANKS))


def print_model(library: Library, dev: DevSet, clips: Clips) -> None:
    list(library.add_each(dev.videos.values()))
    print_ranking(f"{dev.name}: {library.model.name}", outcomes := on_own_videos(library, dev))
    print_kinds(outcomes)
    print_scores(outcomes)
    print_further_occurrences(outcomes)
    if dev.name == "Main dev":
        print_as_library(library, dev)
        print_bare_names(library, dev)
        print_ranking("    whole, played for minutes", list(played_for_minutes(library, dev)))
    elif dev.name == "Open dev":
        print_ranking("    inside an hour", outcomes := list(inside_an_hour(library, dev, clips)))
        print_scores(outcomes)


def print_references(library: Library, dev: DevSet) -> None:
    features = {name: in_float32(video, library.home.cache) for name, video in dev.videos.items()}
    for title, rule in (("peak", peak_baseline), ("8 seconds", fixed_baseline)):
        print_ranking(f"{dev.name}: {title}", outcomes := list(baseline(rule, dev, features)))
        print_kinds(outcomes)
    if len((scores := bests(outcomes))[1]):
        print(f"    AUROC of the best cosine {auroc(*scores):.3f}")
    with Library() as exact:
        for name, video in dev.videos.items():
            exact.use_features(video, features[name])
        print_ranking(f"{dev.name}: default, on float32", on_own_videos(exact, dev))


def print_languages(library: Library, dev: DevSet) -> None:
    translations = json.loads(TRANSLATIONS.read_text(encoding="utf-8"))
    for language, sentences in translations.items():
        reword = dict(zip(translations["English"], sentences, strict=True))
        own = [replace(q, sentence=reword[q.sentence]) for q in dev.queries if q.sentence in reword]
        print_ranking(language, outcomes := on_own_videos(library, replace(dev, queries=own)))
        print_scores(outcomes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    parser.add_argument("--models", nargs="+", help="tuned copies or ablations, with no baselines")
    arguments = parser.parse_args()
    sets, clips = dev_sets(arguments), Clips.load(arguments.data / "clips")
    print(" " * 44 + "".join(f"{measure:>16}" for measure in MEASURES))
    encode = None
    for model in arguments.models or ["default"]:
        with Library(model=model) as library:
            text = library.model.ranker.text  # Each sentence is encoded once, for all the models.
            encode = encode or cache(text.encode)
            text.encode = lambda sentences, encode=encode: encode(tuple(sentences))
            for dev in sets.values():
                print_model(library, dev, clips)
                if not arguments.models:
                    print_references(library, dev)
            if arguments.second and not arguments.models:
                print_languages(library, sets["Second dev"])


if __name__ == "__main__":
    main()
