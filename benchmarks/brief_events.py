"""Lay captions and small objects of 1, 2 and 3 s over real footage, and count those found.

The reference is the published tower, in float32, on the middle frame of every second. An event
is seen if the second most like its query lies in it, and found if the first moment holds it and
scores 0.5 or more. A pan is a window that moves slowly across the footage.
"""

import argparse
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle, islice, product
from pathlib import Path

import av
import cv2
import numpy as np
from reference import encoded, in_float32

from feature_extractors.video import SampleGrid, VideoReader, sample_frames
from ranet import Library
from ranet_core import Snippets

RATE, SECONDS, EVENTS, SIZE = 25, 30, 6, (640, 360)
KEYFRAME_GAPS = (25, 250, 12)
CAPTIONS = ("BREAKING NEWS", "CHAPTER TWO", "SALE ENDS FRIDAY", "Berlin, 1989", "GOAL", "Subscribe")
OBJECTS = ("a red ball", "a yellow star", "a stop sign", "a smiley face", "a green arrow")
FONT, WHITE, BLACK = cv2.FONT_HERSHEY_DUPLEX, (255, 255, 255), (0, 0, 0)


@dataclass(frozen=True)
class Event:
    what: str
    start_seconds: float
    seconds: int
    place: tuple[int, int]
    radius: int

    @property
    def query(self) -> str:
        return self.what if self.what in OBJECTS else f"the caption {self.what}"

    def draw(self, picture: np.ndarray) -> None:
        (x, y), r = self.place, self.radius

        def polygon(radii: Sequence[float], turn: float, colour: tuple[int, ...]) -> None:
            angles = turn + np.arange(len(radii)) * 2 * np.pi / len(radii)
            corners = np.stack([np.sin(angles), -np.cos(angles)], 1) * np.c_[radii] * r + (x, y)
            cv2.fillPoly(picture, [corners.astype(np.int32)], colour, cv2.LINE_AA)

        def write(text: str, middle: tuple[int, int], scale: float) -> None:
            (width, height), _ = cv2.getTextSize(text, FONT, scale, 2)
            for colour, shift in ((BLACK, 2), (WHITE, 0)):
                corner = middle[0] - width // 2 + shift, middle[1] + height // 2 + shift
                cv2.putText(picture, text, corner, FONT, scale, colour, 2, cv2.LINE_AA)

        match self.what:
            case "a red ball":
                cv2.circle(picture, (x, y), r, (210, 20, 20), -1, cv2.LINE_AA)
                cv2.circle(picture, (x - r // 3, y - r // 3), r // 5, (255, 170, 170), -1)
            case "a yellow star":
                polygon([1.2, 0.5] * 5, 0, (255, 220, 0))
            case "a stop sign":
                polygon([1.1] * 8, np.pi / 8, (200, 0, 0))
                write("STOP", (x, y), r / 45)
            case "a smiley face":
                cv2.circle(picture, (x, y), r, (255, 220, 0), -1, cv2.LINE_AA)
                cv2.ellipse(picture, (x, y), (r * 3 // 5,) * 2, 0, 20, 160, BLACK, 3)
                for side in (-1, 1):
                    cv2.circle(picture, (x + side * r // 3, y - r // 3), r // 8, BLACK, -1)
            case "a green arrow":
                cv2.arrowedLine(picture, (x - r, y), (x + r, y), (0, 220, 0), r // 3, tipLength=0.4)
            case _:
                write(self.what, (SIZE[0] // 2, y), r / 32)


def draw_events(random: np.random.Generator) -> list[Event]:
    """Each has a slot of its own, and starts at any instant of it."""
    slot, half = SECONDS / EVENTS, EVENTS // 2
    things = [str(x) for own in (CAPTIONS, OBJECTS) for x in random.permutation(own)[:half]]
    lengths = [1, 2, 3] * (EVENTS // 3)
    return [
        Event(
            things[at],
            slot * number + random.uniform(0.2, slot - lengths[at] - 0.2),
            lengths[at],
            (int(random.integers(80, 560)), int(random.integers(60, 310))),
            int(random.integers(24, 40)),
        )
        for number, at in enumerate(random.permutation(EVENTS))
    ]


def write_footage(path: Path, source: Path, pans: bool, events: list[Event], gap: int) -> None:
    """A short source plays back and forth."""
    width, height = (round(side * (1.4 if pans else 1)) for side in SIZE)
    with VideoReader(source) as reader:
        sampled = islice(sample_frames(reader.frames(), SampleGrid(1 / RATE)), SECONDS * RATE)
        frames = [frame.rgb((width, height)) for _, frame in sampled]
    options = {"preset": "veryfast", "x264-params": f"cpu-independent=1:keyint={gap}"}
    with av.open(path, "w") as out:
        stream = out.add_stream("libx264", RATE, options)
        stream.width, stream.height = SIZE
        for index, frame in enumerate(islice(cycle(frames + frames[::-1]), SECONDS * RATE)):
            left, top = (width - SIZE[0]) * index // (SECONDS * RATE), (height - SIZE[1]) // 2
            picture = frame[top : top + SIZE[1], left : left + SIZE[0]].copy()
            for event in events:
                if 0 <= index / RATE - event.start_seconds < event.seconds:
                    event.draw(picture)
            out.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        out.mux(stream.encode(None))


def outcomes(library: Library, features: Snippets, event: Event) -> Iterator[str]:
    start, end = event.start_seconds, event.start_seconds + event.seconds
    peak = features.times_seconds[(features.vectors @ encoded(event.query)).argmax()]
    if start - 1 / RATE <= peak <= end + 1 / RATE:
        yield "seen"
    library.use_features("events", features)
    result = library.find(event.query, "events", 1)
    if result.found and result[0].start_seconds < (start + end) / 2 < result[0].end_seconds:
        yield "found"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--still", type=Path, nargs="+", required=True, help="fixed cameras")
    parser.add_argument("--hand-held", type=Path, nargs="+", required=True)
    parser.add_argument("--videos", type=int, default=9, help="of each kind")
    parser.add_argument("--models", nargs="+", default=["default"])
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    random, counts = np.random.default_rng(arguments.seed), Counter[tuple[str, ...]]()
    kinds = {"still": arguments.still, "panning": arguments.still, "hand-held": arguments.hand_held}
    libraries = {model: Library(model=model) for model in arguments.models}
    with tempfile.TemporaryDirectory() as folder, Library() as indexing:
        for kind, number in product(kinds, range(arguments.videos)):
            video, events = Path(folder, f"{kind}-{number}.mp4"), draw_events(random)
            source = kinds[kind][number // len(KEYFRAME_GAPS) % len(kinds[kind])]
            gap = KEYFRAME_GAPS[number % len(KEYFRAME_GAPS)]
            write_footage(video, source, kind == "panning", events, gap)
            indexing.add(video)
            both = in_float32(video, indexing.home.cache), indexing.features(video)
            indexing.remove(video)
            for (model, library), event in product(libraries.items(), events):
                wanted, got = ({*outcomes(library, features, event)} for features in both)
                for group in (kind, f"{event.seconds} s", "all"):
                    counts[model, group] += 1
                    counts.update((model, group, each, "reference") for each in wanted)
                    counts.update((model, group, each, "both") for each in wanted & got)
                    counts.update((model, group, each, "only ours") for each in got - wanted)
    for place in product(libraries, (*kinds, "1 s", "2 s", "3 s", "all")):
        cells = (
            f"{each} {counts[*place, each, 'both']} of the reference's "
            f"{counts[*place, each, 'reference']}, and {counts[*place, each, 'only ours']} more"
            for each in ("seen", "found")
        )
        print(f"{', '.join(place)}, {counts[place]} events: {'; '.join(cells)}")


if __name__ == "__main__":
    main()
