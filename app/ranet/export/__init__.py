"""Taking moments elsewhere: clips, editors' timelines and tables."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from pathlib import Path

from ranet.export import edl, fcp7, fcpxml, otio, tables
from ranet.export.clips import Clips
from ranet.export.destination import staged
from ranet.export.formats import FORMATS, choose_format
from ranet.export.media import Media, is_away
from ranet.export.sequence import Size, parse_rate, parse_size
from ranet.export.sources import Sources, undescribed
from ranet.export.timeline import Cut, Timeline
from ranet.home import StrPath, absolute
from ranet.results import Moment
from ranet_core import RanetError
from ranet_core.progress import OnProgress, ignore_progress

TIMELINES: dict[str, Callable[[Timeline], str]] = {
    "xml": fcp7.write,
    "premiere": partial(fcp7.write, for_premiere=True),
    "fcpxml": fcpxml.write,
    "otio": otio.write,
    "edl": edl.write,
}
TABLES: dict[str, Callable[[Sequence[Moment], Sources], str]] = {
    "csv": lambda moments, sources: tables.spreadsheet(moments, sources.known),
    "losslesscut": lambda moments, _: tables.lossless_cut(moments),
    "json": lambda moments, _: tables.json_list(moments),
    "srt": lambda moments, _: tables.subtitles(moments),
    "annotations": lambda moments, _: tables.annotations(moments),
}


class Exported(list[Path]):
    """The files that an export wrote."""

    notes: Sequence[str] = ()
    """What the user should know, such as how far a lossless cut had to move."""


def export_moments(
    moments: Iterable[Moment],
    path: StrPath,
    file_format: str | None = None,
    handles_seconds: float = 0,
    on_progress: OnProgress = ignore_progress,
    *,
    overwrite: bool = False,
    size: Size | str | None = None,
    rate: Fraction | float | str | None = None,
) -> Exported:
    """Write moments in the order given, and return the files. If it fails, none is left.

    The format follows from the extension unless it is named. Handles lengthen each moment at both
    ends, as far as its video goes. Without `overwrite`, the only file that is replaced is an
    unchanged, earlier export. A sequence has the first video's `size` and `rate` unless given.
    """
    path, moments = absolute(path), [replace(m, video=absolute(m.video)) for m in moments]
    name = choose_format(path, file_format)
    size, rate = choose_sequence(name, size, rate)
    if not moments:
        raise RanetError(f"Cannot export {path}: there are no moments.")
    _check_plugged_in(moments, name)
    sources, is_plain_table = Sources(), name in TABLES and not handles_seconds
    sources.check(moments, is_plain_table, on_progress)
    cuts = [] if is_plain_table else [sources.cut(m, handles_seconds) for m in moments]
    moments = [cut.moment for cut in cuts] or moments
    files = _divided(moments, path, FORMATS[name].one_file_per)
    notes: list[str] = []
    infos = {cut.media.path: cut.media.info for cut in cuts}
    clips = Clips(name, infos, size, rate, on_progress, notes.append)
    files = {clips.name_for(own, file): own for file, own in files.items()}
    with staged(list(files), overwrite, list({m.video for m in moments})) as temporaries:
        for (file, own), temporary in zip(files.items(), temporaries, strict=True):
            if name in TABLES:
                temporary.write_bytes(_encoded(TABLES[name](own, sources)))
            elif name in TIMELINES:
                timeline = Timeline.of(path.stem, cuts, size, rate)
                temporary.write_bytes(_encoded(TIMELINES[name](timeline)))
            else:
                clips.write(own, file, temporary)
        sources.check_unmodified()
    written = Exported(files)
    written.notes = tuple(dict.fromkeys(notes))
    return written


def choose_sequence(name: str, size: object, rate: object) -> tuple[Size | None, Fraction | None]:
    """Read the user's size and rate, and refuse them for a format that is no sequence."""
    if (size is not None or rate is not None) and not FORMATS[name].has_rate:
        names = ", ".join(key for key, each in FORMATS.items() if each.has_rate)
        raise RanetError(f"A size and a frame rate go with {names}, and not with {name}.")
    return None if size is None else parse_size(size), None if rate is None else parse_rate(rate)


def foresee(
    moments: Sequence[Moment], name: str, handles_seconds: float, rate: Fraction | None
) -> None:
    """Raise the refusals of an export that can be known without reading any video."""
    _check_plugged_in(moments, name)
    if name == "annotations":
        tables.annotations(moments)
    if name == "edl":
        edl.check_count(len(moments))
    cuts = []
    for moment in {(m.video, m.footage): m for m in moments}.values():
        is_needed = (name in TIMELINES or handles_seconds) and is_away(moment)
        if (is_needed or name == "edl") and (media := Media.recall(moment)):
            cuts.append(Cut(media, moment))
        elif is_needed:
            raise undescribed(moment)
    if name == "edl" and cuts:
        edl.check(Timeline.of("", cuts, rate=rate))


def _check_plugged_in(moments: Sequence[Moment], name: str) -> None:
    if name not in TABLES | TIMELINES and (away := next(filter(is_away, moments), None)):
        raise RanetError(
            f"Cannot export from {away.video}: it is offline or missing. Plug in its drive, "
            "or export a timeline or a table."
        )


def _encoded(text: str) -> bytes:
    """A file's name that is not UTF-8 keeps its own bytes, so that it can still be opened."""
    try:
        return text.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        return text.encode(errors="backslashreplace")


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
