"""Parsing SRT, WebVTT and ASS into cues, as leniently as players do.

pysubs2 drops without a word whatever strays from those formats, so it reads only the rarer ones.
"""

import html
import re
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import zip_longest

import pysubs2

TIME = r"-?\d{1,9}(?: ?[:.,;] ?\d{1,9}){1,3}"
FULL_TIME = r"\d{1,9}:\d\d?:\d\d?[.,]\d{1,9}"
TIMING = re.compile(rf"\s*(?:\d+\s+)?({TIME})\s*(?:[-\u2013\u2014]+ ?(?:>|&gt;)|→)\s*({TIME})(.*)")
ARROWLESS_TIMING = re.compile(rf"\s*({FULL_TIME})[-\u2013,\s]+({FULL_TIME})(\s*)$")
SETTINGS = re.compile(r"(?:\s+\w+:\S+)*\s*")
BROKEN_TIMING = re.compile(r"\d:\w.*->|->.*\d:\d")
VTT_BLOCK = re.compile(r"\n\n(?:NOTE|STYLE|REGION)\b(?:\n?(?!.*-->).+)*")

HTML_TAG = (
    r"</? ?(?:(?i:[ibu]|font)|em|strong|span|div|ruby|lang|[scpv])(?:\.[^\s<>]*)?"
    r"(?:\s[^<>]*=[^<>]*)? ?>|<(?:v|lang)[. ][^<>]*>|<r[tp]>[^<>]*(?:</r[tp]>)?"
)
WORD_TIME = r"<\d+:[\d:.,]+>|\{(?:\\[kK][fo]?\d+)+\}"
TEXT_TAG = rf"{HTML_TAG}|\{{(?:\\|[a-zA-Z]:)[^{{}}]*\}}"
ASS_TAG = rf"{HTML_TAG}|\{{[^{{}}]*\}}"
DRAWING = re.compile(r"\{[^{}]*\\p[1-9][^{}]*\}.*?(?=\{[^{}]*\\p0|$)")
ASS_FIELDS = "layer,start,end,style,name,marginl,marginr,marginv,effect,text"


@dataclass(frozen=True, slots=True)
class Cue:
    """What is on screen for a while."""

    start_seconds: float
    end_seconds: float
    rows: tuple[str, ...]
    highlight: str = ""
    """Differs between cues that stress different words of one text. Empty if none is stressed."""
    style: str = ""

    @property
    def text(self) -> str:
        return " ".join(self.rows)


def text_cue(start_seconds: float, end_seconds: float, text: str) -> Cue:
    """Make a cue from the text of SRT or WebVTT, in which unknown tags such as <John> are text."""
    rows, highlight = _without_markup(re.sub(r"(?i:<br ?/?>)|\\N", "\n", text), TEXT_TAG)
    plain = (re.sub(r"&#?\w+;", lambda entity: html.unescape(entity[0]), row) for row in rows)
    return Cue(start_seconds, end_seconds, _tidy(plain), highlight)


def ass_cue(start_seconds: float, end_seconds: float, text: str, style: str) -> Cue:
    rows, highlight = _without_markup(re.sub(r"\\[Nn]", "\n", DRAWING.sub("", text)), ASS_TAG)
    return Cue(start_seconds, end_seconds, _tidy(rows), highlight, style)


def parse_cues(text: str, frame_rate: float) -> tuple[list[Cue], int]:
    """Return a file's cues, and the number of those whose times make no sense.

    Raises ValueError if it is not subtitles at all.
    """
    text = re.sub("[\ufeff\x1a]", "", text).strip()  # Joined files have marks at their seams.
    is_vtt = text.startswith("WEBVTT")
    is_ass = re.search(r"(?im)^ *(?:\[script info\] *$|dialogue:.*,\d+:\d\d:\d\d)", text)
    found = list(_ass(text) if is_ass else _srt_or_vtt(text, is_vtt, frame_rate))
    if text and not (found or is_vtt or is_ass):
        return _other_format(text, frame_rate), 0
    return [cue for cue in found if cue], found.count(None)


def seconds_of(time: str, frame_rate: float) -> float:
    """Read `1:02:03,500`, `02:03.5`, `1:02:03`, `1:02:03:500`, or `1:02:03:12` with frames."""
    *whole, last = re.findall(r"\d+", time)
    marks = re.findall("[:.,;]", time)
    if len(whole) == 3 and marks[-1] in ":;" and len(last) == 2 and int(last) < frame_rate:
        fraction = int(last) / frame_rate
    elif len(whole) == 3 or len(last) > 2 or (marks[-1] != ":" and marks.count(marks[-1]) == 1):
        fraction = float(f"0.{last}")
    else:
        whole, fraction = [*whole, last], 0
    seconds = sum(int(part) * 60**power for power, part in enumerate(reversed(whole))) + fraction
    return -seconds if time.startswith("-") else seconds


def _srt_or_vtt(text: str, is_vtt: bool, frame_rate: float) -> Iterator[Cue | None]:
    lines = ["", "", *(VTT_BLOCK.sub("", text) if is_vtt else text).split("\n")]
    heads = dict(_heads(lines))
    # A cue's number or name ends the text of the cue before it.
    name = r"\n\s*\n.+\Z|\n\n\d+\s*\Z" if is_vtt else r"\n\s*\n *\d+\s*\Z|(?<=.)\n *\d+ *\Z"
    for index, after in zip_longest(heads, list(heads)[1:]):
        if timing := heads[index]:
            rest = "" if SETTINGS.fullmatch(timing[3]) else timing[3]
            body = "\n".join([rest, *lines[index + 1 : after]])
            start, end = (seconds_of(time, frame_rate) for time in timing.group(1, 2))
            yield text_cue(start, end, re.sub(name, "", body) if after else body)
        else:
            yield None


def _heads(lines: list[str]) -> Iterator[tuple[int, re.Match[str] | None]]:
    """Yield the lines that give a cue's times, as against those that only mention times."""
    latest = 0
    for index, (further, above, line) in enumerate(
        zip(lines, lines[1:], lines[2:], strict=False), 2
    ):
        timing = TIMING.match(line) or ARROWLESS_TIMING.match(line)
        is_plain = timing and SETTINGS.fullmatch(timing[3]) and len(timing[1]) > len("00:00")
        is_numbered, is_first = above.strip().isdecimal(), not above.strip()
        is_in_place = (is_numbered or is_first) and (timing or BROKEN_TIMING.search(line))
        is_due = (
            is_numbered and not further.strip() and ("-->" in line or re.match(FULL_TIME, line))
        )
        if (is_plain or is_in_place or is_due) and index != latest + 1:
            yield (latest := index), timing


def _ass(text: str) -> Iterator[Cue | None]:
    names = ASS_FIELDS.split(",")
    for kind, values in re.findall(r"(?im)^[ \t]*(format|dialogue) *:(.*)", text):
        if kind.lower() == "format":
            own = values.lower().replace(" ", "").strip().split(",")
            names = own if "start" in own else names
            continue
        fields = dict(zip(names, values.split(",", len(names) - 1), strict=False))
        times = [fields.get(name, "").strip() for name in ("start", "end")]
        if "text" in fields and all(re.fullmatch(TIME, time) for time in times):
            # Its fractions are hundredths, whatever mark comes before them.
            start, end = (seconds_of(time, 100) for time in times)
            yield ass_cue(start, end, fields["text"], fields.get("style", ""))
        else:
            yield None


def _other_format(text: str, frame_rate: float) -> list[Cue]:
    """Read what only has the name of SRT, such as MicroDVD or TTML."""
    try:
        with warnings.catch_warnings(action="ignore"):
            try:
                file = pysubs2.SSAFile.from_string(text)
            except pysubs2.UnknownFPSError:
                file = pysubs2.SSAFile.from_string(text, fps=frame_rate)
    except (pysubs2.Pysubs2Error, LookupError, TypeError, SyntaxError) as error:
        raise ValueError from error
    cues = [ass_cue(each.start / 1000, each.end / 1000, each.text, "") for each in file]
    if not any(cue.rows for cue in cues):
        raise ValueError
    return cues


def _without_markup(text: str, tag: str) -> tuple[list[str], str]:
    text = re.sub(WORD_TIME, "", text).replace("\\h", " ").strip()
    pieces = re.split(tag, text)
    has_highlight = any(
        len([*filter(str.strip, re.split(tag, row))]) > 1 for row in text.split("\n")
    )
    return "".join(pieces).split("\n"), text if has_highlight else ""


def _tidy(rows: Iterable[str]) -> tuple[str, ...]:
    return tuple(filter(None, (" ".join(row.split()) for row in rows)))
