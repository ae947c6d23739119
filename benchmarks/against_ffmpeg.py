"""Compare how we read and cut a folder's videos with how the `ffmpeg` command does.

    python benchmarks/against_ffmpeg.py FOLDER [--clips]

For each file: its duration, its number of frames, the colours of five frames that we reach by
seeking, and how far its sound lies from ffmpeg's. With --clips, also a clip in each format.
Use a recent ffmpeg: 5.1 loses most of a phone's AMR sound.
"""

import argparse
import json
import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from feature_extractors.video import VideoReader
from feature_extractors.video.demuxer import Demuxer
from feature_extractors.video.sound import read_sound
from ranet import Moment, RanetError, export_moments

SIZE, RATE = (64, 48), 8000
MAX_SECONDS, MAX_LEVELS, MAX_LAG_SECONDS = 0.1, 4, 0.02
FOLLOW_STAMPS = "aresample=async=1:first_pts=0:min_hard_comp=0.03"


class Theirs:
    """A file as ffmpeg plays it, with times counted from its first frame.

    Like a player, it is told that untagged HD is BT.709, and to lay alpha over grey.
    """

    def __init__(self, path: Path) -> None:
        with VideoReader(path) as video, Demuxer(path) as demuxer:
            index, first = demuxer.picture.index, video.frame_at(0)
            heard = [n for n, track in enumerate(video.info.sound_tracks) if track.is_heard]
        probe = ["ffprobe", "-v", "quiet", "-show_streams", "-of", "json", path]
        stream = json.loads(subprocess.check_output(probe))["streams"][index]
        is_hd = stream["width"] >= 1280 or stream["height"] > 576
        matrix = ":in_color_matrix=bt709" * (is_hd and "color_space" not in stream)
        alpha = {"vp8": "libvpx", "vp9": "libvpx-vp9"}.get(stream["codec_name"])
        decoder = ["-c:v", alpha] if alpha and first.has_alpha else []
        steps = f"showinfo,scale={SIZE[0]}:{SIZE[1]}:flags=bilinear+accurate_rnd+full_chroma_int"
        with tempfile.TemporaryDirectory() as folder:
            pictures, sound = Path(folder, "pictures"), Path(folder, "sound")
            command = ["ffmpeg", "-nostdin", *decoder, "-i", path, "-map", f"0:{index}"]
            command += ["-vf", steps + matrix, "-fps_mode", "passthrough"]
            command += ["-pix_fmt", "rgba", "-f", "rawvideo", pictures]
            for track in heard[:1]:
                command += ["-map", f"0:a:{track}", "-af", FOLLOW_STAMPS]
                command += ["-ac", "1", "-ar", str(RATE), "-f", "f32le", sound]
            log = subprocess.run(command, capture_output=True, check=True).stderr
            rgba = np.fromfile(pictures, np.uint8).reshape(-1, *SIZE[::-1], 4).astype(float)
            samples = np.fromfile(sound, np.float32) if heard else np.zeros(0)
        times = np.array(re.findall(rb"n: *\d+ pts: *-?\d+ pts_time:(\S+)", log), float)
        self.pictures = 128 + (rgba[..., :3] - 128) * rgba[..., 3:] / 255
        lead = round(times[0] * RATE)
        self.times, self.sound = (
            times - times[0],
            np.pad(samples, (max(0, -lead), 0))[max(0, lead) :],
        )
        self.stated = float(stream.get("duration", 0)) if "nb_frames" in stream else 0
        self.is_hdr = stream.get("color_transfer") in {"smpte2084", "arib-std-b67"}
        self.step = float(np.diff(times)[-3:].max()) if len(times) > 1 else 0.0

    def at(self, seconds: float) -> np.ndarray:
        return self.pictures[max(0, np.searchsorted(self.times, seconds + 0.002) - 1)]


def lag_seconds(ours: np.ndarray, theirs: np.ndarray) -> float:
    """Return how much later our sound is, or infinity if it is another sound. Silence fits."""
    length = min(len(ours), len(theirs), 20 * RATE)
    if len(theirs) < RATE / 4 or theirs[: length or None].std() < 1e-3:
        return 0
    a, b = (each[:length] - each[:length].mean() for each in (ours, theirs))
    if not length or a.std() < 0.2 * b.std():
        return np.inf
    fits = np.fft.irfft(np.fft.rfft(a, 2 * length) * np.fft.rfft(b, 2 * length).conj())
    lags = np.arange(-min(RATE, length // 2), min(RATE, length // 2))
    good = lags[fits[lags] >= 0.98 * fits[lags].max()]  # A steady tone fits at many lags.
    is_alike = fits[lags].max() > 0.5 * length * a.std() * b.std()
    return float(good[np.abs(good).argmin()] / RATE) if is_alike else np.inf


def levels_apart(ours: np.ndarray, theirs: np.ndarray) -> float:
    """Compare blocks, since versions of FFmpeg place chroma a fraction of a pixel apart."""
    blocks = (ours - theirs).reshape(-1, 4, SIZE[0] // 4, 4, 3).mean(axis=(1, 3))
    return float(np.abs(blocks).mean(axis=(0, 1)).max())


def differences(path: Path, theirs: Theirs) -> Iterator[tuple[str, str]]:
    with VideoReader(path) as video:
        video.deinterlaces = False
        times, seconds = [frame.time_seconds for frame in video.frames()], video.end_seconds
        if video.is_cut_short or video.is_damaged:
            print(f"  {path.name} is said to be {'cut short' if video.is_cut_short else 'damaged'}")
        if len(times) != len(theirs.times):
            yield "frames", f"{len(times)} against {len(theirs.times)}"
        elif (apart := np.abs(times - theirs.times).max()) > 0.02:
            yield "frames", f"times up to {apart:.3f} s apart"
        picture_end, sound_end = theirs.times[-1] + theirs.step, len(theirs.sound) / RATE
        expected = sound_end if sound_end > picture_end + 0.5 else picture_end
        for name, own in (("measured", seconds), ("stated", video.info.duration_seconds)):
            if abs(own - expected) > MAX_SECONDS + theirs.step + 0.5 * (name == "stated"):
                yield "duration", f"{name} {own:.2f} against {expected:.2f}"
        count = min(len(times), len(theirs.times))
        chosen = [round(share * (count - 1)) for share in (0.9, 0.1, 0.5, 0.7, 0.3)]
        pictures = {n: video.frame_at(times[n]).rgb(SIZE) for n in chosen}
        apart = max(levels_apart(ours, theirs.pictures[n]) for n, ours in pictures.items())
        if apart > MAX_LEVELS and not theirs.is_hdr:  # ffmpeg leaves HDR pale.
            yield "colour", f"{apart:.1f} levels apart"
        origin = video.info.origin_seconds
    for start in (0, round(0.6 * seconds, 2)):
        ours = np.concatenate([np.zeros((0, 2)), *read_sound(path, origin, start, RATE)])
        lag = lag_seconds(ours.mean(axis=1) / 32768, theirs.sound[round(start * RATE) :])
        if abs(lag) > MAX_LAG_SECONDS:
            yield "sound", f"{lag:.3f} s late from {start} s"


def clip_differences(path: Path, theirs: Theirs) -> Iterator[tuple[str, str]]:
    first = round(0.4 * len(theirs.times))
    last = max(first + 1, min(round(0.8 * len(theirs.times)), first + 60))
    with VideoReader(path) as video:
        times = [frame.time_seconds for frame in islice(video.frames(), last + 1)]
    start, end = times[first], times[-1]
    with tempfile.TemporaryDirectory() as folder:
        for name, suffix in (("mp4", ".mp4"), ("prores", ".mov"), ("lossless", ".mov")):
            try:
                files = export_moments(
                    [Moment(path, start, end)], Path(folder, name + suffix), name
                )
            except RanetError as error:
                yield "refused", str(error)
                continue
            own = Theirs(files[0])
            said = (re.findall(rf"(\S+) s {w}", " ".join(files.notes)) for w in ("early", "late"))
            early, late = (sum(map(float, each)) for each in said)
            wanted, length = end - start + early + late, own.stated or own.times[-1] + own.step
            if abs(length - wanted) > MAX_SECONDS:
                yield name, f"{length:.2f} s for {wanted:.2f}"
            apart = levels_apart(own.at(early + 0.005), theirs.pictures[first])
            if apart > MAX_LEVELS and not (theirs.is_hdr and name == "mp4"):
                yield name, f"first frame {apart:.1f} levels apart"
            sound = theirs.sound[round(start * RATE) : round(end * RATE)]
            if abs(lag := lag_seconds(own.sound[round(early * RATE) :], sound)) > MAX_LAG_SECONDS:
                yield name, f"sound {lag:.3f} s late"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", type=Path, nargs="+", metavar="FOLDER")
    parser.add_argument("--clips", action="store_true")
    arguments, counts = parser.parse_args(), Counter[str]()
    files = [f for p in arguments.paths for f in (sorted(p.iterdir()) if p.is_dir() else [p])]
    for path in map(Path.absolute, files):
        found: list[tuple[str, str]] = []
        try:
            theirs = Theirs(path)
            found += differences(path, theirs)
            found += clip_differences(path, theirs) if arguments.clips else ()
        except (RanetError, subprocess.CalledProcessError) as error:
            found.append(("unread", str(error)[-200:]))
        counts.update({kind for kind, _ in found} or ["agree"])
        for kind, text in found:
            print(f"{path.name}: {kind}: {text}", flush=True)
    print(f"Of {len(files)} files: {', '.join(f'{n} {kind}' for kind, n in counts.most_common())}")


if __name__ == "__main__":
    main()
