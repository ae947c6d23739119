"""The one front through which the window, the command line and Python index and search."""

import os
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Self

from feature_extractors.video import VideoReader
from ranet.home import Home, StrPath
from ranet.indexer import Indexer, for_each_video
from ranet.kept import KeptMoments
from ranet.models import DEFAULT_MODEL, Model, Shelf
from ranet.models.model import check_extractor, check_features, source_of
from ranet.results import Explanation, IndexResult, Moment, SearchResult
from ranet.scan import absolute
from ranet.searcher import Searcher, check_query
from ranet.store.catalogue import Catalogue
from ranet.store.features import FeatureStore
from ranet_core import Snippets
from ranet_core.data.feature_files import feature_files
from ranet_core.data.names import match_videos
from ranet_core.data.records import Window
from ranet_core.errors import NothingIndexedError, RanetError
from ranet_core.progress import OnProgress, ignore_progress


class Library:
    """Indexed videos, kept in `home`, or in `RANET_HOME`, or in the user's data folder.

    One thread may add videos while another searches.
    """

    def __init__(self, home: StrPath | None = None, model: str = DEFAULT_MODEL) -> None:
        self.home = Home.locate(home)
        self.models = Shelf(self.home)
        self._catalogue = Catalogue(self.home.index)
        self._start_with(self.models.open(model))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Free the memory that the model and the features take."""
        if self.model.name in self.models.names():
            self._start_with(self.models.open(self.model.name))

    def add(self, path: StrPath, on_progress: OnProgress = ignore_progress) -> list[IndexResult]:
        """Index a video, or every video under a folder, and return a result for each.

        A video named directly raises `RanetError` if it cannot be read; in a folder, it only
        gets the status "failed".
        """
        if absolute(path).is_dir():
            return list(self.add_each([path], on_progress))
        return [self._index(absolute(path), on_progress)]

    def add_each(
        self, paths: Iterable[StrPath], on_progress: OnProgress = ignore_progress
    ) -> Iterator[IndexResult]:
        """Index videos and folders, yielding each file's result as soon as it is known."""
        return for_each_video(paths, partial(self._index, on_progress=on_progress))

    def use_features(self, video: StrPath, features: StrPath | Snippets) -> IndexResult:
        """Search a video through ready-made features until the library is closed.

        `features` is a `.npy` file, or an HDF5 file or a folder in which the video has its name.
        """
        video = absolute(video)
        if isinstance(features, Snippets):
            self._searcher.supply(video, features)
            return IndexResult(video, "indexed", features.end_seconds)
        features = absolute(features)
        files = feature_files(features)
        if features.suffix.lower() == ".npy":
            (file,) = files.values()
        else:
            file = match_videos([video.name], files, str(features))[video.name]
        check_features(self.model, file)
        with VideoReader(video) as reader:
            duration_seconds = reader.measure_duration()
        return self.use_features(video, Snippets.spread(file.read(), duration_seconds))

    def find(
        self,
        query: str,
        within: StrPath | Iterable[StrPath] | None = None,
        top: int = 5,
        around: Window | None = None,
    ) -> SearchResult:
        """Rank the moments of what has been added: all of it, or some videos or folders.

        `around` is a span whose window gets a score map even if it holds none of the best moments.
        """
        check_query(query)
        if top < 1:
            raise RanetError(f"Cannot return {top} moments. Ask for at least 1.")
        if isinstance(within, str | os.PathLike):
            within = [within]
        scopes = None if within is None else {absolute(path) for path in within}
        return self._searcher.search(query, scopes, top, around)

    def explain(self, moment: Moment, window: Window | None = None) -> Explanation:
        """Show what the model attended to for a moment, and which words of its query mattered.

        `window` is the `bounds` of a score map; without it, the one that scores the moment highest.
        """
        check_query(moment.query)
        return self._searcher.explain(moment, window)

    @property
    def kept(self) -> KeptMoments:
        """The moments that were kept in the window."""
        return KeptMoments(self.home.user)

    def features(self, video: StrPath) -> Snippets:
        """Return a video's stored features, as far as it is indexed."""
        store = FeatureStore(self.home.index, source_of(self.model))
        stored = store.read(self._catalogue.identify(absolute(video)).video_id)
        if stored is None:
            raise NothingIndexedError(f"{absolute(video)} is not indexed. Add it first.")
        return stored.snippets

    def _start_with(self, model: Model) -> None:
        self.model = model
        self._searcher = Searcher(model, self._catalogue, self.home.index)

    def _index(self, video: Path, on_progress: OnProgress) -> IndexResult:
        source = source_of(self.model)
        if source.weights.installed:
            check_extractor(self.model)
        indexer = Indexer(self._catalogue, FeatureStore(self.home.index, source), source)
        return indexer.index(video, on_progress)
