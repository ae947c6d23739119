"""Handing videos to Dask workers that see the same storage. They never touch the catalogue."""

import uuid
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from feature_extractors.encoders import Encoder, find_encoder
from ranet.home import Home
from ranet.index.indexer import Indexer, attempt, each_video
from ranet.index.pictures import Extraction, Pictures
from ranet.index.steps import Outcome
from ranet.results import IndexResult
from ranet.store.entry import Entry
from ranet.store.features import FeatureStore
from ranet_core import RanetError
from ranet_core.errors import SetupError
from ranet_core.progress import OnProgress, Progress

CONNECT_SECONDS = 10


def index_on_cluster(
    address: str,
    indexer: Indexer,
    pictures: Pictures,
    home: Home,
    paths: Iterable[Path],
    on_progress: OnProgress,
) -> Iterator[IndexResult]:
    """A video whose worker dies goes to another, which resumes it."""
    try:
        import distributed
    except ImportError as error:
        raise SetupError("A cluster needs Dask: pip install '.[cluster]'") from error
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SetupError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
    entries: dict[Any, Entry] = {}

    def hand_over(video: Path) -> IndexResult | None:
        with indexer.noting_failure(video):
            entry = indexer.admit(video)
        if not pictures.needs([entry.video_id]):
            return indexer.index(video, on_progress)
        assert pictures.encoder
        key = f"index-{uuid.uuid4().hex}"
        entries[client.submit(_extract, home, pictures.encoder.name, entry, key=key)] = entry
        return None

    def collect(future: Any, video: Path) -> IndexResult:
        with indexer.noting_failure(video):
            try:
                outcome = future.result()
            except distributed.KilledWorker as error:
                raise RanetError(f"Cannot index {video}: its workers keep stopping.") from error
            except (OSError, CancelledError) as error:
                raise SetupError(f"Lost the cluster at {address}. Run it again.") from error
        if pictures.store.whole(entries[future].video_id) is None:
            raise SetupError(f"The workers do not share {home.index} with this machine.")
        result = indexer.index(video, on_progress)  # The other steps.
        warning = "\n".join(filter(None, [*outcome.warnings, result.warning])) or None
        return replace(
            result, status="indexed" if outcome.did_work else result.status, warning=warning
        )

    with client:
        for video in each_video(paths):
            if result := attempt(hand_over, video) if isinstance(video, Path) else video:
                yield result
        on_progress(Progress("Indexing on the cluster", 0, len(entries)))
        for done, future in enumerate(distributed.as_completed(entries, loop=client.loop), start=1):
            yield attempt(partial(collect, future), entries[future].path)
            on_progress(Progress("Indexing on the cluster", done, len(entries)))


def _extract(home: Home, extractor: str, entry: Entry) -> Outcome:
    encoder = _encoder(home, extractor)
    return Extraction(entry, FeatureStore(home.index, encoder), encoder, home.cache).run()


@lru_cache(1)
def _encoder(home: Home, extractor: str) -> Encoder:
    """A worker loads the weights once."""
    return find_encoder(extractor, home.weights)
