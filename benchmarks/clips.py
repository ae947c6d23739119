"""Time clips: an exact H.264 one beside the `ffmpeg` command, a lossless one, and ProRes.

    python benchmarks/clips.py VIDEO... [--seconds 10]

The command gets the same encoder settings. Each time is the best of three, taken in turn.
"""

import argparse
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import av
from measuring import seconds

from feature_extractors.video.reader import read_info
from ranet import Moment, export_moments
from ranet.export.clips.exact import AAC_BITS_PER_SECOND, H264_OPTIONS

ROUNDS = 3


def with_ffmpeg(moment: Moment, path: Path) -> None:
    length, info = moment.end_seconds - moment.start_seconds, read_info(moment.video)
    command = ["ffmpeg", "-nostdin", "-v", "error", "-y", "-ss", str(moment.start_seconds)]
    command += ["-i", str(moment.video), "-t", str(length), "-c:v", "libx264"]
    command += [word for name, value in H264_OPTIONS.items() for word in (f"-{name}", value)]
    command += ["-vf", "yadif"] if info.stored.field_order != "progressive" else []
    command += ["-pix_fmt", "yuv420p", "-fps_mode", "passthrough", "-movflags", "faststart"]
    command += ["-c:a", "aac", "-b:a", str(AAC_BITS_PER_SECOND), "-ar", "48000", "-ac", "2"]
    subprocess.run([*command, path], check=True)


def frames_in(path: Path) -> int:
    with av.open(path) as file:
        return file.streams.video[0].frames


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", type=Path, nargs="+")
    parser.add_argument("--seconds", type=float, default=10)
    arguments = parser.parse_args()
    for video in map(Path.absolute, arguments.videos):
        whole = read_info(video).duration_seconds
        length = min(arguments.seconds, 0.8 * whole)
        moment = Moment(video, start := round((whole - length) / 2 + 0.01, 2), start + length)
        with tempfile.TemporaryDirectory() as folder:
            export = partial(export_moments, [moment], overwrite=True)
            works = {
                "ffmpeg": partial(with_ffmpeg, moment, Path(folder, "theirs.mp4")),
                "mp4": partial(export, Path(folder, "ours.mp4")),
                "lossless": partial(export, Path(folder, "copy.mov"), "lossless"),
                "prores": partial(export, Path(folder, "prores.mov")),
            }
            rounds = [{name: seconds(work) for name, work in works.items()} for _ in range(ROUNDS)]
            ours, theirs = (frames_in(Path(folder, name)) for name in ("ours.mp4", "theirs.mp4"))
        best = {name: min(each[name] for each in rounds) for name in works}
        print(
            f"{video.name}, {length:.1f} s: H.264 takes {best['mp4']:.2f} s, which is "
            f"{best['mp4'] / best['ffmpeg']:.2f}x ffmpeg's time ({ours} frames to its {theirs}). "
            "Lossless is "
            f"{length / best['lossless']:.0f}x real time ({best['lossless']:.2f} s), "
            f"and ProRes {length / best['prores']:.1f}x.",
            flush=True,
        )


if __name__ == "__main__":
    main()
