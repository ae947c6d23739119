"""Working out which video a file holds. Two files share one only if they are the same."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ranet.identity import KnownFile
from ranet.index.steps import Need, Outcome
from ranet.store import disk_errors
from ranet.store.catalogue import Catalogue, Drive, Entry
from ranet_core.files import replacing
from ranet_core.progress import OnProgress


class Checksums:
    """The step that reads a large video in whole, and the identifying of files that rests on it.

    A video's id is its sample. If another video has that sample, a part of the checksum is added.
    The step comes late, so that no answer waits for it. Each checksum has a file of its own, which
    stays with the features when the catalogue is lost.
    """

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue, self._folder = catalogue, catalogue.folder / "checksums"

    def needs(self, entries: Sequence[Entry]) -> dict[str, Need]:
        return {e.video_id: "upkeep" for e in entries if not (e.file.checksum and e.is_sure)}

    def run(self, entry: Entry, on_progress: OnProgress, upkeep: bool) -> Outcome:
        if upkeep and not entry.file.checksum:
            self._store(entry.video_id, entry.file.with_checksum(on_progress).checksum)
        return Outcome()

    def forget(self, video_ids: Collection[str]) -> None:
        for video_id in video_ids:
            with suppress(OSError):
                (self._folder / video_id).unlink()

    def guess(self, found: KnownFile, drive: Drive) -> Entry | None:
        """Identify a file that was just sampled, or return None if only all of it can tell."""
        if found.checksum:
            return Entry(found, drive, found.sample)
        known = self._catalogue.with_sample(found.sample)
        for likeness in ("same", "likely"):
            for entry in known:
                if entry.footage.likeness(found) == likeness:
                    file = replace(found, checksum=entry.file.checksum)
                    return Entry(file, drive, entry.video_id, is_sure=likeness == "same")
        is_new = not (self._is_taken(found.sample) or any(e.presence != "removed" for e in known))
        return Entry(found, drive, found.sample) if is_new else None

    def identify(self, found: KnownFile, drive: Drive, on_progress: OnProgress) -> Entry:
        """Identify a file that was just sampled, reading all of it where that is needed."""
        guess = self.guess(found, drive)
        if guess and guess.is_sure:
            return guess
        found = found.with_checksum(on_progress)
        known, own_id = (
            self._catalogue.with_sample(found.sample),
            f"{found.sample}-{found.checksum[:16]}",
        )
        ids = dict.fromkeys([found.sample, own_id, *(entry.video_id for entry in known)])
        checksums = {key: self._checksum_of(key, known, on_progress) for key in ids}
        video_id = next((key for key in ids if checksums[key] == found.checksum), None)
        if not video_id and guess and not checksums[guess.video_id]:
            video_id = guess.video_id  # Nothing is left to compare it with, and all else agrees.
        video_id = video_id or (own_id if self._is_taken(found.sample) else found.sample)
        self._store(video_id, found.checksum)
        return Entry(found, drive, video_id)

    def _checksum_of(self, video_id: str, known: Sequence[Entry], on_progress: OnProgress) -> str:
        """Return a video's checksum, reading a file that surely holds it if none is stored."""
        with suppress(FileNotFoundError):
            return self._path(video_id).read_text()
        for entry in known:
            if entry.video_id == video_id and (entry.file.checksum or entry.footage.is_untouched()):
                self._store(video_id, checksum := entry.file.with_checksum(on_progress).checksum)
                return checksum
        return ""

    def _is_taken(self, video_id: str) -> bool:
        return self._path(video_id).exists() or self._catalogue.has_video(video_id)

    def _store(self, video_id: str, checksum: str) -> None:
        if not self._path(video_id).exists():
            with disk_errors(self._folder), replacing(self._path(video_id)) as temporary:
                temporary.write_text(checksum)
        self._catalogue.set_checksum(video_id, checksum)

    def _path(self, video_id: str) -> Path:
        return self._folder / video_id
