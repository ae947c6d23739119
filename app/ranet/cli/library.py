"""`ranet library`."""

import json
from collections import Counter
from textwrap import indent

import typer
from rich import filesize

from ranet.cli.index import PathsArgument
from ranet.cli.terminal import JsonOption, ModelOption, tell
from ranet.library import Library
from ranet.models import DEFAULT_MODEL
from ranet.timecode import format_time

app = typer.Typer(help="See and remove the library's videos.", no_args_is_help=True)


@app.command("list")
def list_videos(model: ModelOption = DEFAULT_MODEL, as_json: JsonOption = False) -> None:
    """Show each video with its state, and the disk space in use."""
    with Library(model=model) as library:
        library.refresh()
        listing, size_bytes = library.listing(), library.size_bytes()
    for each in listing.videos:
        seconds = each.duration_seconds
        if as_json:
            fields = {"status": each.state, "duration": seconds and round(seconds, 3)}
            warning = {"warning": each.warning} if each.warning else {}
            print(json.dumps({"video": str(each.video), **fields, "error": each.error, **warning}))
        else:
            print(f"{each.state:<9} {format_time(seconds) if seconds else '':>9}  {each.video}")
            for problem in filter(None, [each.error, each.warning]):
                print(indent(problem, "  "))
    for folder in listing.folders:
        tell(f"Watching {folder}")
    for note in listing.notes:
        tell(note)
    counts = Counter(each.state for each in listing.videos).most_common()
    summary = ", ".join(f"{count:,} {state}" for state, count in counts) or "No videos"
    tell(f"{summary}. The index takes {filesize.decimal(size_bytes)} in {library.home.index}")


@app.command()
def remove(paths: PathsArgument) -> None:
    """Forget videos or folders and free their space. The files themselves are not touched."""
    with Library() as library:
        for path in paths:
            count = library.remove(path)
            tell(f"Removed {path} from the library ({count:,} video{'s' * (count != 1)})")
