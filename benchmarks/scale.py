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
from ranet_core.head.scoring import SHORTFALL_UNIT
from ranet_core.ranking import best_spans
from ranet_core.training.splices import CaptionedClips

SIZES = {"10h": (10, 3600), "100h": (100, 3600), "1000h": (1000, 3600), "files": (10_000, 20)}
TOP = 5


def exhaustive(library: Library, query: str) -> list[tuple[str, float, float]]:
    """Return what scoring every window would. A score cannot exceed the factor that the window's
    best snippet allows, so windows whose factor is under the fifth score cannot matter."""
    scope, ranker = library._footage.within(None), library.model.ranker
    videos, paths = list(scope.entries), [entry.path.name for entry in scope.entries.values()]
    search, peaks = ranker.search(query, videos), []
    for video in range(len(videos)):
        similarity, times = (
            search.similarity(video),
            ranker.corpus(videos).snippets(video).times_seconds,
        )
        peaks += [similarity[a:b].max() for a, b in np.searchsorted(times, search.bounds(video))]
    ceilings = np.exp((np.array(peaks) + 0.001 - search.bests[0]) / SHORTFALL_UNIT)
    order, best = np.argsort(-ceilings), []
    for at in range(0, len(order), 32):
        if len(best) == TOP and ceilings[order[at]] < best[-1][0]:
            break
        for few in range(at, at + 32, 4):
            search.score(order[few : few + 4].tolist())
        spans = ((v, s) for v, maps in search.maps.items() for s in best_spans(maps, 0, TOP))
        best = sorted(
            ((s.score, v, s.start_seconds, s.end_seconds) for v, s in spans), reverse=True
        )
        best = best[:TOP]
    return [(paths[video], start, end) for _, video, start, end in best]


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
