"""Generated libraries: real features, varied so that no two videos are alike, behind stub files."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from feature_extractors.video import thumbnails
from ranet import Library
from ranet.store.catalogue import Catalogue, Coverage
from ranet.store.features import FeatureStore
from ranet_core import Snippets
from ranet_core.training.splices import CaptionedClips


def made_up_videos(clips: CaptionedClips, count: int, seconds: int) -> Iterator[np.ndarray]:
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


def generate(home: Path, clips: CaptionedClips, count: int, seconds: int) -> None:
    library, folder = Library(home), home / "videos"
    encoder, catalogue = library.model.encoder, Catalogue(library.home.index)
    store, entries = FeatureStore(library.home.index, encoder), []
    folder.mkdir()
    for number, rows in enumerate(made_up_videos(clips, count, seconds)):
        path = folder / f"{number:05}.mp4"
        path.write_text(str(number))
        entries.append(entry := catalogue.identify(path))
        blank = np.zeros((seconds, thumbnails.HEIGHT, thumbnails.WIDTH), np.uint8)
        store.finish(entry.video_id, replace(Snippets.spread(rows, seconds), thumbnails=blank))
        catalogue.cover(entry.video_id, encoder.space, Coverage(seconds, seconds, True))
    catalogue.record(entries)
    catalogue.add_folder(folder)
