"""`ranet find`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from ranet.cli.index import report_problem
from ranet.cli.terminal import JsonOption, ModelOption, progress_bars, tell
from ranet.export import check_destination, export_moments
from ranet.export.figure import check_map_path, save_score_map
from ranet.export.formats import FORMATS, choose_format
from ranet.export.tables import moment_fields
from ranet.library import Library
from ranet.models import DEFAULT_MODEL
from ranet.results import Moment, SearchResult
from ranet.scan import absolute
from ranet.searcher import check_query
from ranet.timecode import format_span
from ranet_core import RanetError
from ranet_core.files import read_text


def find(
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="QUERY [PATH]...",
            help="A sentence in quotes, then videos or folders. With no PATH: the whole library.",
        ),
    ] = None,
    queries_file: Annotated[
        Path | None,
        typer.Option("--queries", metavar="FILE", help="A sentence a line, in place of QUERY."),
    ] = None,
    top: Annotated[int, typer.Option(min=1, metavar="N", help="How many moments to show.")] = 5,
    model: ModelOption = DEFAULT_MODEL,
    features: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Ready-made features: .npy or HDF5.")
    ] = None,
    export: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write clips, a timeline or a table.")
    ] = None,
    file_format: Annotated[
        str | None,
        typer.Option("--format", metavar="NAME", help=f"For --export: {', '.join(FORMATS)}."),
    ] = None,
    handles: Annotated[
        float, typer.Option(min=0, metavar="SECONDS", help="For --export: extra at each end.")
    ] = 0,
    plot: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Save the score map: png, pdf, svg, csv, npz."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Find the moments that a sentence describes, indexing what is new first."""
    words = words or []
    if queries_file:
        queries, paths = _read_queries(queries_file), words
    elif words and words[0].strip():
        queries, paths = words[:1], words[1:]
    else:
        raise typer.BadParameter('say what to look for, as in: ranet find "a red car" video.mp4')
    for query in queries:
        check_query(query)

    if features and (len(paths) != 1 or Path(paths[0]).is_dir()):
        raise typer.BadParameter("--features goes with the one video that they were made from.")

    _check_outputs(export, file_format, plot)

    failed, videos = False, []
    moments: list[Moment] = []
    with Library(model=model) as library:
        with progress_bars() as on_progress:
            for indexed in (
                [library.use_features(paths[0], features)]
                if features
                else library.add_each(paths, on_progress)
            ):
                if report_problem(indexed):
                    failed = True
                else:
                    videos.append(indexed.video)
            if videos:
                library.models.install([library.model.text_weights.name], on_progress=on_progress)
        for number, query in enumerate(queries if videos or not paths else [], start=1):
            result = library.find(query, videos or None, top)
            for note in result.notes:
                tell(note)
            print(_json_line(result) if as_json else _text(result), flush=True)
            moments += result.moments
            if plot:
                numbered = plot.with_stem(f"{plot.stem}-{number:02}")
                save_score_map(result, numbered if len(queries) > 1 else plot)
    if export and moments:
        with progress_bars() as on_progress:
            files = export_moments(moments, export, file_format, handles, on_progress)
        tell("\n".join(f"Wrote {file}" for file in files))
    raise typer.Exit(int(failed))


def _check_outputs(export: Path | None, file_format: str | None, plot: Path | None) -> None:
    """Refuse a bad name now, and not after an hour of indexing."""
    if export:
        try:
            choose_format(export, file_format)
        except RanetError as error:
            raise typer.BadParameter(str(error)) from error
        check_destination(absolute(export))
    elif file_format:
        raise typer.BadParameter("--format goes with --export.")
    if plot:
        check_map_path(absolute(plot))


def _read_queries(path: Path) -> list[str]:
    queries = [line.strip() for line in read_text(path).splitlines() if line.strip()]
    if not queries:
        raise RanetError(f"There is no query in {path}. Write one sentence on each line.")
    return queries


def _json_line(result: SearchResult) -> str:
    moments = [moment_fields(moment) for moment in result]
    return json.dumps({"query": result.query, "found": result.found, "moments": moments})


def _text(result: SearchResult) -> str:
    verdict = "" if result.found else "  (no clear match; these are the closest)"
    lines = (
        f"{rank:>3}. {format_span(m.start_seconds, m.end_seconds):<18}  {m.score:.2f}  {m.video}"
        for rank, m in enumerate(result, start=1)
    )
    return "\n".join([result.query + verdict, *lines])
