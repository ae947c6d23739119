"""The size and the frame rate that a user may choose for a sequence."""

import re
from contextlib import suppress
from fractions import Fraction

from ranet.timecode import STANDARD_RATES
from ranet_core import RanetError

RATES = sorted(rate for rate in STANDARD_RATES if rate <= 60)
LEAST_PIXELS, MOST_PIXELS = 16, 16384

Size = tuple[int, int]
"""A width and a height, in pixels."""


def format_rate(rate: Fraction) -> str:
    return f"{float(rate):.5g}"


def parse_rate(value: object) -> Fraction:
    """Return the standard rate that is meant by 25, "29.97", "30000/1001" or a fraction."""
    if re.fullmatch(r"[\d./]{1,40}", text := str(value).strip()):
        with suppress(ValueError, ZeroDivisionError, StopIteration):
            return next(rate for rate in RATES if abs(rate - Fraction(text)) < 0.005)
    raise RanetError(
        f'Cannot use the frame rate "{text}". Choose one of {", ".join(map(format_rate, RATES))}.'
    )


def parse_size(value: object) -> Size:
    """Return the size that is meant by (1920, 1080) or "1920x1080"."""
    text = "x".join(map(str, value)) if isinstance(value, tuple | list) else str(value)
    if found := re.fullmatch(r"\s*(\d{1,5})\s*[xX\u00d7]\s*(\d{1,5})\s*", text):
        size = int(found[1]), int(found[2])
        if LEAST_PIXELS <= min(size) <= max(size) <= MOST_PIXELS:
            return size
    raise RanetError(
        f'Cannot use the size "{text}". Give a width and a height, such as 1920x1080, each a whole '
        f"number from {LEAST_PIXELS} to {MOST_PIXELS}."
    )
