"""Generated libraries: real features, varied so that no two videos are alike, behind stub files."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from dev_sets import Clips

from feature_extractors.video import thumbnails
from ranet import Library
from ranet.identity import KnownFile
from ranet.index.drives import Drives
from ranet.store.catalogue import Catalogue, Coverage, Entry
from ranet.store.features import FeatureStore, Maker
from ranet.store.words import EMBEDDED, Track, WordStore
from ranet_core import Snippets


def made_up_videos(clips: Clips, count: int, seconds: int) -> Iterator[np.ndarray]:
    """Join clips at random, each blended with one frame of another, as if set in another place."""
    random, frames = np.random.default_rng(0), clips.frames
    for _ in range(count):
        parts, length = [], 0
        while length < seconds:
            first, after = clips.rows[random.integers(len(clips.rows))]
            share = random.uniform(0.1, 0.5)
            parts.append((1 - share) * frames[first:after] + share * random.choice(frames))
            length += after - first
        rows = np.concatenate(parts)[:seconds]
        yield rows / np.linalg.norm(rows, axis=1, keepdims=True)


def generate(home: Path, clips: Clips, count: int, seconds: int) -> None:
    library, folder = Library(home), home / "videos"
    encoder, catalogue = library.model.encoder, Catalogue(library.home.index)
    store, entries = FeatureStore(library.home.index, encoder), []
    drives, words = Drives(catalogue), WordStore(library.home.index)
    folder.mkdir()
    for number, rows in enumerate(made_up_videos(clips, count, seconds)):
        path = folder / f"{number:05}.mp4"
        path.write_text(str(number))
        file = KnownFile.read(path)
        entries.append(Entry(file, drives.of(path), file.sample))
        grey = np.full((seconds, thumbnails.HEIGHT, thumbnails.WIDTH), 128, np.uint8)
        snippets = replace(Snippets.spread(rows, seconds), thumbnails=grey)
        store.finish(file.sample, snippets, Maker(encoder.settings_id, "float32"))
        coverage = Coverage(seconds, seconds, True, encoder.settings_id)
        catalogue.cover(file.sample, encoder.space, coverage)
        words.put(Track(file.sample, EMBEDDED), [])
    catalogue.record(entries)
    catalogue.add_folder(folder)
