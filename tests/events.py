"""Made-up videos of simple events, and the proof that the whole path learns from them."""

import csv
import json

import cv2
import numpy as np

from helpers import write_video, write_word_vectors
from ranet import Library, research

RATE, SIDE = 16, 96
COLOURS = {"red": (230, 30, 30), "green": (30, 210, 50), "blue": (40, 60, 240)}
EVENTS = [f"a {colour} {does}" for does in ("ball rolls by", "light flashes") for colour in COLOURS]


def _pictures(sentence, count, random):
    height, backwards = random.integers(38, 58), random.random() < 0.5
    for index in range(count):
        picture = random.integers(100, 130, (SIDE, SIDE, 3), dtype=np.uint8)
        colour = COLOURS[sentence.split()[1]]
        if "ball" in sentence:
            across = 25 + round(46 * abs(backwards - index / count))
            cv2.circle(picture, (across, int(height)), 22, colour, -1)
        elif index // 2 % 2:
            picture[:] = colour
        yield picture


def make_events(folder, videos, seconds, events, kinds, seed):
    """Write videos that each show `events` different events; return the rows that label them."""
    folder.mkdir(parents=True, exist_ok=True)
    random, rows = np.random.default_rng(seed), []
    for index in range(videos):
        name, pictures = f"{seed}-{index}.mp4", []
        shares = random.uniform(1, 2, events)
        edges = np.round(np.cumsum([0, *shares]) / shares.sum() * seconds * RATE).astype(int)
        chosen = random.choice(EVENTS[:kinds], events, replace=False)
        for sentence, first, after in zip(chosen, edges, edges[1:], strict=False):
            pictures += _pictures(sentence, after - first, random)
            rows.append([name, first / RATE, after / RATE, sentence])
        write_video(folder / name, pictures, RATE)
    return rows


def write_table(path, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([["video", "start", "end", "sentence"], *rows])
    return path


def prove_learning(folder, extractor, weights, sizes, epochs, **shape):
    """Extract, train and test. Return R@1 at IoU 0.5 on unseen videos, and with shuffled sentences.

    weights: their name and file. sizes: how many videos to train, validate and test on.
    """
    home, videos = folder / "home", folder / "videos"
    learn, check, test = (make_events(videos, n, seed=i, **shape) for i, n in enumerate(sizes))
    with Library(home) as library:
        words = write_word_vectors(folder / "words.txt", " ".join(EVENTS).split())
        library.models.install(["glove"], words)
        library.models.install([weights[0]], weights[1], custom=True)
    research.train(
        write_table(folder / "learn.csv", learn),
        validation=write_table(folder / "check.csv", check),
        name="events",
        preset="small",
        videos=videos,
        extractor=extractor,
        epochs=epochs,
        batch_size=4,
        home=home,
    )
    # Shuffle many times over, so that the result is near its expectation.
    sentences = np.random.default_rng(0).permutation([row[3] for row in test] * 10)
    mixed = [
        [*row[:3], sentence] for row, sentence in zip(test * 10, sentences.tolist(), strict=True)
    ]
    scores = []
    for name, rows in (("test", test), ("mixed", mixed)):
        lines = ({"video": v, "sentence": s, "windows": [[a, b]]} for v, a, b, s in rows)
        (folder / f"{name}.jsonl").write_text("\n".join(map(json.dumps, lines)))
        found = research.evaluate(
            folder / f"{name}.jsonl", videos=videos, model="events", home=home
        )
        scores.append(found["R1@0.5"])
    return scores
