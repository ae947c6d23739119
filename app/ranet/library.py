"""The one front through which the window, the command line and Python index and search."""

import os
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Self

from feature_extractors.speech import Line
from feature_extractors.video import VideoReader
from ranet.home import Home, StrPath, absolute
from ranet.index.cluster import index_on_cluster
from ranet.index.collection import Collection
from ranet.index.indexer import Indexer, attempt, for_each_video
from ranet.index.pictures import Pictures
from ranet.index.speech import Subtitles, Transcription
from ranet.index.steps import Step
from ranet.models import DEFAULT_MODEL, Model, ModelManager
from ranet.results import Explanation, IndexResult, Listing, Moment, SearchResult
from ranet.search.request import Example, Only, Request, Within, paths_of
from ranet.search.scope import Scopes
from ranet.search.searcher import Searcher
from ranet.store.catalogue import Catalogue
from ranet.store.features import FeatureStore
from ranet.store.kept import KeptMoments
from ranet.store.words import WordStore
from ranet_core import Snippets
from ranet_core.data.feature_files import feature_files
from ranet_core.data.names import match_videos
from ranet_core.errors import NothingIndexedError
from ranet_core.progress import OnProgress, ignore_progress


class Library:
    """Indexed videos, kept in `home`, or in `RANET_HOME`, or in the user's data folder.

    One thread may add videos while another searches, and so may other processes.
    """

    def __init__(self, home: StrPath | None = None, model: str = DEFAULT_MODEL) -> None:
        self.home = Home.locate(home)
        self.models = ModelManager(self.home)
        self._catalogue, self._words = Catalogue(self.home.index), WordStore(self.home.index)
        self._start_with(self.models.open(model))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Free the memory that the model and the features take."""
        if self.model.name in self.models.names():
            self._start_with(self.models.open(self.model.name))

    def add(
        self, path: StrPath, on_progress: OnProgress = ignore_progress, speech: bool = False
    ) -> list[IndexResult]:
        """Index a video, or every video under a folder, and return a result for each.

        A video named directly raises `RanetError` if it cannot be read; in a folder, it only
        gets the status "failed". With `speech`, videos that have no subtitles are transcribed.
        """
        if os.path.isdir(absolute(path)):
            return list(self.add_each([path], on_progress, speech))
        return [self._index(absolute(path), on_progress, speech)]

    def add_each(
        self,
        paths: Iterable[StrPath],
        on_progress: OnProgress = ignore_progress,
        speech: bool = False,
        cluster: str | None = None,
    ) -> Iterator[IndexResult]:
        """Index videos and folders, yielding each file's result as soon as it is known.

        `cluster` is the address of a Dask scheduler, whose workers then index the pictures.
        """
        places = [absolute(path) for path in paths]
        self._collection.include(filter(os.path.isdir, places))
        if cluster is None:
            return for_each_video(
                places, partial(self._index, on_progress=on_progress, speech=speech)
            )
        return index_on_cluster(
            cluster, self._indexer(speech), self._pictures, self.home, places, on_progress
        )

    def enqueue(self, paths: Iterable[StrPath]) -> None:
        """List videos and folders as waiting, for `update` to index."""
        self._collection.include(map(absolute, paths))

    def refresh(self) -> None:
        """Notice new, changed, moved and missing files, and edited subtitles. Index nothing."""
        self._collection.refresh()
        self._subtitles.read_sidecars(
            e for e in self._catalogue.entries() if e.presence == "present"
        )

    def update(
        self, on_progress: OnProgress = ignore_progress, speech: bool = False
    ) -> Iterator[IndexResult]:
        """Index every video that is waiting, yielding each one's result."""
        for video in self.waiting(speech):
            if any(e.presence != "removed" for e in self._catalogue.entries([video])):
                yield attempt(partial(self._index, on_progress=on_progress, speech=speech), video)

    def waiting(self, speech: bool = False) -> list[Path]:
        """Return the videos that `update` would work on: first pictures, then speech."""
        videos = self.listing().videos
        entries = self._catalogue.entries() if speech else []
        needs = self._transcription.needs([entry.video_id for entry in entries])
        unheard = {entry.path for entry in entries if entry.video_id in needs}
        return [
            *(each.video for each in videos if each.state == "waiting"),
            *(each.video for each in videos if each.state == "ready" and each.video in unheard),
        ]

    def listing(self) -> Listing:
        """Return each video's state as of the latest `refresh`, and the added folders."""
        return self._collection.listing(self.model.encoder)

    def revision(self) -> int:
        """Return a number that rises whenever the listing may have changed."""
        return self._catalogue.revision()

    def size_bytes(self) -> int:
        """Return the disk space that the index takes."""
        return self._collection.size_bytes()

    def remove(self, path: StrPath) -> int:
        """Forget a video or a folder and free its space, and return the number of videos."""
        return self._collection.remove(absolute(path))

    def use_features(self, video: StrPath, features: StrPath | Snippets) -> IndexResult:
        """Search a video through ready-made features until the library is closed.

        `features` is a `.npy` file, or an HDF5 file or a folder in which the video has its name.
        """
        video = absolute(video)
        if isinstance(features, Snippets):
            self.searcher.scopes.supply(video, features)
            return IndexResult(video, "indexed", features.end_seconds)
        features = absolute(features)
        files = feature_files(features)
        if features.suffix.lower() == ".npy":
            (file,) = files.values()
        else:
            file = match_videos([video.name], files, str(features))[video.name]
        self.model.check_features(file)
        with VideoReader(video) as reader:
            duration_seconds = reader.measure_duration()
        return self.use_features(video, Snippets.spread(file.read(), duration_seconds))

    def find(
        self,
        query: str,
        within: Within = None,
        top: int = 5,
        only: Only = None,
        around: Moment | None = None,
    ) -> SearchResult:
        """Rank the moments of what has been added: all of it, or some videos or folders.

        `only` is "picture" or "speech". `around` is a moment whose window gets a score map even if
        it holds none of the best.
        """
        return self.searcher.search(Request(query, paths_of(within), top, only, around))

    def find_like(
        self,
        example: StrPath | Example | Moment,
        within: Within = None,
        top: int = 5,
        around: Moment | None = None,
    ) -> SearchResult:
        """Rank the moments that look like an image file, a picture, or a moment of a video."""
        query = (
            example if isinstance(example, Example | Moment) else Example.read(absolute(example))
        )
        return self.searcher.search(Request(query, paths_of(within), top, around=around))

    def explain(self, moment: Moment, window: tuple[float, float] | None = None) -> Explanation:
        """Show what the model attended to for a moment, and which words of its query mattered.

        `window` is the `bounds` of a score map; without it, the one that scores the moment highest.
        """
        return self.searcher.explain(moment, window)

    def transcript(self, video: StrPath) -> list[Line]:
        """Return the lines of a video's subtitles, or else of its transcription."""
        return self._words.transcript(self._catalogue.identify(absolute(video)).video_id)

    @property
    def kept(self) -> KeptMoments:
        """The moments that were kept in the window."""
        return KeptMoments(self.home.user)

    def features(self, video: StrPath) -> Snippets:
        """Return a video's stored features, as far as it is indexed."""
        video_id, encoder = (
            self._catalogue.identify(absolute(video)).video_id,
            self.model.video_encoder(),
        )
        store = FeatureStore(self.home.index, encoder)
        if not (encoder.weights.installed and (snippets := store.searchable(video_id))):
            raise NothingIndexedError(f"{absolute(video)} is not indexed. Add it first.")
        return snippets.copy()

    def _start_with(self, model: Model) -> None:
        self.model = model
        self._pictures = Pictures(self._catalogue, self.home.index, model.encoder, self.home.cache)
        self._subtitles = Subtitles(self._words)
        self._transcription = Transcription(self._words, self.home)
        steps = self._pictures, self._subtitles, self._transcription
        self._collection = Collection(self.home, self._catalogue, steps)
        scopes = Scopes(self._catalogue, self.home.index, model.encoder)
        self.searcher = Searcher(model, scopes, self._collection, self._words)
        self._pictures.wanted = self.searcher.wanted

    def _indexer(self, speech: bool) -> Indexer:
        self.model.check_encoder()
        steps: list[Step] = [self._pictures, self._subtitles, *[self._transcription] * speech]
        return Indexer(self._catalogue, steps, self._collection.follow)

    def _index(self, video: Path, on_progress: OnProgress, speech: bool) -> IndexResult:
        return self._indexer(speech).index(video, on_progress)
