"""A source video as an editor sees it, read from its file or from what the library has stored."""

import os
import re
from collections import Counter
from collections.abc import Container
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from feature_extractors.video import VideoInfo
from feature_extractors.video.info import SoundTrack
from feature_extractors.video.smpte import Smpte
from ranet.home import Home
from ranet.results import Moment
from ranet.store.facts import Facts, StoredFacts
from ranet.timecode import source_timecode

CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]")
USUAL_SOUND = SoundTrack("", 2, 48_000, is_decodable=False, is_heard=True, layout="stereo")

Lane = tuple[int, int]
"""A timeline's sound track: how many channels it has, and which of those tracks it is, from 0."""


@dataclass(frozen=True, slots=True)
class Sound:
    """Channels of one stream that lie on one lane."""

    stream_index: int
    channels: range
    """Counted from 0 within the stream."""
    number: int
    """The first channel's, counted from 1 through all the streams."""
    is_on: bool
    """Another language or a commentary is switched off."""


@dataclass(frozen=True, slots=True)
class Media:
    """A source video, as an editor sees it."""

    path: Path
    info: VideoInfo
    duration_seconds: float
    smpte: Smpte
    first_count: int
    """The first frame's timecode, counted in the video's own frames."""

    @staticmethod
    def of(path: Path, facts: Facts) -> "Media":
        return Media(path, facts.info, facts.duration_seconds, *source_timecode(facts.info))

    @staticmethod
    def probe(path: Path) -> "Media":
        return Media.of(path, Facts.read(path))

    @staticmethod
    def recall(moment: Moment) -> "Media | None":
        """Describe a moment's video from its library, without reading the file."""
        stored, facts = StoredFacts(moment.home or Home.locate()), None
        if moment.footage:
            facts = stored.of(moment.footage)
        elif is_away(moment):
            facts = stored.last_seen_at(moment.video)
        return Media.of(moment.video, facts) if facts else None

    @property
    def name(self) -> str:
        """The file's name, as exactly as a line can hold it, since editors match files by it."""
        return CONTROLS.sub(" ", self.path.name)

    @property
    def streams(self) -> list[SoundTrack]:
        """The sound streams whose channels are known. If none are, the file is taken as stereo."""
        tracks = self.info.sound_tracks
        return [track for track in tracks if track.channels] or ([USUAL_SOUND] if tracks else [])

    @property
    def channels(self) -> int:
        return sum(stream.channels for stream in self.streams)

    def sounds(self, whole: Container[int]) -> dict[Lane, Sound]:
        """Lay out every channel. Streams with `whole` channels stay so, and others become mono."""
        found, used, number = {}, Counter[int](), 1
        has_choice = any(stream.is_heard for stream in self.streams)
        for index, stream in enumerate(self.streams):
            width = stream.channels if stream.channels in whole else 1
            for first in range(0, stream.channels, width):
                is_on = stream.is_heard or not has_choice
                found[width, used[width]] = Sound(index, range(first, first + width), number, is_on)
                used[width], number = used[width] + 1, number + width
        return found

    def frames(self, rate: Fraction) -> int:
        """Count the whole frames at a rate, allowing for timestamps rounded to a millisecond."""
        return max(1, int((self.duration_seconds + 0.002) * rate))


def is_away(moment: Moment) -> bool:
    """Tell whether a moment's drive is unplugged, which leaves no folder, or an empty one."""
    if os.path.exists(moment.video):
        return False
    with suppress(OSError):
        return moment.offline or os.path.islink(moment.video) or not os.listdir(moment.video.parent)
    return True
