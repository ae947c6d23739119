"""The one front through which the window, the command line and Python index and search."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Self

from feature_extractors.speech import Line
from feature_extractors.video.container import cannot_open
from ranet.home import Home, StrPath, absolute
from ranet.index import decoder
from ranet.index.cluster import index_on_cluster
from ranet.index.collection import Collection
from ranet.index.describing import Describing, describe
from ranet.index.extraction import Reading
from ranet.index.indexer import Indexer, Plan, succeeded
from ranet.index.pictures import Pictures
from ranet.index.speech import Subtitles, Transcription
from ranet.models import DEFAULT_MODEL, Model, ModelManager
from ranet.results import Explanation, IndexResult, Listing, Moment, SearchResult
from ranet.search.request import Example, Only, Request, Within, paths_of
from ranet.search.scope import Scopes
from ranet.search.searcher import Searcher
from ranet.store.catalogue import Catalogue
from ranet.store.facts import Facts, StoredFacts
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
        self.kept = KeptMoments(self.home, describe)
        self.kept.upgrade()
        self._start_with(self.models.open(model))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Free the memory that the model and the features take."""
        decoder.stop_idle_children()
        if self.model.name in self.models.names():
            self._start_with(self.models.open(self.model.name))

    def add(
        self, path: StrPath, on_progress: OnProgress = ignore_progress, speech: bool = False
    ) -> list[IndexResult]:
        """Index a video, or every video under a folder, and return a result for each.

        A video named directly raises `RanetError` if it cannot be read; in a folder, it only
        gets the status "failed". With `speech`, videos that have no subtitles are transcribed.
        """
        is_folder = os.path.isdir(absolute(path))
        results = list(self.add_each([path], on_progress, speech))
        return results if is_folder else [succeeded(absolute(path), *results)]

    def add_each(
        self,
        paths: Iterable[StrPath],
        on_progress: OnProgress = ignore_progress,
        speech: bool = False,
        cluster: str | None = None,
        *,
        upkeep: bool = False,
        restore: bool = True,
    ) -> Iterator[IndexResult]:
        """Index videos and folders, yielding each file's result as soon as it is known.

        `cluster` is the address of a Dask scheduler, whose workers then index the pictures.
        `upkeep` also does what `update` would for videos that are ready. Without `restore`, videos
        that were removed from within these folders stay out.
        """
        self.model.check_encoder()
        places, plan = [absolute(path) for path in paths], Plan(speech, upkeep)
        if cluster is None:
            return self.indexer.add(places, on_progress, plan, restore)
        found = self._collection.include(places, restore)
        return index_on_cluster(cluster, self.indexer, found, on_progress, plan)

    def enqueue(self, paths: Iterable[StrPath]) -> None:
        """List videos and folders as waiting, for `update` to index."""
        self._collection.include(map(absolute, paths))

    def refresh(self) -> None:
        """Notice new, changed, moved and missing files, and edited subtitles. Index nothing."""
        self._collection.refresh()
        self._subtitles.read_sidecars(self._catalogue.with_presence("present"))

    def update(
        self, on_progress: OnProgress = ignore_progress, speech: bool = False
    ) -> Iterator[IndexResult]:
        """Index every video that is waiting, and then do the upkeep. Yield each one's result."""
        for video in self.waiting(speech):
            self.model.check_encoder()
            if result := self.indexer.index(video, on_progress, Plan(speech, upkeep=True)):
                yield result

    def waiting(self, speech: bool = False) -> list[Path]:
        """Return the videos that `update` would work on, in its order."""
        return self.indexer.survey(speech)[1]

    def listing(self) -> Listing:
        """Return each video's state as of the latest `refresh`, and the added folders."""
        return self.indexer.survey()[0]

    def revision(self) -> int:
        """Return a number that rises whenever the listing may have changed."""
        return self._catalogue.revision()

    def size_bytes(self) -> int:
        """Return the disk space that the index takes."""
        total = 0
        for folder, _, names in os.walk(self.home.index):
            for name in names:
                with suppress(OSError):
                    total += os.stat(f"{folder}/{name}").st_size
        return total

    def remove(self, path: StrPath, offline: bool = False) -> int:
        """Forget a video or a folder and free its space, and return the number of videos.

        Where two drives have a video at this path, `offline` means the one that is not plugged in.
        """
        supplied = self.searcher.scopes.withdraw(path := absolute(path))
        if supplied and not self._catalogue.entries([path]):
            return supplied
        return self._collection.remove(path, offline)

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
        try:
            duration_seconds = decoder.call(Facts.read, video).duration_seconds
        except decoder.DecoderError as error:
            raise cannot_open(video, f"{error}.") from error
        return self.use_features(video, Snippets.spread(file.read(), duration_seconds))

    def find(
        self,
        query: str,
        within: Within = None,
        top: int | None = 5,
        only: Only = None,
        around: Moment | None = None,
    ) -> SearchResult:
        """Rank the moments of what has been added: all of it, or some videos or folders.

        `top=None` gives every match, and nothing else. `only` is "picture" or "speech". `around` is
        a moment whose window gets a score map even if it holds none of the best.
        """
        return self._search(Request(query, paths_of(within), top, only, around))

    def find_like(
        self,
        example: StrPath | Example | Moment,
        within: Within = None,
        top: int | None = 5,
        around: Moment | None = None,
    ) -> SearchResult:
        """Rank the moments that look like an image file, a picture, or a moment of a video."""
        query = (
            example if isinstance(example, Example | Moment) else Example.read(absolute(example))
        )
        return self._search(Request(query, paths_of(within), top, around=around))

    def explain(self, moment: Moment, window: tuple[float, float] | None = None) -> Explanation:
        """Show what the model attended to for a moment, and which words of its query mattered.

        `window` is the `bounds` of a score map; without it, the one that scores the moment highest.
        """
        return self.searcher.explain(moment, window)

    def transcript(self, video: StrPath) -> list[Line]:
        """Return the lines of a video's subtitles, or else of its transcription."""
        return self._words.transcript(self._collection.video_id(absolute(video)))

    def features(self, video: StrPath) -> Snippets:
        """Return a video's stored features, as far as it is indexed."""
        encoder, video_id = self.model.video_encoder(), self._collection.video_id(absolute(video))
        store = self.indexer.pictures.store
        if not (
            video_id and encoder.weights.installed and (snippets := store.searchable(video_id))
        ):
            raise NothingIndexedError(f"{absolute(video)} is not indexed. Add it first.")
        return snippets.copy()

    def _search(self, request: Request) -> SearchResult:
        result = self.searcher.search(request)
        return replace(result, moments=tuple(replace(m, home=self.home) for m in result))

    def _start_with(self, model: Model) -> None:
        catalogue, home, words = self._catalogue, self.home, self._words
        reading = Reading(model.encoder, home.cache) if model.encoder else None
        pictures, speech = Pictures(catalogue, home.index, reading), Transcription(words, home)
        self.model, self._subtitles = model, Subtitles(words, catalogue)
        others = self._subtitles, Describing(catalogue, StoredFacts(home).indexed)
        self._collection = Collection(catalogue, [pictures, *others, speech], self.kept)
        self.indexer = Indexer(self._collection, pictures, *others, speech=speech)
        scopes = Scopes(catalogue, home.index, model.encoder)
        self.searcher = Searcher(model, scopes, self._collection, words)
        pictures.wanted = self.searcher.wanted
