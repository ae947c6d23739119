"""Moments as whole frames on an editor's timeline."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from feature_extractors.video import VideoInfo, VideoReader
from ranet.results import Moment
from ranet.timecode import STANDARD_RATES, Smpte, source_timecode

TIMELINE_RATES = sorted(rate for rate in STANDARD_RATES if rate <= 60 and round(rate) != 48)


def plain(text: str) -> str:
    """Return one line with no control characters, which EDL and XML cannot hold."""
    printable = (c if c.isprintable() or c in "\u200c\u200d" else " " for c in text)
    return " ".join("".join(printable).split())


def label_of(moment: Moment) -> str:
    return plain(": ".join(filter(None, [moment.text or moment.query, moment.note])))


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
    def probe(path: Path) -> "Media":
        with VideoReader(path) as video:
            return Media(path, video.info, video.measure_duration(), *source_timecode(video.info))

    def frames(self, rate: Fraction) -> int:
        """Count the whole frames at a rate, allowing for timestamps rounded to a millisecond."""
        return max(1, int((self.duration_seconds + 0.002) * rate))


@dataclass(frozen=True, slots=True)
class Cut:
    media: Media
    moment: Moment

    def frames(self, rate: Fraction) -> range:
        """Return the frames used, counted from the video's first: at least one, none past it."""
        total = self.media.frames(rate)
        first = min(round(self.moment.start_seconds * rate), total - 1)
        return range(first, max(first + 1, min(round(self.moment.end_seconds * rate), total)))


@dataclass(frozen=True, slots=True)
class Timeline:
    name: str
    smpte: Smpte
    """The first video's, or else the standard rate that suits it best."""
    cuts: list[Cut]

    @staticmethod
    def of(name: str, moments: Sequence[Moment], media: Mapping[Path, Media]) -> "Timeline":
        own = media[moments[0].video].smpte
        rate = min(
            TIMELINE_RATES,
            key=lambda r: (max(r / own.rate, own.rate / r).denominator != 1, abs(r - own.rate)),
        )
        cuts = [Cut(media[moment.video], moment) for moment in moments]
        return Timeline(plain(name), Smpte(rate, own.drop_frame), cuts)

    @property
    def sources(self) -> list[Media]:
        return list(dict.fromkeys(cut.media for cut in self.cuts))

    def placed(self) -> list[tuple[Cut, range, range]]:
        """Return each cut with its source frames and its place, both at the timeline's rate."""
        found, at = [], 0
        for cut in self.cuts:
            source = cut.frames(self.smpte.rate)
            found.append((cut, source, range(at, at := at + len(source))))
        return found
