"""Reading annotations: the published datasets as they are, and our own formats."""

import csv
import io
import json
from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec import Struct

from ranet_core.data.records import (
    Annotation,
    AnnotationSet,
    checked_window,
    parse_seconds,
    reading,
)
from ranet_core.data.table import read_table
from ranet_core.errors import RanetError
from ranet_core.files import read_text
from ranet_core.records import Span


def read_annotations(path: Path) -> AnnotationSet:
    """Choose the format by the extension."""
    readers = {".txt": _charades, ".json": _by_video, ".jsonl": _json_lines}
    suffix = path.suffix.lower()
    if suffix in {".csv", ".tsv"}:
        found = AnnotationSet(path, read_table(path))
    elif suffix in readers:
        found = readers[suffix](path)
    else:
        raise RanetError(
            f"Cannot read {path}: annotations end in .csv, .jsonl, .txt (Charades-STA) "
            "or .json (TACoS, ActivityNet Captions)."
        )
    if not found.annotations:
        raise RanetError(f"Cannot read {path}: it holds no queries.")
    return found


def numbered_lines(path: Path) -> Iterator[tuple[str, str]]:
    """Yield each line that is not blank, after the words that say where it is."""
    for number, line in enumerate(read_text(path).split("\n"), start=1):
        if line.strip():
            yield f"line {number}", line.strip()


def _charades(path: Path) -> AnnotationSet:
    durations, kept, dropped = _charades_durations(path.parent), [], 0
    for where, line in numbered_lines(path):
        with reading(path, where):
            head, _, sentence = line.partition("##")
            if not sentence or len(head.split()) != 3:
                raise ValueError("it is not `<video> <start> <end>##<sentence>`")
            video, *times = head.split()
            start, end = map(parse_seconds, times)
            duration = durations.get(video)
            end = min(end, duration or end)
            if start < end:
                kept.append(
                    Annotation(video, sentence.removesuffix("."), ((start, end),), duration)
                )
            else:
                dropped += 1
    return AnnotationSet(path, kept, dropped)


def _charades_durations(folder: Path) -> dict[str, float]:
    durations = {}
    for path in sorted(folder.glob("Charades_v1_*.csv")):
        rows = csv.DictReader(io.StringIO(read_text(path)))
        for row in rows:
            with reading(path, f"line {rows.line_num}"):
                if not (row.get("id") and row.get("length")):
                    raise ValueError("it needs an id and a length")
                durations[row["id"]] = parse_seconds(row["length"])
    return durations


class _Video(Struct):
    """ActivityNet Captions gives a duration and seconds; TACoS gives a rate and frames."""

    timestamps: list[Span]
    sentences: list[str]
    duration: float | None = None
    fps: float = 1
    num_frames: float | None = None


def _by_video(path: Path) -> AnnotationSet:
    text, kept, dropped = read_text(path), [], 0
    try:
        videos = json.loads(text)
    except json.JSONDecodeError as error:
        raise RanetError(f"Cannot read {path}, line {error.lineno}: {error.msg}.") from error
    if not isinstance(videos, dict):
        raise RanetError(f"Cannot read {path}, line 1: it must map video ids to their annotations.")
    position, line = 0, 1
    for name, fields in videos.items():
        found_at = max(position, text.find(json.dumps(name), position))
        position, line = found_at, line + text.count("\n", position, found_at)
        with reading(path, f"line {line}, video {name}"):
            video = msgspec.convert(fields, _Video, strict=False)
            if len(video.timestamps) != len(video.sentences):
                raise ValueError("its timestamps and sentences differ in number")
            rate = video.fps if video.num_frames else 1
            duration = video.num_frames / rate if video.num_frames else video.duration
            if duration is None:
                raise ValueError("it needs a duration, or num_frames and fps")
            for (start, end), sentence in zip(video.timestamps, video.sentences, strict=True):
                if start < end:
                    window = (max(start / rate, 0), min(end / rate, duration))
                    kept.append(Annotation(name, sentence, (window,), duration))
                else:
                    dropped += 1
    return AnnotationSet(path, kept, dropped)


class _OurLine(Struct):
    video: str
    sentence: str
    windows: list[Span]
    duration: float | None = None
    kind: str = ""


class _HighlightLine(Struct):
    qid: int | str
    vid: str
    query: str
    relevant_windows: list[Span]
    duration: float | None = None


def _json_lines(path: Path) -> AnnotationSet:
    kept = []
    for where, text in numbered_lines(path):
        with reading(path, where):
            fields = msgspec.json.decode(text, type=dict)
            if "qid" in fields:
                theirs = msgspec.convert(fields, _HighlightLine, strict=False)
                line = _OurLine(theirs.vid, theirs.query, theirs.relevant_windows, theirs.duration)
            else:
                line = msgspec.convert(fields, _OurLine, strict=False)
            windows = tuple(checked_window(*window) for window in line.windows)
            query_id = str(fields["qid"]) if "qid" in fields else None
            kept.append(
                Annotation(line.video, line.sentence, windows, line.duration, query_id, line.kind)
            )
    return AnnotationSet(path, kept, ties_hit=any(query.query_id for query in kept))
