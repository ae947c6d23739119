"""The step that stores the facts that timelines need."""

import logging
from collections.abc import Collection, Sequence

from ranet.identity import KnownFile
from ranet.index import decoder
from ranet.index.steps import Need, Outcome
from ranet.store.catalogue import Catalogue, Entry
from ranet.store.facts import Facts, FactsFolder
from ranet_core import RanetError
from ranet_core.progress import OnProgress

log = logging.getLogger(__name__)


def describe(file: KnownFile) -> Facts | None:
    """Read a video's facts in a child process. Return None if that fails in any way."""
    try:
        facts = decoder.call(Facts.read, file.path)
        file.check_unmodified()
    except (RanetError, decoder.DecoderError) as error:
        log.info("No facts were read from %s: %s", file.path, error)
        return None
    return facts


class Describing:
    """The step that stores a video's facts. No search needs them, so they are only ever upkeep."""

    def __init__(self, catalogue: Catalogue, folder: FactsFolder) -> None:
        self._catalogue, self._folder = catalogue, folder
        self._sound: set[str] = set()
        """The videos whose facts have been seen to decode."""
        self._failed: set[str] = set()
        """These wait until the library is next opened, or the queue would never be empty."""

    def needs(self, entries: Sequence[Entry]) -> dict[str, Need]:
        ids, stored = {entry.video_id for entry in entries}, self._folder.names()
        self._sound = {key for key in ids & stored if key in self._sound or self._folder.get(key)}
        return dict.fromkeys(ids - self._sound - self._failed, "upkeep")

    def run(self, entry: Entry, on_progress: OnProgress, upkeep: bool) -> Outcome:
        if upkeep and not self._folder.get(entry.video_id):
            if facts := describe(entry.file):
                self._folder.put(entry.video_id, facts)
            if not self._folder.get(entry.video_id):
                self._failed.add(entry.video_id)
            self._catalogue.raise_revision()
        return Outcome()

    def forget(self, video_ids: Collection[str]) -> None:
        self._folder.remove(video_ids)
