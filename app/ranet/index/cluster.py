"""Handing videos to Dask workers that see the same storage. They never touch the catalogue."""

import uuid
from collections.abc import Iterator
from concurrent.futures import CancelledError
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ranet.index.collection import Found
from ranet.index.extraction import Extraction, Reading
from ranet.index.indexer import Indexer, Plan
from ranet.index.steps import Outcome
from ranet.results import IndexResult
from ranet.store.catalogue import Entry
from ranet.store.features import FeatureStore
from ranet_core import RanetError
from ranet_core.errors import SetupError
from ranet_core.progress import OnProgress, Progress

CONNECT_SECONDS = 10


def index_on_cluster(
    address: str,
    indexer: Indexer,
    found: Found,
    on_progress: OnProgress,
    plan: Plan,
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
    pictures, entries = indexer.pictures, dict[Any, Entry]()

    def hand_over(entry: Entry, report: OnProgress) -> IndexResult | None:
        need = pictures.needs([entry]).get(entry.video_id)
        if need is None or (need == "upkeep" and not plan.upkeep):
            return indexer.run_steps(entry, report, plan)
        job = entry, pictures.store, pictures.reading
        entries[client.submit(_extract, *job, key=f"index-{uuid.uuid4().hex}")] = entry
        return None

    def collect(future: Any, entry: Entry, report: OnProgress) -> IndexResult:
        try:
            outcome = future.result()
        except distributed.KilledWorker as error:
            raise RanetError(f"Cannot index {entry.path}: its workers keep stopping.") from error
        except (OSError, CancelledError) as error:
            raise SetupError(f"Lost the cluster at {address}. Run it again.") from error
        if pictures.store.whole(entries[future].video_id) is None:
            raise SetupError(f"The workers do not share {pictures.folder} with this machine.")
        pictures.note_damage(entry.video_id, outcome)
        result = indexer.run_steps(entry, report, replace(plan, upkeep=True))
        status = "indexed" if outcome.did_work else result.status
        return replace(result, status=status)

    with client:
        for each in found:
            result = (
                indexer.attempt(each, hand_over, on_progress) if isinstance(each, Path) else each
            )
            yield from map(found.noted, filter(None, [result]))
        on_progress(Progress("Indexing on the cluster", 0, len(entries)))
        for done, future in enumerate(distributed.as_completed(entries, loop=client.loop), start=1):
            if result := indexer.attempt(
                entries[future].path, partial(collect, future), on_progress
            ):
                yield found.noted(result)
            else:  # It was removed, and the worker did not know.
                indexer.collection.finish(entries[future])
            on_progress(Progress("Indexing on the cluster", done, len(entries)))


def _extract(entry: Entry, store: FeatureStore, reading: Reading) -> Outcome:
    return Extraction(entry, store, reading).run(upkeep=True)
