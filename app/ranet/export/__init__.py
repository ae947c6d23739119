"""Taking moments elsewhere: clips, editors' timelines and tables."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from ranet.export import clips, edl, fcp7, fcpxml, otio, tables
from ranet.export.destination import staged
from ranet.export.formats import FORMATS, choose_format
from ranet.export.timeline import Media, Timeline
from ranet.home import StrPath, absolute
from ranet.results import Moment
from ranet_core import RanetError
from ranet_core.progress import OnProgress, ignore_progress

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
    *,
    overwrite: bool = False,
) -> list[Path]:
    """Write moments in the order given, and return the files. If it fails, none is left.

    The format follows from the extension unless it is named. Handles lengthen each moment at both
    ends, as far as its video goes. Without `overwrite`, the only file that is replaced is an
    unchanged, earlier export.
    """
    path, moments = absolute(path), [replace(m, video=absolute(m.video)) for m in moments]
    name = choose_format(path, file_format)
    if not moments:
        raise RanetError(f"Cannot export {path}: there are no moments.")
    reads_video = name not in TABLES or bool(handles_seconds)
    # A table can be written while a drive is offline, but it never names other footage.
    sources = [
        moment.check_footage(on_progress)
        for moment in {(m.video, m.footage): m for m in moments}.values()
        if reads_video or (moment.footage and os.path.lexists(moment.video))
    ]
    media = {source.path: Media.probe(source.path) for source in sources if reads_video}
    if reads_video:
        moments = [_with_handles(m, handles_seconds, media[m.video]) for m in moments]
    files = _divided(moments, path, FORMATS[name].one_file_per)
    with staged(list(files), overwrite, list({m.video for m in moments})) as temporaries:
        for (file, own), temporary in zip(files.items(), temporaries, strict=True):
            if name in TABLES:
                temporary.write_bytes(TABLES[name](own).encode(errors="replace"))
            elif name in TIMELINES:
                text = TIMELINES[name](Timeline.of(path.stem, own, media))
                temporary.write_bytes(text.encode(errors="replace"))
            else:
                clips.write(own, media, temporary, f"Exporting {file.name}", on_progress)
        for source in sources:
            source.check_unmodified()
    return list(files)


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
