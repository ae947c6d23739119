"""The one front through which the window, the command line and Python index and search."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Self

from ranet.home import Home, StrPath
from ranet.indexer import Indexer
from ranet.models import DEFAULT_MODEL, open_model
from ranet.results import IndexResult, SearchResult
from ranet.scan import absolute, videos_under
from ranet.searcher import Searcher, check_query
from ranet.store import explained
from ranet.store.catalogue import Catalogue, Entry
from ranet.store.features import FeatureStore
from ranet_core import Snippets
from ranet_core.errors import NothingIndexedError, RanetError, SetupError
from ranet_core.progress import OnProgress, ignore_progress


class Library:
    """Indexed videos, kept in `home`, or in `RANET_HOME`, or in the user's data folder.

    One thread may add videos while another searches.
    """

    def __init__(self, home: StrPath | None = None, model: str = DEFAULT_MODEL) -> None:
        self.home = Home.locate(home)
        self._catalogue = Catalogue(self.home.index)
        self._use(model)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Free the memory that the model and the features take."""
        self._use(self.model.name)

    def add(self, path: StrPath, on_progress: OnProgress = ignore_progress) -> list[IndexResult]:
        """Index a video, or every video under a folder, and return a result for each.

        A video named directly raises `RanetError` if it cannot be read; in a folder, it only
        gets the status "failed".
        """
        if absolute(path).is_dir():
            return list(self.add_each([path], on_progress))
        return [self._indexer.index(absolute(path), on_progress)]

    def add_each(
        self, paths: Iterable[StrPath], on_progress: OnProgress = ignore_progress
    ) -> Iterator[IndexResult]:
        """Index videos and folders, yielding each file's result as soon as it is known."""
        for path in map(absolute, paths):
            unreadable: list[OSError] = []
            videos = list(videos_under(path, unreadable.append))
            for error in unreadable:
                message = f"Cannot open {error.filename}: {error.strerror}."
                yield IndexResult(Path(error.filename), "failed", error=message)
            if not videos and not unreadable:
                yield IndexResult(path, "failed", error=f"There is no video in {path}.")
            for video in videos:
                try:
                    yield self._indexer.index(video, on_progress)
                except SetupError:
                    raise
                except RanetError as error:
                    yield IndexResult(video, "failed", error=str(error))

    def find(
        self, query: str, within: StrPath | Iterable[StrPath] | None = None, top: int = 5
    ) -> SearchResult:
        """Rank the moments of what has been added: all of it, or some videos or folders."""
        check_query(query)
        if top < 1:
            raise RanetError(f"Cannot return {top} moments. Ask for at least 1.")
        if isinstance(within, str | os.PathLike):
            within = [within]
        scopes = None if within is None else {absolute(path) for path in within}
        videos = self._searcher.load(self._entries(scopes))
        if not videos:
            where = "the library" if scopes is None else ", ".join(sorted(map(str, scopes)))
            raise NothingIndexedError(f"Nothing in {where} is indexed. Add a video first.")
        self.install()
        return self._searcher.search(query, videos, top)

    def features(self, video: StrPath) -> Snippets:
        """Return a video's stored features, as far as it is indexed."""
        stored = self._store.read(self._catalogue.identify(absolute(video)).video_id)
        if stored is None:
            raise NothingIndexedError(f"{absolute(video)} is not indexed. Add it first.")
        return stored.snippets

    def install(
        self, source: StrPath | None = None, on_progress: OnProgress = ignore_progress
    ) -> None:
        """Get the model's weights, by download or from a folder. `add` does so when it must."""
        for weights in self.model.weights:
            with explained(weights.folder):
                if source is None:
                    weights.download(on_progress)
                else:
                    weights.copy_from(absolute(source), on_progress)

    def _use(self, model: str) -> None:
        self.model = open_model(model, self.home)
        self._store = store = FeatureStore(self.home.index, self.model.features_identity)
        self._indexer = Indexer(self._catalogue, store, self.model)
        self._searcher = Searcher(store, self.model)

    def _entries(self, scopes: set[Path] | None) -> list[Entry]:
        return [
            entry
            for entry in self._catalogue.entries()
            if (scopes is None or not scopes.isdisjoint([entry.path, *entry.path.parents]))
            and entry.is_current()
        ]
