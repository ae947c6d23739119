"""The videos that an export is made from, whether or not their drives are plugged in."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import av

from ranet.export.media import Media, is_away
from ranet.export.timeline import Cut
from ranet.identity import KnownFile
from ranet.results import Moment
from ranet_core import RanetError
from ranet_core.progress import OnProgress


class Sources:
    """Describes each video once, and checks that it is the footage that is meant."""

    def __init__(self) -> None:
        self._media: dict[tuple[Path, KnownFile | None], Media | None] = {}
        self._read: list[KnownFile] = []

    def check(self, moments: Sequence[Moment], is_table: bool, on_progress: OnProgress) -> None:
        """Refuse a path that holds other footage. Only a table may name a file that has gone."""
        for moment in {(m.video, m.footage): m for m in moments}.values():
            if is_away(moment) or (is_table and not moment.footage):
                continue
            try:
                self._read.append(moment.check_footage(on_progress))
            except RanetError as error:
                if not (is_table and isinstance(error.__cause__, OSError)):
                    raise

    def check_unmodified(self) -> None:
        for file in self._read:
            file.check_unmodified()

    def known(self, moment: Moment) -> Media | None:
        """Describe a moment's video if that can be done, and from the library if it can say."""
        if (key := (moment.video, moment.footage)) not in self._media:
            self._media[key] = Media.recall(moment)
            if not self._media[key]:
                with suppress(RanetError, av.FFmpegError):
                    self._media[key] = Media.probe(moment.video)
        return self._media[key]

    def cut(self, moment: Moment, handles_seconds: float) -> Cut:
        """Lengthen a moment at both ends, as far as its video goes."""
        media = self._needed(moment)
        start = max(0, moment.start_seconds - handles_seconds)
        end = min(media.duration_seconds, moment.end_seconds + handles_seconds)
        if not start < end:
            raise RanetError(
                f"Cannot export {start:g} to {end:g} s of {moment.video}: it is empty."
            )
        return Cut(media, replace(moment, start_seconds=start, end_seconds=end))

    def _needed(self, moment: Moment) -> Media:
        if media := self.known(moment):
            return media
        if is_away(moment):
            raise undescribed(moment)
        return Media.probe(moment.video)  # This says why it cannot be read.


def undescribed(moment: Moment) -> RanetError:
    return RanetError(
        f"Cannot export from {moment.video}: it is offline or missing, and the library has not "
        "stored its frame rate and timecode. Plug in its drive. Once it has been indexed "
        "(`ranet index`, or in the window), timelines no longer need it."
    )
