"""`ranet find`."""

import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path
from typing import Annotated, Literal

import typer

from ranet.cli.index import report_problem
from ranet.cli.terminal import JsonOption, ModelOption, progress_bars, tell
from ranet.export import choose_sequence, export_moments
from ranet.export.destination import check_destinations
from ranet.export.figure import check_map_path, save_score_map
from ranet.export.formats import FORMATS, choose_format
from ranet.export.tables import moment_fields
from ranet.export.timeline import plain
from ranet.home import absolute
from ranet.index.decoder import stop_idle_children
from ranet.library import Library
from ranet.models import DEFAULT_MODEL
from ranet.results import IndexResult, Moment, SearchResult, rounded_score
from ranet.search.request import MAX_TOP, Example, Only, Request, check_query, paths_of
from ranet.timecode import format_span
from ranet_core import RanetError
from ranet_core.files import read_text

TOP = 5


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
    like: Annotated[
        Path | None, typer.Option(metavar="IMAGE", help="A picture to look for, in place of QUERY.")
    ] = None,
    only: Annotated[
        Literal["picture", "speech"] | None, typer.Option(help="Without it, both are searched.")
    ] = None,
    top: Annotated[
        int | None,
        typer.Option(min=1, max=MAX_TOP, metavar="N", help=f"How many moments; {TOP} by default."),
    ] = None,
    every_match: Annotated[
        bool, typer.Option("--all", help="Every moment that scores 0.5 or more, and no other.")
    ] = False,
    model: ModelOption = DEFAULT_MODEL,
    features: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Ready-made features: .npy or HDF5.")
    ] = None,
    export: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Also write clips, stills, a timeline or a table."),
    ] = None,
    file_format: Annotated[
        str | None,
        typer.Option("--format", metavar="NAME", help=f"For --export: {', '.join(FORMATS)}."),
    ] = None,
    handles: Annotated[
        float, typer.Option(min=0, metavar="SECONDS", help="For --export: extra at each end.")
    ] = 0,
    size: Annotated[
        str | None, typer.Option(metavar="WxH", help="For --export: the sequence's size.")
    ] = None,
    rate: Annotated[
        str | None, typer.Option(metavar="FPS", help="For --export: the sequence's frame rate.")
    ] = None,
    plot: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Save the score map: png, pdf, svg, csv, npz."),
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Let --export and --plot replace any file.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Find the moments that a sentence describes, indexing what is new first."""
    queries, paths = _queries_and_paths(words or [], queries_file, like)
    if top and every_match:
        raise typer.BadParameter("give one of --top and --all.")
    top = None if every_match else top or TOP
    if like and only == "speech":
        raise typer.BadParameter("--like searches the picture, not speech.")
    if features and (len(paths) != 1 or Path(paths[0]).is_dir()):
        raise typer.BadParameter("--features goes with the one video that they were made from.")

    plots = [plot] if plot else []
    if plot and len(queries) > 1:
        plots = [plot.with_stem(f"{plot.stem}-{n:02}") for n in range(1, len(queries) + 1)]
    _check_outputs(export, file_format, size, rate, plots, force)

    moments: list[Moment] = []
    with Library(model=model) as library:
        results = _prepare(library, paths, features, only)
        failures = sum(each.status == "failed" for each in results)
        told = {line for each in results for line in (each.warning or "").splitlines()}
        is_ready = not paths or failures < len(results)
        for number, query in enumerate(queries if is_ready else []):
            result = library.searcher.search(Request(query, paths_of(paths or None), top, only))
            for note in result.notes:
                if note not in told:
                    tell(note)
            print(_json_line(result) if as_json else _text(result), flush=True)
            moments += result.moments
            if plot and every_match and not result.moments:
                tell(f"Nothing was found, so {plots[number]} was not written.")
            elif plot:
                failures += not _save_map(result, plots[number], force)
    if export and moments:
        with progress_bars() as on_progress:
            files = export_moments(
                moments,
                export,
                file_format,
                handles,
                on_progress,
                overwrite=force,
                size=size,
                rate=rate,
            )
        tell("\n".join([*(f"Wrote {file}" for file in files), *files.notes]))
    elif export:
        tell(f"Nothing was found, so {export} was not written.")
    raise typer.Exit(int(failures > 0))


def _queries_and_paths(
    words: list[str], queries_file: Path | None, like: Path | None
) -> tuple[Sequence[str | Example], list[str]]:
    if like and queries_file:
        raise typer.BadParameter("give one of --like and --queries.")
    if like:
        return [Example.read(absolute(like))], words
    if not (queries_file or (words and words[0].strip())):
        raise typer.BadParameter('say what to look for, as in: ranet find "a red car" video.mp4')
    queries = _read_queries(queries_file) if queries_file else words[:1]
    for query in queries:
        check_query(query)
    return queries, words if queries_file else words[1:]


def _prepare(
    library: Library, paths: list[str], features: Path | None, only: Only
) -> list[IndexResult]:
    """Index what is new under some paths, telling of each problem as it is met."""
    if not paths:
        library.refresh()
        return []
    with progress_bars() as on_progress, ThreadPoolExecutor(1) as meanwhile:
        if only != "speech":  # The ranker will need it, and the decoder is starting up too.
            meanwhile.submit(import_module, "torch")
        results = (
            [library.use_features(paths[0], features)]
            if features
            else library.add_each(paths, on_progress, restore=False)
        )
        done = []
        for result in results:
            report_problem(result)
            done.append(result)
        stop_idle_children()  # So that the two towers are not in memory together.
        if any(result.status != "failed" for result in done):
            library.model.download_text_weights(on_progress)
    return done


def _check_outputs(
    export: Path | None,
    file_format: str | None,
    size: str | None,
    rate: str | None,
    plots: list[Path],
    force: bool,
) -> None:
    """Refuse a bad name now, and not after an hour of indexing."""
    if export:
        try:
            name = choose_format(export, file_format)
            choose_sequence(name, size, rate)
        except RanetError as error:
            raise typer.BadParameter(str(error)) from error
        # Where each moment gets a numbered file, this very name may not be used.
        check_destinations([absolute(export)], force or FORMATS[name].one_file_per == "moment")
        if absolute(export) in map(absolute, plots):
            raise typer.BadParameter("--export and --plot name the same file.")
    elif file_format or size or rate:
        option = "format" if file_format else "size" if size else "rate"
        raise typer.BadParameter(f"--{option} goes with --export.")
    for plot in plots:
        check_map_path(absolute(plot), force)


def _save_map(result: SearchResult, path: Path, force: bool) -> bool:
    """Return whether it was saved. A query with no map stops neither the others nor the export."""
    try:
        save_score_map(result, path, overwrite=force)
    except RanetError as error:
        tell(str(error))
        return False
    return True


def _read_queries(path: Path) -> list[str]:
    queries = [line.strip() for line in read_text(path).splitlines() if line.strip()]
    if not queries:
        raise RanetError(f"There is no query in {path}. Write one sentence on each line.")
    return queries


def _json_line(result: SearchResult) -> str:
    moments = [moment_fields(moment) for moment in result]
    return json.dumps({"query": result.query, "found": result.found, "moments": moments})


def _text(result: SearchResult) -> str:
    verdict = "  (no clear match; these are the closest)" if result.moments else "  (no match)"
    lines = [result.query + ("" if result.found else verdict)]
    for rank, m in enumerate(result, start=1):
        span, place = format_span(*m.span), f"{m.video}{'  (offline)' * m.offline}"
        lines.append(f"{rank:>3}. {span:<18}  {rounded_score(m.score):.2f}  {place}")
        if m.source == "speech":  # A subtitle must not be able to drive the terminal.
            lines.append(f"     spoken: {plain(m.text)}")
    return "\n".join(lines)
