"""Reading another system's answers: QVHighlights' format, or the lines of `ranet find --json`."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import msgspec
from msgspec import Struct

from ranet_core.data.annotations import numbered_lines
from ranet_core.data.names import listing, video_id
from ranet_core.data.records import Annotation, reading
from ranet_core.errors import RanetError
from ranet_core.records import Span


class _Moment(Struct):
    video: str
    start: float
    end: float
    score: float = 0


class _Line(Struct):
    query: str = ""
    moments: list[_Moment] | None = None
    qid: int | str | None = None
    vid: str = ""
    pred_relevant_windows: list[list[float]] | None = None


def read_predictions(path: Path, annotations: Sequence[Annotation]) -> list[list[Span]]:
    """Return each annotation's predicted spans, best first.

    Lines are matched by `qid`, or else by sentence and video. Where a pair comes several times,
    its lines go to its annotations in order.
    """
    by_id: dict[str, list[Span]] = {}
    by_words: dict[tuple[str, str], list[list[Span]]] = defaultdict(list)
    for where, text in numbered_lines(path):
        with reading(path, where):
            line = msgspec.json.decode(text, type=_Line, strict=False)
            for video, spans in _spans_by_video(line).items():
                by_words[_key(video, line.query)].append(spans)
                if line.qid is not None:
                    by_id[str(line.qid)] = spans
    found, missing = [], []
    for query in annotations:
        lines = by_words[_key(query.video, query.sentence)]
        if query.query_id in by_id:
            found.append(by_id[query.query_id])
        elif lines:
            found.append(lines.pop(0) if len(lines) > 1 else lines[0])
        else:
            missing.append(f"{query.sentence!r} in {query.video}")
    if missing:
        raise RanetError(f"{path} has no answer for {len(missing):,} queries: {listing(missing)}.")
    return found


def _key(video: str, sentence: str) -> tuple[str, str]:
    words = unicodedata.normalize("NFC", sentence).lower().split()
    return video_id(video), " ".join(words).rstrip(". ")


def _spans_by_video(line: _Line) -> dict[str, list[Span]]:
    if line.pred_relevant_windows is not None:
        if any(len(window) not in {2, 3} for window in line.pred_relevant_windows):
            raise ValueError("each predicted window must be [start, end, score]")
        moments = [_Moment(line.vid, *window) for window in line.pred_relevant_windows]
    elif line.moments is not None:
        moments = line.moments
    else:
        raise ValueError("it needs `moments` or `pred_relevant_windows`")
    spans: dict[str, list[Span]] = {} if moments else {line.vid: []}
    for moment in sorted(moments, key=lambda moment: -moment.score):
        spans.setdefault(moment.video, []).append((moment.start, moment.end))
    return spans
