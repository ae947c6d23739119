"""Search generated libraries: speed, memory, and agreement with scoring every window."""

import argparse
import json
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import torch
from dev_sets import Clips
from libraries import generate, made_up_videos
from measuring import RANET, machine, ratio, row, run, seconds
from plain import PlainPipeline

from ranet import Library, SearchResult

SIZES = {"10h": (10, 3600), "100h": (100, 3600), "1000h": (1000, 3600), "files": (10_000, 20)}
AGREEMENT_QUERIES = {"10h": 60, "100h": 10, "1000h": 1, "files": 10}
TOP = 5
ODD_THINGS = [
    *(
        "a walrus on an ice floe",
        "a beekeeper lifts a honeycomb",
        "a hot-air balloon over vineyards",
    ),
    *("a woman plays the harp", "a glassblower at a furnace", "a peacock spreads its tail"),
    *("a steam train crosses a viaduct", "a potter shapes a vase", "sheep being sheared"),
    *("a kangaroo hops across a road", "a lighthouse in a storm", "a man plays the bagpipes"),
]
"""Things that are unlikely to be in a thousand web clips, though nobody has checked."""


def exhaustive(library: Library, query: str) -> list[list[tuple[str, float, float]]]:
    """Return the best moments, and every match, as scoring every window gives them."""
    scope, ranker = library.searcher.scopes.within(None), library.model.ranker
    search = ranker.search(query, scope.videos)
    search.score(range(len(ranker.corpus(scope.videos).table.ranges)))
    return [
        [(scope.entries[each.video].path.name, *each.span) for each in search.best(top)]
        for top in (TOP, None)
    ]


def places(result: SearchResult) -> list[tuple[str, float, float]]:
    return [(moment.video.name, *moment.span) for moment in result]


def measure_agreement(name: str, library: Library, queries: list[str]) -> None:
    same = listed = matches = 0
    for query in queries:
        best, every = exhaustive(library, query)
        same += best == places(library.find(query, top=TOP))
        listed += len({*every} & {*places(library.find(query, top=None))})
        matches += len(every)
    row(f"{name}: top 5 as with every window", "95%", f"{same} of {len(queries)}")
    row(f"{name}: matches that --all lists", "", f"{listed} of {matches}")


def measure(name: str, home: Path, clips: Clips, queries: list[str]) -> None:
    generate(home, clips, *SIZES[name])
    with Library(home) as library:
        library.find("warming up")
        times = [seconds(partial(library.find, query, top=TOP)) for query in queries]
        for title, top in (("1,000 moments", 1000), ("every match", None)):
            # Another spelling, so that the sentence is encoded again, as it was for the five.
            asking = (
                partial(library.find, f"{q} " + " " * bool(top), top=top) for q in queries[:9]
            )
            took = median(map(seconds, asking))
            goal = "10x" * (name == "10h" and bool(top))
            row(f"{name}: {title}, against 5", goal, f"{took / median(times):.1f}x ({took:.2f} s)")
        for title, own in (("captions", queries), ("odd things", ODD_THINGS)):
            found = sum(library.find(query, top=1).found for query in own)
            row(f"{name}: {title} found", "", f"{found} of {len(own)}")
        measure_agreement(name, library, queries[: AGREEMENT_QUERIES[name]])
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
    parser.add_argument("clips", type=Path, metavar="CLIPS", help="see docs/speed.md")
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--queries", type=int, default=60)
    arguments = parser.parse_args()
    lines = (arguments.clips / "clips.jsonl").read_text(encoding="utf-8").splitlines()
    queries = [json.loads(line)["captions"][4] for line in lines[-arguments.queries :]]
    print(machine())
    for name in arguments.sizes:
        with TemporaryDirectory() as home:
            measure(name, Path(home), Clips.load(arguments.clips), queries)


if __name__ == "__main__":
    main()
