"""`ranet find`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from ranet.cli.index import report_problem
from ranet.cli.terminal import JsonOption, ModelOption, progress_bars, tell
from ranet.library import Library
from ranet.models import DEFAULT_MODEL
from ranet.results import SearchResult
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

    failed, videos = False, []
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
        for query in queries if videos or not paths else []:
            result = library.find(query, videos or None, top)
            for note in result.notes:
                tell(note)
            print(_json_line(result) if as_json else _text(result), flush=True)
    raise typer.Exit(int(failed))


def _read_queries(path: Path) -> list[str]:
    queries = [line.strip() for line in read_text(path).splitlines() if line.strip()]
    if not queries:
        raise RanetError(f"There is no query in {path}. Write one sentence on each line.")
    return queries


def _json_line(result: SearchResult) -> str:
    moments = [
        {
            "video": str(moment.video),
            "start": round(moment.start_seconds, 3),
            "end": round(moment.end_seconds, 3),
            "score": round(moment.score, 4),
        }
        for moment in result
    ]
    return json.dumps({"query": result.query, "found": result.found, "moments": moments})


def _text(result: SearchResult) -> str:
    verdict = "" if result.found else "  (no clear match; these are the closest)"
    lines = (
        f"{rank:>3}. {format_span(m.start_seconds, m.end_seconds):<18}  {m.score:.2f}  {m.video}"
        for rank, m in enumerate(result, start=1)
    )
    return "\n".join([result.query + verdict, *lines])
