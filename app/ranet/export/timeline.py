"""Moments as whole frames on an editor's timeline."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from feature_extractors.video.info import StoredPicture
from feature_extractors.video.smpte import Smpte
from ranet.export.media import Lane, Media
from ranet.export.sequence import RATES, Size
from ranet.results import Moment

BROADCAST_SHAPES = {
    (720, 480): "NTSC-601",
    (720, 486): "NTSC-601",
    (720, 576): "PAL-601",
    (960, 720): "HD-(960x720)",
    (1280, 1080): "HD-(1280x1080)",
    (1440, 1080): "HD-(1440x1080)",
}
"""The sizes at which every editor knows pixels that are not square, with their names in FCP7."""


def plain(text: str) -> str:
    """Return one line with no control characters, which EDL and XML cannot hold."""
    printable = (c if c.isprintable() or c in "\u200c\u200d" else " " for c in text)
    return " ".join("".join(printable).split())


def label_of(moment: Moment) -> str:
    return plain(": ".join(filter(None, [moment.text or moment.query, moment.note])))


def shape_of(picture: StoredPicture) -> float:
    """Return a picture's width over its height, once its pixels are stretched."""
    return float(picture.width_pixels * picture.pixel_aspect / picture.height_pixels)


def pixel_name(picture: StoredPicture) -> str:
    """Name the shape of a picture's pixels, or return nothing if it is no standard's."""
    if picture.pixel_aspect == 1:
        return "square"
    name = BROADCAST_SHAPES.get((picture.width_pixels, picture.height_pixels), "")
    screens = [16 / 9] if name.startswith("HD") else [4 / 3, 16 / 9]
    return name if any(abs(shape_of(picture) / screen - 1) < 0.03 for screen in screens) else ""


def square_picture(width: int, height: int) -> StoredPicture:
    return StoredPicture(width, height, Fraction(1), 0, False, "progressive")


def usual_rate(media: Media) -> Fraction:
    """Return a video's rate if timelines have it, or else the one that suits it best."""
    own = media.smpte.rate
    return min(
        (rate for rate in RATES if round(rate) != 48),
        key=lambda rate: (max(rate / own, own / rate).denominator != 1, abs(rate - own)),
    )


@dataclass(frozen=True, slots=True)
class Cut:
    media: Media
    moment: Moment

    def frames(self, rate: Fraction) -> range:
        """Return the frames used, counted from the video's first: at least one, none past it."""
        total = self.media.frames(rate)
        first = min(round(self.moment.start_seconds * rate), total - 1)
        return range(first, max(first + 1, min(round(self.moment.end_seconds * rate), total)))

    def length(self, rate: Fraction) -> int:
        """Count a timeline's frames for a cut that starts on one of the video's own frames."""
        own = self.media.smpte.rate
        left = self.media.frames(own) - self.frames(own).start
        return max(1, min(len(self.frames(rate)), int(left * rate / own)))


@dataclass(frozen=True, slots=True)
class Timeline:
    name: str
    smpte: Smpte
    picture: StoredPicture
    cuts: Sequence[Cut]
    is_rate_chosen: bool

    @staticmethod
    def of(
        name: str, cuts: Sequence[Cut], size: Size | None = None, rate: Fraction | None = None
    ) -> "Timeline":
        """What the user has not chosen follows the first video."""
        first = cuts[0].media
        smpte, picture = Smpte(rate or usual_rate(first)), first.info.stored
        if first.smpte.drop_frame and smpte.is_ntsc:
            smpte = Smpte.flagged(smpte.rate, True)
        if size or picture.rotation_degrees % 180 or not pixel_name(picture):
            picture = square_picture(*size or (first.info.width_pixels, first.info.height_pixels))
        elif smpte.rate != first.smpte.rate:
            picture = replace(picture, field_order="progressive")
        return Timeline(plain(name), smpte, picture, cuts, rate is not None)

    @property
    def sources(self) -> list[Media]:
        return list(dict.fromkeys(cut.media for cut in self.cuts))

    def lanes(self, whole: Container[int]) -> list[Lane]:
        """Return the sound tracks that `Media.sounds` needs for all the videos, widest first."""
        lanes = {lane for media in self.sources for lane in media.sounds(whole)}
        return sorted(lanes, key=lambda lane: (-lane[0], lane[1]))

    def placed(self) -> list[tuple[Cut, range, range]]:
        """Return each cut with its source frames and its place, both at the timeline's rate."""
        found, at = [], 0
        for cut in self.cuts:
            source = cut.frames(self.smpte.rate)
            found.append((cut, source, range(at, at := at + len(source))))
        return found
