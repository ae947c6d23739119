"""CMX 3600 edit decision lists."""

import re
from collections.abc import Iterable
from itertools import chain, count

from feature_extractors.video.smpte import Smpte
from ranet.export.sequence import format_rate
from ranet.export.timeline import Timeline, label_of, plain, usual_rate
from ranet_core import RanetError

MAX_EVENTS = 999
REEL_LETTERS = 8
NO_REEL = "AX"
"""With this reel, editors match a clip by its name."""
RESERVED_REELS = {NO_REEL, "BL", "BLK", "BLACK", "BARS"}
INSTEAD = "Export .xml or .otio."


def check(timeline: Timeline) -> None:
    """Refuse what an EDL cannot say. At a chosen rate, videos at its multiples can be mixed."""
    rate, sources = timeline.smpte.rate, timeline.sources
    rates = sorted({media.smpte.rate for media in sources})
    fits = all(usual_rate(m) == rate or m.smpte.rate % rate == 0 for m in sources)
    if not (fits and (timeline.is_rate_chosen or len(rates) == 1)):
        chosen = f", not {format_rate(rate)}" if timeline.is_rate_chosen else ""
        raise RanetError(
            "An EDL has one frame rate, and these moments are at "
            f"{' and '.join(map(format_rate, rates))} frames a second{chosen}. {INSTEAD}"
        )


def check_count(moments: int) -> None:
    if moments > MAX_EVENTS:
        raise RanetError(f"An EDL holds at most {MAX_EVENTS} moments. {INSTEAD}")


def write(timeline: Timeline) -> str:
    check_count(len(timeline.cuts))
    check(timeline)
    record = current = timeline.smpte
    reels = _short_reels(plain(media.info.camera.reel) for media in timeline.sources)
    lines = [f"TITLE: {timeline.name}", _mode(record), ""]
    for number, (cut, source, place) in enumerate(timeline.placed(), start=1):
        media, reel = cut.media, plain(cut.media.info.camera.reel)
        own = Smpte(record.rate, media.smpte.drop_frame)
        if own != current:
            lines.append(_mode(current := own))
        first = round(media.first_count * record.base / media.smpte.base)
        times = [own.label(first + source.start), own.label(first + source.stop)]
        times += [record.label(place.start), record.label(place.stop)]
        tracks = ("V", "B", "AA/V")[min(media.channels, 2)]
        lines.append(f"{number:03}  {reels[reel]:8} {tracks:5} C        {' '.join(times)}")
        if media.channels > 2:  # The format ends at four.
            lines.append("AUD  3" if media.channels == 3 else "AUD  3    4")
        lines.append(f"* FROM CLIP NAME: {media.name}")
        if reel and reel != reels[reel]:
            lines.append(f"* FINAL CUT PRO REEL: {reel} REPLACED BY: {reels[reel]}")
        lines += [f"* LOC: {times[2]} GREEN   {label_of(cut.moment)}".rstrip(), ""]
    return "\r\n".join(lines)


def _mode(smpte: Smpte) -> str:
    return f"FCM: {'DROP FRAME' if smpte.drop_frame else 'NON-DROP FRAME'}"


def _short_reels(names: Iterable[str]) -> dict[str, str]:
    """Give each reel a name that fits its column and is no other's. Those that fit keep theirs."""
    stems = {name: re.sub(r"[^\w-]", "_", name, flags=re.ASCII)[:REEL_LETTERS] for name in names}
    short, taken = {"": NO_REEL}, set(RESERVED_REELS)
    for name, stem in sorted(stems.items(), key=lambda each: each[0] != each[1]):
        if name:
            numbered = (f"{stem[: REEL_LETTERS - len(str(n))]}{n}" for n in count(2))
            short[name] = next(s for s in chain([stem], numbered) if s.upper() not in taken)
            taken.add(short[name].upper())
    return short
