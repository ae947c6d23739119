"""Taking moments elsewhere: clips, editors' timelines and tables."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from ranet.export import clips, edl, fcp7, fcpxml, otio, tables
from ranet.export.formats import FORMATS, choose_format
from ranet.export.timeline import Media, Timeline
from ranet.home import StrPath, absolute
from ranet.results import Moment
from ranet.store import disk_errors
from ranet_core import RanetError
from ranet_core.files import replacing
from ranet_core.progress import OnProgress, ignore_progress
from ranet_core.suffixes import VIDEO_SUFFIXES

TIMELINES = {"edl": edl.write, "xml": fcp7.write, "fcpxml": fcpxml.write, "otio": otio.write}
TABLES = {
    "csv": tables.spreadsheet,
    "losslesscut": tables.lossless_cut,
    "json": tables.json_list,
    "srt": tables.subtitles,
    "annotations": tables.annotations,
}


def export_moments(
    moments: Iterable[Moment],
    path: StrPath,
    file_format: str | None = None,
    handles_seconds: float = 0,
    on_progress: OnProgress = ignore_progress,
) -> list[Path]:
    """Write moments in the order given, and return the files. If it fails, none is left.

    The format follows from the extension unless it is named. Handles lengthen each moment at both
    ends, as far as its video goes.
    """
    path, moments = absolute(path), list(moments)
    name = choose_format(path, file_format)
    if not moments:
        raise RanetError(f"Cannot export {path}: there are no moments.")
    media: dict[Path, Media] = {}
    if name not in TABLES or handles_seconds:
        media = {video: Media.probe(video) for video in dict.fromkeys(m.video for m in moments)}
        moments = [_with_handles(m, handles_seconds, media[m.video]) for m in moments]
    files = _divided(moments, path, FORMATS[name].one_file_per)
    for file in files:
        check_destination(file, [moment.video for moment in moments])
    with disk_errors(path), ExitStack() as staged:
        for file, own in files.items():
            temporary = staged.enter_context(replacing(file))
            if name in TABLES:
                temporary.write_bytes(TABLES[name](own).encode(errors="replace"))
            elif name in TIMELINES:
                text = TIMELINES[name](Timeline.of(path.stem, own, media))
                temporary.write_bytes(text.encode(errors="replace"))
            else:
                clips.write(own, media, temporary, f"Exporting {file.name}", on_progress)
    return list(files)


def check_destination(path: Path, sources: Sequence[Path] = ()) -> None:
    """Refuse to replace any video but a clip that we exported and are not now reading."""
    if not path.parent.is_dir():
        raise RanetError(f"Cannot export {path}: its folder does not exist.")
    if not path.exists():
        return
    is_source = any(source.exists() and path.samefile(source) for source in sources)
    if is_source or (path.suffix.lower() in VIDEO_SUFFIXES and not clips.is_ours(path)):
        raise RanetError(f"Cannot export {path}: that would replace a video. Choose another name.")


def _with_handles(moment: Moment, handles_seconds: float, media: Media) -> Moment:
    start = max(0, moment.start_seconds - handles_seconds)
    end = min(media.duration_seconds, moment.end_seconds + handles_seconds)
    if not start < end:
        raise RanetError(f"Cannot export {start:g} to {end:g} s of {moment.video}: it is empty.")
    return replace(moment, start_seconds=start, end_seconds=end)


def _divided(moments: list[Moment], path: Path, one_file_per: str) -> dict[Path, list[Moment]]:
    groups: dict[object, list[Moment]] = {}
    for index, moment in enumerate(moments):
        key = {"video": moment.video, "moment": index, "": None}[one_file_per]
        groups.setdefault(key, []).append(moment)
    if len(groups) == 1:
        return {path: moments}
    return {
        path.with_stem(f"{path.stem}-{number:02}-{own[0].video.stem}"): own
        for number, own in enumerate(groups.values(), start=1)
    }
