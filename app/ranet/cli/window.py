"""`ranet [PATH...]`: the window, or a demonstration where there is no screen."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from ranet.cli.find import find
from ranet.cli.terminal import path, tell
from ranet_core import RanetError
from ranet_resources import SAMPLE_QUERIES, SAMPLE_VIDEO

NO_DISPLAY = "There is no display to open the window on (DISPLAY and WAYLAND_DISPLAY are unset)."


def window(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(parser=path, metavar="[PATH]...", help="Videos or folders to open."),
    ] = None,
) -> None:
    """Open the window. `ranet` alone does the same."""
    for each in paths or []:
        if not os.path.lexists(each):
            raise typer.BadParameter(f"{each} is neither a command nor a file. See `ranet --help`.")
    if _has_display():
        from ranet.gui import run

        raise typer.Exit(run(paths or []))
    if paths:
        raise RanetError(f'{NO_DISPLAY} Use: ranet find "what to look for" PATH')
    tell(f"{NO_DISPLAY}\nSearching the sample video here instead.")
    tell('For your own footage: ranet find "what to look for" PATH')
    find([SAMPLE_QUERIES[0], str(SAMPLE_VIDEO)], top=3)


def _has_display() -> bool:
    names = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    return sys.platform in {"win32", "darwin"} or any(os.environ.get(name) for name in names)
