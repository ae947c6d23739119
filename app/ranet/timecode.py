"""Times as people read them."""

import re
from dataclasses import dataclass
from fractions import Fraction

from feature_extractors.video import VideoInfo

NTSC = Fraction(1000, 1001)
STANDARD_RATES = (
    *(rate * pull for rate in (24, 30, 48, 60, 120) for pull in (NTSC, Fraction(1))),
    *map(Fraction, (25, 50, 100)),
)
ROUND_SECONDS = (0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200)
LABEL = re.compile(r"\d+([:;.]\d+){3}")


def format_time(seconds: float, decimals: int = 1) -> str:
    """Return `1:23.5`, or `1:02:03.5` from an hour on."""
    whole, fraction = divmod(round(max(0, seconds) * 10**decimals), 10**decimals)
    hours, minutes = divmod(whole // 60, 60)
    text = f"{hours}:{minutes:02}:{whole % 60:02}" if hours else f"{minutes}:{whole % 60:02}"
    return f"{text}.{fraction:0{decimals}}" if decimals else text


def format_span(start_seconds: float, end_seconds: float) -> str:
    return f"{format_time(start_seconds)} to {format_time(end_seconds)}"


def tick_seconds(least: float) -> float:
    """Return the smallest round spacing for an axis that is at least this."""
    return next((step for step in ROUND_SECONDS if step >= least), 36_000)


@dataclass(frozen=True, slots=True)
class Smpte:
    """A camera's way of labelling frames, as in `01:00:00:00`."""

    rate: Fraction
    drop_frame: bool = False
    """Two labels in 30 are skipped each minute but every tenth, to keep up with the clock."""

    @property
    def base(self) -> int:
        return max(1, round(self.rate))

    @property
    def _dropped(self) -> int:
        return self.base // 15 if self.drop_frame else 0

    def count(self, label: str) -> int:
        """Return the number of frames from midnight to a label."""
        hours, minutes, seconds, frames = map(int, re.split("[:;.]", label))
        minutes += 60 * hours
        return (
            (60 * minutes + seconds) * self.base
            + frames
            - self._dropped * (minutes - minutes // 10)
        )

    def label(self, count: int) -> str:
        minute = 60 * self.base - self._dropped
        tens, rest = divmod(count, 10 * minute + self._dropped)
        count += self._dropped * (9 * tens + max(0, rest - self._dropped) // minute)
        seconds, frames = divmod(count, self.base)
        clock = f"{seconds // 3600 % 24:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
        return f"{clock}{';' if self.drop_frame else ':'}{frames:02}"


def source_timecode(info: VideoInfo) -> tuple[Smpte, int]:
    """Return how a video's frames are labelled, and the count of its first one."""
    rate = min(STANDARD_RATES, key=lambda standard: abs(standard - info.frame_rate))
    is_own_rate = info.frame_rate.denominator <= 2 and info.frame_rate < 2 * max(STANDARD_RATES)
    label = info.timecode if LABEL.fullmatch(info.timecode) else "00:00:00:00"
    if ";" in label and round(rate) % 30 == 0:  # The flag counts, whatever rate was measured.
        smpte = Smpte(round(rate) * NTSC, drop_frame=True)
    else:
        smpte = Smpte(info.frame_rate if is_own_rate else rate)
    return smpte, smpte.count(label)


def camera_time(info: VideoInfo, seconds: float) -> str:
    """Return the source timecode of the frame on screen at a time."""
    smpte, first = source_timecode(info)
    return smpte.label(first + int((seconds + 0.001) * smpte.rate))
