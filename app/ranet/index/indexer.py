"""Running every step that a video needs, under one rule for failure, cancelling and resuming."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ranet.index.collection import Collection
from ranet.index.decoder import describe
from ranet.index.extraction import Reading
from ranet.index.pictures import Pictures
from ranet.index.scan import unreadable_note
from ranet.index.speech import Subtitles
from ranet.index.steps import Need, Step, warned
from ranet.results import IndexResult, Listing, VideoState, VideoStatus
from ranet.store.catalogue import Catalogue, Entry
from ranet_core import RanetError
from ranet_core.errors import SetupError
from ranet_core.progress import OnProgress, Progress

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Plan:
    """What to do beyond the steps that are missing."""

    speech: bool = False
    upkeep: bool = False
    """Also remake what can be searched as it is, such as features made with older settings."""


class _Stopped(BaseException):
    """Carries a cancel past every handler of errors. With no cause, the video was removed."""


class Indexer:
    """The owner of indexing. For each file:

    - What a step stored stays, and the next run goes on from there.
    - Whatever the file raises, it alone fails, and the cause is listed until it changes.
    - A `SetupError`, which the next file would meet too, stops the run. So does a cancel.
    - If it is removed meanwhile, the work stops and leaves nothing.
    """

    def __init__(
        self,
        collection: Collection,
        pictures: Pictures,
        subtitles: Subtitles | None = None,
        *others: Step,
        speech: Step | None = None,
    ) -> None:
        self.collection, self.pictures, self._speech = collection, pictures, speech
        self._subtitles = subtitles
        self._steps: list[Step] = [
            pictures,
            *filter(None, [subtitles]),
            *others,
            collection.checksums,
        ]

    def add(
        self, paths: Sequence[Path], on_progress: OnProgress, plan: Plan, restore: bool = True
    ) -> Iterator[IndexResult]:
        """List videos and folders at once, and index them as the results are taken."""
        named, found = set(paths), self.collection.include(paths, restore)
        results = (
            self.index(each, on_progress, plan, each in named) if isinstance(each, Path) else each
            for each in found
        )
        return map(found.noted, filter(None, results))

    def index(
        self, path: Path, on_progress: OnProgress, plan: Plan, is_named: bool = False
    ) -> IndexResult | None:
        """Index one listed file. Return None if it has been removed."""
        return self.attempt(
            path, lambda entry, report: self.run_steps(entry, report, plan), on_progress, is_named
        )

    def carry_on(self, path: Path, on_progress: OnProgress, speech: bool = False) -> IndexResult:
        """Index one file that the user did not name just now, so a removed one stays out."""
        return succeeded(path, self.index(path, on_progress, Plan(speech)))

    def run_steps(self, entry: Entry, on_progress: OnProgress, plan: Plan) -> IndexResult:
        did_work, seconds, warnings = False, None, list[str]()
        for step in self._steps_for(plan.speech):
            # A video that is being worked on anyway is brought wholly up to date.
            outcome = step.run(entry, on_progress, plan.upkeep or did_work)
            did_work, seconds = did_work or outcome.did_work, seconds or outcome.duration_seconds
            warnings += outcome.warnings
            if outcome.did_work:
                self.collection.catalogue.raise_revision()
        result = IndexResult(entry.path, "indexed" if did_work else "unchanged", seconds)
        return warned(result, *warnings)

    def attempt(
        self,
        path: Path,
        work: Callable[[Entry, OnProgress], IndexResult | None],
        on_progress: OnProgress,
        is_named: bool = False,
    ) -> IndexResult | None:
        """Do some work on one file under the rule. Return None if the file has been removed."""
        collection, entry = self.collection, None

        def report(progress: Progress) -> None:
            try:
                on_progress(progress)
            except Exception as cancel:
                raise _Stopped from cancel
            if entry and collection.is_removed(entry):
                raise _Stopped

        try:
            if entry := collection.admit(path, report, is_named):
                value = work(entry, report)
                return None if collection.is_removed(entry) else value
            return None
        except _Stopped as stopped:
            if stopped.__cause__:
                raise stopped.__cause__ from stopped.__cause__.__cause__
            return None
        except Exception as error:
            if entry and collection.is_removed(entry):
                return None
            if isinstance(error, SetupError):
                raise
            message = str(error)
            if not isinstance(error, RanetError):
                log.info("Indexing %s failed", path, exc_info=True)
                message = f"Cannot index {path}: {describe(error)}."
            collection.note_failure(path, entry, message)
            return IndexResult(path, "failed", error=message)
        finally:
            if entry:
                collection.finish(entry)

    def survey(self, speech: bool = False) -> tuple[Listing, list[Path]]:
        """Describe the library as the catalogue last saw it, and name the files that need work.

        Those come in the order in which to do them: the unready ones, then speech, then upkeep.
        """
        catalogue, coverage = self.collection.catalogue, self.pictures.coverage()
        entries = sorted(_shown(catalogue.entries()), key=lambda entry: str(entry.path))
        needs: dict[str, Need] = {}
        for step in self._steps:
            needs |= {k: n for k, n in step.needs(entries).items() if needs.get(k) != "missing"}
        unheard = self._speech.needs(entries) if speech and self._speech else {}
        problems = self._subtitles.problems() if self._subtitles else {}
        damage, statuses, work = catalogue.damage(), [], []
        for entry in entries:
            key = entry.video_id if entry.presence != "unread" else ""
            state = _state(entry, is_ready=bool(key) and needs.get(key) != "missing")
            if state == "waiting" and key and self.pictures.is_running(key):
                state = "indexing"
            seconds = coverage[key].duration_seconds if key in coverage else None
            error = entry.error if state == "failed" else None
            own = [f"{entry.path} {damage[key]}"] if key in damage else []
            warning = "\n".join([*own, *problems.get(key, ())]) or None
            statuses.append(VideoStatus(entry.path, state, seconds, error, warning))
            if state == "waiting" or (state == "ready" and (key in unheard or key in needs)):
                work.append((state == "ready", state == "ready" and key not in unheard, entry.path))
        work.sort(key=lambda each: each[:2])
        notes = tuple(filter(None, [unreadable_note(catalogue.unreadable())]))
        return Listing(tuple(statuses), catalogue.folders(), notes), [path for *_, path in work]

    def _steps_for(self, speech: bool) -> list[Step]:
        return [*self._steps, self._speech] if speech and self._speech else self._steps


def features_indexer(
    folder: Path, features_folder: Path, reading: Reading, dtype: type[np.floating]
) -> Indexer:
    """Return an indexer of pictures alone, with a catalogue of its own, apart from the library."""
    catalogue = Catalogue(folder)
    pictures = Pictures(catalogue, features_folder, reading, dtype)
    return Indexer(Collection(catalogue, [pictures]), pictures)


def succeeded(video: Path, result: IndexResult | None = None) -> IndexResult:
    """Return the result for a video that the user named, or raise if there is no good one."""
    if result is None:
        raise RanetError(f"{video} has been removed from the library. Add it again to search it.")
    if result.status == "failed":
        raise RanetError(result.error)
    return result


def _shown(entries: Sequence[Entry]) -> Iterable[Entry]:
    """A file that is offline is left out while a copy of its drive has it at the same path."""
    offline = {entry.video_id for entry in entries if entry.presence == "offline"}
    here = {
        (e.video_id, e.path) for e in entries if e.presence == "present" and e.video_id in offline
    }
    for entry in entries:
        is_twin = entry.presence == "offline" and (entry.video_id, entry.path) in here
        if entry.presence not in {"deleted", "removed"} and not is_twin:
            yield entry


def _state(entry: Entry, is_ready: bool) -> VideoState:
    if entry.presence == "offline":
        return "offline"
    if entry.presence == "present" and entry.error:
        return "failed"
    return "ready" if is_ready else "waiting"
