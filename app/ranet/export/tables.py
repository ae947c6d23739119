"""Moments as rows of text."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Sequence

import pysubs2

from feature_extractors.speech.subtitles import NOT_SPEECH
from ranet.export.media import Media
from ranet.export.timeline import Cut, label_of
from ranet.results import Moment, rounded_score
from ranet_core import RanetError

COLUMNS = ("video", "start", "end", "score", "query", "note", "timecode_in", "timecode_out")


def _as_text(cell: str) -> str:
    """Keep a spreadsheet from taking a cell for a formula."""
    return f"'{cell}" if cell.lstrip().startswith(tuple("=+-@")) else cell


def _csv(rows: Iterable[Sequence[str]]) -> str:
    out = io.StringIO()
    csv.writer(out).writerows(rows)
    return out.getvalue()


def _numbers(moment: Moment) -> list[str]:
    return [f"{value:.3f}" for value in (moment.start_seconds, moment.end_seconds, moment.score)]


def _timecodes(moment: Moment, media: Media | None) -> list[str]:
    """As in an EDL, the out point is the first frame that is not used."""
    if not media or moment.start_seconds >= media.duration_seconds:
        return ["", ""]
    used = Cut(media, moment).frames(media.smpte.rate)
    return [media.smpte.label(media.first_count + frame) for frame in (used.start, used.stop)]


def spreadsheet(moments: Sequence[Moment], media: Callable[[Moment], Media | None]) -> str:
    """The byte-order mark is how Excel knows that it is UTF-8."""
    rows = (
        [
            _as_text(str(m.video)),
            *_numbers(m),
            _as_text(m.query),
            _as_text(m.note),
            *_timecodes(m, media(m)),
        ]
        for m in moments
    )
    return "\ufeff" + _csv([COLUMNS, *rows])


def lossless_cut(moments: Sequence[Moment]) -> str:
    rows = ([*_numbers(moment)[:2], _as_text(label_of(moment))] for moment in moments)
    return _csv([["Start", "End", "Name"], *rows])


def moment_fields(moment: Moment) -> dict[str, object]:
    return {
        "video": str(moment.video),
        "start": round(moment.start_seconds, 3),
        "end": round(moment.end_seconds, 3),
        "score": rounded_score(moment.score, 4),
        **({"text": moment.text} if moment.text else {}),
        **({"offline": True} if moment.offline else {}),
    }


def json_list(moments: Sequence[Moment]) -> str:
    rows = [{**moment_fields(m), "query": m.query, "note": m.note} for m in moments]
    return json.dumps(rows, indent=2) + "\n"


def annotations(moments: Sequence[Moment]) -> str:
    """Moments of one video with one query are its occurrences."""
    windows: dict[tuple[str, str], list[list[float]]] = {}
    for m in moments:
        if m.query and m.source == "picture" and not m.by_example:
            span = [round(m.start_seconds, 3), round(m.end_seconds, 3)]
            windows.setdefault((str(m.video), m.query), []).append(span)
    if not windows:
        raise RanetError(
            "Cannot export annotations: none of these moments was found in the picture by a "
            "sentence. Spoken hits and searches by example give nothing to learn from."
        )
    lines = ({"video": v, "sentence": query, "windows": w} for (v, query), w in windows.items())
    return "".join(json.dumps(line) + "\n" for line in lines)


def subtitles(moments: Sequence[Moment]) -> str:
    file = pysubs2.SSAFile()
    for number, m in enumerate(sorted(moments, key=lambda m: m.start_seconds), start=1):
        # SRT has no escapes. An invisible word joiner keeps a tag or an arrow from being one.
        text = re.sub(r"[<{\\&]|-(?=->)", "\\g<0>\u2060", label_of(m) or f"Moment {number}")
        start, end = (round(1000 * seconds) for seconds in m.span)
        file.append(pysubs2.SSAEvent(start, end, text + NOT_SPEECH))
    return file.to_string("srt", keep_ssa_tags=True)
