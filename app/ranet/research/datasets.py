"""Pairing annotations with features, from feature files or from a folder of videos."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from feature_extractors.encoders import Encoder
from ranet.home import Home
from ranet.index.indexer import Indexer, for_each_video
from ranet.index.pictures import Pictures
from ranet.index.scan import videos_under
from ranet.results import IndexResult
from ranet.store.catalogue import Catalogue
from ranet.store.features import FeatureStore
from ranet_core import RanetError
from ranet_core.data.batches import LabelledQuery, VideoFeatures
from ranet_core.data.feature_files import FeatureFile, feature_files
from ranet_core.data.names import listing, match_videos
from ranet_core.data.records import Annotation
from ranet_core.progress import OnProgress

Queries = Sequence[Annotation]


def find_feature_files(queries: Queries, path: Path) -> dict[str, FeatureFile]:
    return match_videos((query.video for query in queries), feature_files(path), str(path))


def find_videos(queries: Queries, folder: Path) -> dict[str, Path]:
    if not folder.is_dir():
        raise RanetError(f"Cannot look for videos in {folder}: it is not a folder.")
    available = {video.relative_to(folder).as_posix(): video for video in videos_under(folder)}
    return match_videos((query.video for query in queries), available, str(folder))


def from_feature_files(queries: Queries, files: Mapping[str, FeatureFile]) -> list[LabelledQuery]:
    durations = {name: file.provenance.duration for name, file in files.items() if file.provenance}
    durations |= {q.video: q.duration_seconds for q in queries if q.duration_seconds}
    if unknown := [name for name in files if name not in durations]:
        raise RanetError(
            f"The durations of these videos are not known: {listing(unknown)}. Add a `duration` "
            "to their annotations; for Charades-STA, keep Charades_v1_*.csv in the same folder."
        )
    return _paired(
        queries, {n: VideoFeatures(file.read, durations[n]) for n, file in files.items()}
    )


def from_videos(
    queries: Queries,
    videos: Mapping[str, Path],
    encoder: Encoder,
    home: Home,
    on_progress: OnProgress,
) -> list[LabelledQuery]:
    """Extract what the index lacks. The features stay there, for later runs and for searching."""
    catalogue, store = Catalogue(home.index), FeatureStore(home.index, encoder)
    index = partial(
        Indexer(catalogue, [Pictures(catalogue, home.index, encoder, home.cache)]).index,
        on_progress=on_progress,
    )
    results = require_all(list(for_each_video(videos.values(), index)))

    def features(result: IndexResult) -> VideoFeatures:
        read = partial(_stored_vectors, store, catalogue.identify(result.video).video_id)
        return VideoFeatures(read, result.duration_seconds or 0)

    return _paired(queries, dict(zip(videos, map(features, results), strict=True)))


def require_all(results: list[IndexResult]) -> list[IndexResult]:
    if errors := [result.error for result in results if result.error]:
        raise RanetError("\n".join([f"{len(errors):,} videos cannot be read:", *errors]))
    return results


def _stored_vectors(store: FeatureStore, video_id: str) -> NDArray[np.floating]:
    if (snippets := store.whole(video_id)) is None:
        raise RanetError("Features were removed from the index during the run. Start it again.")
    return snippets.vectors.copy()


def _paired(queries: Queries, videos: Mapping[str, VideoFeatures]) -> list[LabelledQuery]:
    late = [
        f"{query.sentence!r} in {query.video}"
        for query in queries
        if not query.duration_seconds  # The published files have a few such spans, and keep them.
        and any(start >= videos[query.video].duration_seconds for start, _ in query.windows)
    ]
    if late:
        raise RanetError(
            f"These start after their video ends. Are times in seconds? {listing(late)}"
        )
    return [LabelledQuery(query, videos[query.video]) for query in queries]
