"""Pairing annotations with features, from feature files or from a folder of videos."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from feature_extractors.encoders import Encoder
from ranet.home import Home
from ranet.identity import changed_while_read
from ranet.index.decoder import stop_idle_children
from ranet.index.extraction import Reading
from ranet.index.indexer import Indexer, Plan, features_indexer
from ranet.index.scan import videos_under
from ranet.store.features import FeaturesLostError, StoredFootage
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


def from_videos(queries: Queries, videos: Mapping[str, StoredFootage]) -> list[LabelledQuery]:
    features = {
        name: VideoFeatures(partial(_stored_vectors, video), video.duration_seconds)
        for name, video in videos.items()
    }
    return _paired(queries, features)


def stored_features(
    videos: Mapping[str, Path], encoder: Encoder, home: Home, on_progress: OnProgress
) -> dict[str, StoredFootage]:
    """Take videos' features from the library where it has them, and extract the rest.

    Those go to the cache, for later runs. A dataset is not the user's footage, so none of it joins
    the library.
    """
    reading, folder = Reading(encoder, home.cache), home.cache / "datasets"
    library = features_indexer(home.index, home.index, reading, np.float16)
    own = features_indexer(folder, folder, reading, np.float16)

    def stored_by(indexer: Indexer, video: Path) -> StoredFootage | None:
        with suppress(RanetError):
            key, pictures = indexer.collection.video_id(video, sure=True), indexer.pictures
            coverage = pictures.coverage(key).get(key) if key else None
            if coverage and coverage.is_whole and encoder.is_current(coverage.settings_id):
                return (
                    StoredFootage(pictures.store, key, coverage)
                    if pictures.store.whole(key)
                    else None
                )
        return None

    found = {video: stored_by(library, video) for video in videos.values()}
    lacking = [video for video, footage in found.items() if footage is None]
    results = [own.index(video, on_progress, Plan(upkeep=True)) for video in lacking]
    stop_idle_children()  # Training needs the memory.
    if errors := [result.error for result in results if result and result.error]:
        raise RanetError("\n".join([f"{len(errors):,} videos cannot be read:", *errors]))
    for video in lacking:
        if not (footage := stored_by(own, video)):
            raise changed_while_read(video)
        found[video] = footage
    return {name: footage for name, video in videos.items() if (footage := found[video])}


def _stored_vectors(video: StoredFootage) -> NDArray[np.floating]:
    try:
        return video.load().vectors.copy()
    except FeaturesLostError as error:
        raise RanetError("Features were deleted during the run. Start it again.") from error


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
