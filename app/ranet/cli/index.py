"""`ranet index`."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from ranet.cli.terminal import JsonOption, ModelOption, path, progress_bars, tell
from ranet.library import Library
from ranet.models import DEFAULT_MODEL
from ranet.results import IndexResult
from ranet.timecode import format_time

PathsArgument = Annotated[
    list[Path], typer.Argument(parser=path, metavar="PATH...", help="Videos or folders.")
]


def index(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(
            parser=path,
            metavar="[PATH]...",
            help="Videos or folders. With none: what is new in the library.",
        ),
    ] = None,
    model: ModelOption = DEFAULT_MODEL,
    speech: Annotated[
        bool, typer.Option("--speech", help="Also transcribe videos that have no subtitles.")
    ] = False,
    cluster: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="A trusted Dask scheduler, to do the work."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Index videos, so that searching them is instant."""
    with Library(model=model) as library, progress_bars() as on_progress:
        if not paths:
            library.refresh()
            if not (paths := library.waiting(speech)):
                tell("Nothing is waiting. To add videos: ranet index PATH")
            for note in library.listing().notes:
                tell(note)
        print_results(
            library.add_each(paths or [], on_progress, speech, cluster, upkeep=True), as_json
        )


def print_results(results: Iterable[IndexResult], as_json: bool) -> None:
    """Print a line for each file as it finishes, and exit with status 1 if any failed."""
    failed = False
    for result in results:
        failed |= report_problem(result)
        print(_json_line(result) if as_json else _text_line(result), flush=True)
    raise typer.Exit(int(failed))


def report_problem(result: IndexResult) -> bool:
    """Tell of an error or a warning, and return whether the file failed."""
    for problem in filter(None, [result.error, result.warning]):
        tell(problem)
    return result.status == "failed"


def _json_line(result: IndexResult) -> str:
    duration = result.duration_seconds
    return json.dumps(
        {
            "video": str(result.video),
            "status": result.status,
            "duration": duration and round(duration, 3),
            "error": result.error,
            **({"warning": result.warning} if result.warning else {}),
        }
    )


def _text_line(result: IndexResult) -> str:
    duration = format_time(result.duration_seconds) if result.duration_seconds else ""
    return f"{result.status:<9} {duration:>9}  {result.video}"
