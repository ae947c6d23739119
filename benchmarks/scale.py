"""Search generated libraries: speed, memory, and agreement with scoring every window."""

import argparse
import json
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import torch
from libraries import generate, made_up_videos
from measuring import RANET, machine, ratio, row, run, seconds
from plain import PlainPipeline

from ranet import Library
from ranet_core.head.scoring import SHORTFALL_UNITS
from ranet_core.ranking import best_spans
from ranet_core.training.splices import CaptionedClips
from ranet_core.windows import window_bounds

SIZES = {"10h": (10, 3600), "100h": (100, 3600), "1000h": (1000, 3600), "files": (10_000, 20)}
TOP = 5


def exhaustive(library: Library, query: str) -> list[tuple[str, float, float]]:
    """Return what scoring every window would. A score cannot exceed the factor that the window's
    best snippet allows, so windows whose factor is under the fifth score cannot matter."""
    scope, ranker = library.searcher.scopes.within(None), library.model.ranker
    corpus, search, peaks = ranker.corpus(scope.videos), ranker.search(query, scope.videos), []
    for video in range(len(scope.videos)):
        similarity, snippets = search.similarity(video), corpus.snippets(video)
        rows = np.searchsorted(snippets.times_seconds, window_bounds(snippets))
        peaks += [similarity[a:b].max() for a, b in rows]
    unit = SHORTFALL_UNITS * float(ranker.head.banks.cosine_unit)
    ceilings = np.exp((np.array(peaks) + 0.001 - search.bests[0]) / unit)
    order, best = np.argsort(-ceilings), []
    for at in range(0, len(order), 32):
        if len(best) == TOP and ceilings[order[at]] < best[-1].score:
            break
        for few in range(at, at + 32, 4):
            windows = order[few : few + 4].tolist()
            search.score(windows, {v: corpus.snippets(v) for v in corpus.table.videos_of(windows)})
        best = best_spans(search.maps, 0, TOP)
    return [(scope.entries[each.video].path.name, *each.span) for each in best]


def measure(name: str, home: Path, clips: CaptionedClips, queries: list[str]) -> None:
    generate(home, clips, *SIZES[name])
    with Library(home) as library:
        library.find("warming up")
        times, answers = [], []
        for query in queries:
            times.append(seconds(lambda query=query: answers.append(library.find(query, top=TOP))))
        found = [[(m.video.name, m.start_seconds, m.end_seconds) for m in a] for a in answers]
        agreeing = sum(own == exhaustive(library, q) for q, own in zip(queries, found, strict=True))
        row(f"{name}: top 5 as with every window", "95%", f"{agreeing} of {len(queries)}")
        row(f"{name}: rescan", "", f"{seconds(library.refresh):.2f} s")
    if name == "1000h":  # A plain query would need 11 GB.
        row(f"{name}: warm query", "", f"{median(times):.2f} s")
    else:
        plain = PlainPipeline()
        matrix = torch.from_numpy(np.concatenate(list(made_up_videos(clips, *SIZES[name])))).float()
        slow = median(seconds(lambda q=q: plain.query(q, matrix)) for q in queries[:15])
        row(f"{name}: warm query", "2x" * (name == "100h"), ratio(slow, median(times)))
    took, peak = run(home, *RANET, "find", "a dog runs on a beach")
    row(f"{name}: cold `ranet find`", "2 GB", f"{took:.1f} s, {peak:.2f} GB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", type=Path, metavar="CLIPS", help="see the model card")
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--queries", type=int, default=60)
    arguments = parser.parse_args()
    lines = (arguments.clips / "clips.jsonl").read_text(encoding="utf-8").splitlines()
    queries = [json.loads(line)["captions"][4] for line in lines[-arguments.queries :]]
    print(machine())
    for name in arguments.sizes:
        with TemporaryDirectory() as home:
            measure(name, Path(home), CaptionedClips.load(arguments.clips), queries)


if __name__ == "__main__":
    main()
