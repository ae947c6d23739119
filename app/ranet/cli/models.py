"""`ranet models`."""

from pathlib import Path
from typing import Annotated

import typer

from feature_extractors.weights import format_size
from ranet.cli.terminal import progress_bars
from ranet.library import Library

app = typer.Typer(help="See and install models.", no_args_is_help=True)


@app.command("list")
def list_models() -> None:
    """Show each model's weights, and whether they are installed."""
    with Library() as library:
        for weights in library.model.weights:
            state = f"in {weights.folder}" if weights.installed else "not installed"
            size = format_size(weights.size_bytes)
            print(f"{library.model.name}: {weights.title}, {size}, {weights.licence}, {state}")


@app.command()
def download(
    source: Annotated[
        Path | None,
        typer.Option("--from", metavar="FOLDER", help="Copy the published files from a folder."),
    ] = None,
) -> None:
    """Install the weights, after which everything works offline."""
    with Library() as library, progress_bars() as on_progress:
        library.install(source, on_progress)
    list_models()
