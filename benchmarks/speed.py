"""Print the speed targets beside what this machine does, then time every other feature.

The videos are 1080p30 H.264 MP4s of about a minute, as `make_footage.py` makes. Run it on a
display, or through scripts/with_display.sh. It needs 12 GB of temporary space.
"""

import argparse
import shutil
import sys
import time
from contextlib import suppress
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import features
import numpy as np
import torch
from dev_sets import Clips
from libraries import generate, made_up_videos
from make_footage import make_footage
from measuring import RANET, machine, ratio, repeat, row, run, seconds
from plain import PlainPipeline
from profile_indexing import profile

from ranet import Library, Progress
from ranet_resources import SAMPLE_VIDEO

QUERIES = ("a dog", "a chef", "two children", "a singer", "a red car", "an old man", "a robot")
WATCH_SECONDS = 60


class AnsweredError(Exception):
    pass


def time_indexing(library: Library, plain: PlainPipeline, videos: dict[Path, str]) -> float:
    """Both have their model loaded. Return the plain pipeline's seconds for each of video."""
    paces = []
    for video, target in videos.items():
        slow, ours = (
            seconds(lambda v=video: plain.index(v)),
            seconds(lambda v=video: library.add(v)),
        )
        row(f"Indexing {video.name}", target, ratio(slow, ours))
        paces.append(slow / library.features(video).end_seconds)
    return min(paces)


def time_first_answer(library: Library, hour: Path, plain_pace: float) -> None:
    def ask(progress: Progress) -> None:
        if progress.task.startswith("Indexing") and progress.total:
            assert library.find("a letter", hour).scores[hour].times_seconds[-1] > 3590
            raise AnsweredError

    began = time.perf_counter()
    with suppress(AnsweredError):
        library.add(hour, ask)
    ours = time.perf_counter() - began
    row("First answer on an hour (plain: from its pace)", "50x", ratio(3600 * plain_pace, ours))


def time_queries(home: Path, plain: PlainPipeline, clips: Clips) -> None:
    generate(home, clips, 1, 3600)
    matrix = torch.from_numpy(next(made_up_videos(clips, 1, 3600))).float()
    with Library(home) as library:
        library.find("warming up"), plain.query("warming up", matrix)
        times = [
            (
                seconds(lambda q=q: plain.query(q, matrix)),
                seconds(lambda q=q: library.find(q)),
                seconds(lambda q=q: library.model.ranker.text.encode([q])),
            )
            for q in QUERIES
        ]
        slow, ours, text = np.median(times, axis=0)
        row("A warm query on an hour", "2x", ratio(slow, ours))
        row("  its text pass alone", "", ratio(slow, text))
        row("Index of an hour", "10 MB", f"{library.size_bytes() / 1e6:.1f} MB")
    np.save(home / "plain.npy", matrix)
    script = Path(__file__).with_name("plain.py")
    slow = median(run(home, sys.executable, script, q, home / "plain.npy")[0] for q in QUERIES[:3])
    ours = median(run(home, *RANET, "find", query)[0] for query in QUERIES[:3])
    row("A cold `ranet find`", "2x", ratio(slow, ours))


def measure_memory(folder: Path, video: Path) -> None:
    """Open each video in the window, with its worker and both towers, and let it index a while."""
    make_footage(folder / "4k.mp4", [video], seconds=10, size=(3840, 2160))
    for title, source, length in (
        ("10 minutes, 1080p", video, 600),
        ("3 hours, 1080p", video, 10_800),
        ("10 minutes, 4K", folder / "4k.mp4", 600),
    ):
        long = repeat(source, folder / "long.mp4", length)
        _, peak = run(folder / "home", *RANET, long, at_most=WATCH_SECONDS)
        row(f"Peak memory in the first minute: {title}", "2 GB", f"{peak:.2f} GB")
        shutil.rmtree(folder / "home" / "index")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", type=Path, metavar="CLIPS", help="see docs/speed.md")
    parser.add_argument("--edited", type=Path, nargs="+", required=True, metavar="VIDEO")
    parser.add_argument("--fixed", type=Path, nargs="+", required=True, metavar="VIDEO")
    parts = ("indexing", "queries", "memory", "features")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    arguments = parser.parse_args()
    videos = {v.absolute(): "5x" for v in arguments.edited} | {
        v.absolute(): "10x" for v in arguments.fixed
    }
    first, clips = next(iter(videos)), Clips.load(arguments.clips)
    print(machine())
    with TemporaryDirectory() as temporary, Library(Path(temporary, "home")) as library:
        folder, plain = Path(temporary), PlainPipeline()
        plain.encode([np.zeros((224, 224, 3), np.uint8)])
        library.add(SAMPLE_VIDEO)
        library.find("warming up")
        if "indexing" in arguments.only:
            pace = time_indexing(library, plain, videos)
            time_first_answer(library, repeat(first, folder / "long.mp4", 3600), pace)
            print(*(f"  {profile(video, library.home)}" for video in videos), sep="\n")
        if "queries" in arguments.only:
            time_queries(folder / "hour", plain, clips)
        if "memory" in arguments.only:
            shutil.rmtree(folder / "home" / "index")
            measure_memory(folder, first)
        if "features" in arguments.only:
            features.time_features(folder / "features", first, clips, library.home.cache)


if __name__ == "__main__":
    main()
