"""Annotations from a spreadsheet: video, start, end and sentence, and perhaps duration."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ranet_core.data.records import TIME, Annotation, checked_window, parse_seconds, reading
from ranet_core.errors import RanetError
from ranet_core.files import read_text

COLUMNS = ("video", "start", "end", "sentence")
DELIMITERS = ",;\t|"
THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")


def read_table(path: Path) -> list[Annotation]:
    """Rows with the same video and sentence are occurrences of one query."""
    delimiter, columns, rows = _layout(path, read_text(path))
    found: dict[tuple[str, str], Annotation] = {}
    for number, row in rows:
        with reading(path, f"line {number}"):
            if any(row[len(columns) :]):
                raise ValueError(
                    f"it has too many cells. Quote a sentence that holds {delimiter!r}"
                )
            if len(row) <= max(columns.index(name) for name in COLUMNS):
                raise ValueError(f"it needs {', '.join(COLUMNS)}")
            cells = dict(zip(columns, row, strict=False))
            start, end, duration = (
                _seconds(cells.get(name, ""), delimiter) for name in ("start", "end", "duration")
            )
            if (start is None) != (end is None):
                raise ValueError("it needs both a start and an end, or neither for an absent query")
            windows = () if start is None or end is None else (checked_window(start, end),)
            query = Annotation(cells["video"], " ".join(cells["sentence"].split()), (), duration)
        earlier = found.get((query.video, query.sentence), query)
        joined = tuple(dict.fromkeys(earlier.windows + windows))
        found[query.video, query.sentence] = replace(earlier, windows=joined)
    return list(found.values())


def _seconds(text: str, delimiter: str) -> float | None:
    if delimiter != ";" and THOUSANDS.fullmatch(text):
        raise ValueError(f"{text!r} can be read in two ways. Use a decimal point, or no separator")
    return parse_seconds(text) if text else None


def _rows(path: Path, text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield reader.line_num, cells
    except csv.Error as error:
        raise RanetError(f"Cannot read {path}, line {reader.line_num}: {error}.") from error


def _layout(path: Path, text: str) -> tuple[str, list[str], Iterator[tuple[int, list[str]]]]:
    """Find the delimiter, the columns and the rows of data, below any title."""
    for delimiter in DELIMITERS:
        rows = _rows(path, text, delimiter)
        for _, row in rows:
            names = [re.split(r"[\s_(]", cell.lower())[0] for cell in row]
            if set(COLUMNS) <= set(names):
                return delimiter, names[: max(i for i, name in enumerate(names) if name) + 1], rows
    for delimiter in DELIMITERS:
        _, first = next(_rows(path, text, delimiter), (0, []))
        if len(first) >= len(COLUMNS) and TIME.fullmatch(first[1]) and TIME.fullmatch(first[2]):
            return delimiter, list(COLUMNS), _rows(path, text, delimiter)
    raise RanetError(f"Cannot read {path}, line 1: it needs the header {','.join(COLUMNS)}.")
