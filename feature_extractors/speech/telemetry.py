"""Telling speech from the readings that drones, dashcams and camcorders store as subtitles."""

import re
from collections import Counter
from collections.abc import Sequence

TRACK_SHARE = 0.6
REPEATS = 3
"""A device fills in one form again and again."""

# These patterns see every digit as 0.
ZEROS = str.maketrans("123456789", "0" * 9)
RAW = re.compile(r"G[PNLAB](?:RMC|GGA|GSA|GSV|VTG|GLL|ZDA),|(?i:gsensor\w*,)|[\0-\x08\x0e-\x1a]")
"""A satellite receiver's sentences, a dashcam's motion sensor, or data that is not text at all."""
SETTING = re.compile(
    r"(?i)\b(?:gps|home|barometer|iso|shutter|ss|f|fnum|f-num|ev|lat|lon|latitude|longt?itude|"
    r"altitude|\w+_alt|\w+cnt|difftime|[hv]\.s|\w\.pry|yaw|pitch|roll)\W{1,4}(?:[nsew]\W*)?0"
)
FIELD = re.compile(r"[^\W\d] ?[:=(] ?[-+]?0")
DATE = re.compile(
    r"(?i)0{4}[-./年]00?[-./月]00?|00?[-./] ?00?[-./] ?00|"
    r"\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[-. ]+(?:00?,? )?0{4}"
)
TIME, COORDINATE = re.compile(r"0:00(?:[:;]00| ?[APap][Mm])"), re.compile(r"0\.0{4}")
MEASURES = DATE, TIME, COORDINATE, re.compile(r"(?i)0 ?(?:km/?h|mph|m/s)")
SENTENCE = re.compile(r"(?i:\b(?:the|and|is|was|are|we|you|it|from|with|to) )|[a-z]{2}[.?!]$")
PROSE = re.compile(r"(?:\b[^\W\d_][^\W\d_A-Z']+(?:'\w+)?,? ){3}[^\W\d_]{2}|[^\W\d_\0-\u0dff]{6}")
"""Four plain words in a row, or as much in a script that has no spaces."""


def telemetry_among(texts: Sequence[str]) -> set[str]:
    """Return which of a track's lines are not speech: none, unless most of them are readings."""
    masked = {text: text.translate(ZEROS) for text in texts}
    counts = Counter(masked[text] for text in texts)
    forms = Counter[str]()
    for text, count in counts.items():
        forms[_form(text)] += count
    readings = {
        text
        for text in counts
        if _is_reading(text) or (forms[_form(text)] >= REPEATS and _is_mostly_numbers(text))
    }
    if sum(counts[text] for text in readings) < TRACK_SHARE * len(texts):
        return set()
    said = {text for text in counts.keys() - readings if _is_remark(text, forms[_form(text)])}
    return {text for text in texts if masked[text] not in said}


def _form(text: str) -> str:
    return re.sub(r"\s*[-+]?0+\s*", "0", text)


def _is_reading(text: str) -> bool:
    """Tell whether one line alone shows what it is."""
    if RAW.search(text):
        return True
    fields = len(FIELD.findall(text))
    has_fields = len(SETTING.findall(text)) + bool(fields) >= 4 or fields >= 6
    has_stamp = DATE.search(text) and TIME.search(text)
    has_place = len(COORDINATE.findall(text)) >= 2
    is_data = has_fields or has_stamp or has_place
    return bool(is_data and not (SENTENCE.search(text) or PROSE.search(text)))


def _is_mostly_numbers(text: str) -> bool:
    if SENTENCE.search(text):
        return False
    numbers, words = (len(re.findall(each, text)) for each in ("0+", r"[^\W\d_]{3,}"))
    if any(measure.search(text) for measure in MEASURES):
        return numbers >= (max(6, words) if PROSE.search(text) else words)
    has_units = len(FIELD.findall(text)) + len(re.findall(r"0\.0|0[^\W\d_]|0[%°]", text)) >= 3
    return has_units and numbers >= words and not PROSE.search(text)


def _is_remark(text: str, repeats: int) -> bool:
    """Among readings, tell what a person has added from a status such as "No GPS signal"."""
    is_sentence = SENTENCE.search(text) or PROSE.search(text)
    return repeats < REPEATS and bool(is_sentence or not re.search(r"0|GPS", text))
