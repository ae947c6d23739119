"""Reading what subtitles say, from beside a video or from inside it, on the picture's clock."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from feature_extractors.speech import Line
from feature_extractors.speech.cues import Cue, parse_cues, seconds_of
from feature_extractors.speech.embedded import embedded_cues
from feature_extractors.speech.rolling import said_once
from feature_extractors.speech.telemetry import telemetry_among
from feature_extractors.video import VideoInfo, VideoReader
from ranet_core import RanetError
from ranet_core.files import read_text

NOT_SPEECH = "\u2060"
"""An invisible word joiner. It ends each cue that we export, so that none is read back as speech
wherever it is copied, and a cue that the user types anew is."""
HOUR = 3600
SHORTEST_SECONDS = 0.1


@dataclass(frozen=True, slots=True)
class Subtitled:
    """What one track says."""

    lines: list[Line]
    problem: str = ""
    """A message about any lines that were left out, moved or damaged."""


def read_sidecar(path: Path, video: Path, info: VideoInfo) -> Subtitled:
    """Its times count from the start of the file, where the sound may begin before the picture."""
    try:
        cues, untimed = parse_cues(read_text(path), round(info.frame_rate) or 1)
    except ValueError as error:
        raise RanetError(f"Cannot read {path}: it is not SRT, WebVTT or ASS.") from error
    lines = _speech(cues)
    faults = [f"the times of {_count(untimed)} cannot be read"] if untimed else []
    if cues and not lines:
        return Subtitled([], _message(str(path), faults if untimed > len(cues) else []))
    return _placed(lines, str(path), faults, video, info, info.lead_seconds)


def read_embedded(video: Path, info: VideoInfo) -> list[Subtitled]:
    """Return each track that has speech, or if none has, a message for each that cannot be read."""
    tracks, unknown = [], []
    for number, cues in enumerate(embedded_cues(video, info.origin_seconds), start=1):
        name = f"subtitle track {number} of {video}"
        if cues is None:
            unknown.append(Subtitled([], f"Cannot read {name}. Save it as SRT beside the video."))
        elif lines := _speech(cues):
            damaged = sum("\ufffd" in line.text for line in lines)
            faults = [f"letters that are damaged or not UTF-8 are missing from {_count(damaged)}"]
            tracks.append(_placed(lines, name, faults if damaged else [], video, info, 0))
    return tracks or unknown


def _speech(cues: Sequence[Cue]) -> list[Line]:
    cues = [cue for cue in cues if cue.rows and not cue.text.endswith(NOT_SPEECH)]
    telemetry = telemetry_among([cue.text for cue in cues])
    return said_once(cue for cue in cues if cue.text not in telemetry)


def _placed(
    lines: list[Line], name: str, faults: list[str], video: Path, info: VideoInfo, zero: float
) -> Subtitled:
    """Put lines on the video's clock. The first frame is at `zero`, unless they follow another."""
    duration = info.duration_seconds
    if any(line.end_seconds > zero + duration for line in lines):  # The header may be wrong.
        with VideoReader(video, threads=1) as reader:
            duration = reader.stored_duration()
    if timecode := _timecode_start(lines, info, duration):
        zero = timecode
    elif hours := _whole_hours(lines, duration):
        zero += hours * HOUR
        faults = [*faults, f"its times are taken to count from {hours:02}:00:00"]
    placed = []
    for line in lines:
        start, end = (round(t - zero, 6) for t in (line.start_seconds, line.end_seconds))
        if start < duration and max(start, end) >= -info.lead_seconds:
            start = max(0, start)
            end = max(min(end, duration), start + SHORTEST_SECONDS)
            placed.append(replace(line, start_seconds=start, end_seconds=end))
    if outside := len(lines) - len(placed):
        faults = [*faults, f"{_count(outside)} timed outside the video cannot be searched"]
    return Subtitled(placed, _message(name, faults))


def _timecode_start(lines: Sequence[Line], info: VideoInfo, duration: float) -> float:
    """Return the video's timecode in seconds if the lines count from it, as editors' do. Else 0."""
    if not (lines and info.timecode):
        return 0
    start = seconds_of(info.timecode.replace(".", ":"), round(info.frame_rate) or 1)
    fitting, otherwise = _fitting(lines, start, duration), _fitting(lines, 0, duration)
    # In a long video both may fit, but subtitles do not keep silent for the first half hour.
    is_better = lines[0].start_seconds >= start - 1 and fitting + (start > HOUR / 2) > otherwise
    return start if fitting and (is_better or fitting > 2 * otherwise) else 0


def _whole_hours(lines: Sequence[Line], duration: float) -> int:
    """Return the hour at which lines begin, if they fit only from there. A title may come first."""
    hours = min(
        (int(n.start_seconds // HOUR) for n in lines[:2] if n.start_seconds >= HOUR), default=0
    )
    fitting, otherwise = _fitting(lines, hours * HOUR, duration), _fitting(lines, 0, duration)
    return hours if fitting > otherwise and fitting >= 0.9 * len(lines) - 1 else 0


def _fitting(lines: Sequence[Line], zero: float, duration: float) -> int:
    return sum(zero - 1 <= line.start_seconds < zero + duration for line in lines)


def _count(lines: int) -> str:
    return f"{lines:,} line{'s' * (lines != 1)}"


def _message(name: str, faults: Sequence[str]) -> str:
    return f"Check {name}: {'; '.join(faults)}." if faults else ""
