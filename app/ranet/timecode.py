"""Times as people read them."""

from fractions import Fraction

from feature_extractors.video import VideoInfo
from feature_extractors.video.smpte import NTSC, Smpte

STANDARD_RATES = (
    *(rate * pull for rate in (24, 30, 48, 60, 120, 240) for pull in (NTSC, Fraction(1))),
    *map(Fraction, (25, 50, 100)),
)
ROUND_SECONDS = (0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200)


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


def source_timecode(info: VideoInfo) -> tuple[Smpte, int]:
    """Return how a video's frames are labelled, and the count of its first one."""
    own, (camera, count) = _picture_smpte(info), camera_timecode(info)
    return own, round(count * own.rate / camera.rate)


def camera_timecode(info: VideoInfo) -> tuple[Smpte, int]:
    """Return the same at the timecode's own rate, which may be 25 where the picture's is 50."""
    smpte, base = _picture_smpte(info), info.camera.timecode_base
    if base and base != smpte.base:
        smpte = Smpte.flagged(base * (NTSC if smpte.is_ntsc else Fraction(1)), ";" in info.timecode)
    return smpte, smpte.count(info.timecode) if info.timecode else 0


def camera_time(info: VideoInfo, seconds: float) -> str:
    """Return the source timecode of the frame on screen at a time."""
    smpte, first = source_timecode(info)
    return smpte.label(first + int((seconds + 0.001) * smpte.rate))


def _picture_smpte(info: VideoInfo) -> Smpte:
    """A rate that no camera is set to was measured, so the nearest standard one stands for it."""
    rate = info.frame_rate
    if not ((rate.denominator <= 2 or Smpte(rate).is_ntsc) and rate <= max(STANDARD_RATES)):
        rate = min(STANDARD_RATES, key=lambda standard: abs(standard - info.frame_rate))
    return Smpte.flagged(rate, ";" in info.timecode)
