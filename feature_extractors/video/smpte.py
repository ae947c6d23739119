"""The arithmetic of SMPTE timecode."""

import re
from dataclasses import dataclass
from fractions import Fraction

NTSC = Fraction(1000, 1001)
LABEL = re.compile(r"\d{1,3}([:;.]\d{1,3}){3}")


@dataclass(frozen=True, slots=True)
class Smpte:
    """A camera's way of labelling frames, as in `01:00:00:00`."""

    rate: Fraction
    drop_frame: bool = False
    """Two labels in 30 are skipped each minute but every tenth, to keep up with the clock."""

    @staticmethod
    def flagged(rate: Fraction, drop_frame: bool) -> "Smpte":
        """Take a file's drop flag at its word, whatever rate was measured, unless it is a stray one
        at a rate that drops no labels."""
        smpte = Smpte(rate)
        return Smpte(smpte.base * NTSC, True) if drop_frame and smpte.base % 30 == 0 else smpte

    @property
    def base(self) -> int:
        return max(1, round(self.rate))

    @property
    def is_ntsc(self) -> bool:
        return self.rate == self.base * NTSC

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
