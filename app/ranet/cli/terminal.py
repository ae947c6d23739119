"""Progress and messages, on standard error, and the options that commands share."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer
from rich import progress as bars
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ranet_core.progress import OnProgress, Progress

PIPE_COLUMNS = 10_000
"""A program that reads a table gets each row on one line."""

JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON, one object a line.")]
ModelOption = Annotated[str, typer.Option(metavar="NAME", help="See `ranet models list`.")]


def path(text: str) -> Path:
    """Parse a path. `Path` would take an empty one, as from an unset variable, for this folder."""
    if not text:
        raise typer.BadParameter("it is empty. For the current folder, write a full stop.")
    return Path(text)


def tell(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def print_table(rows: Sequence[Sequence[str]]) -> None:
    table = Table(box=None, show_header=False, pad_edge=False)
    for _ in rows[0]:
        table.add_column(overflow="fold")
    for row in rows:
        table.add_row(*map(Text, row))  # Names are not markup.
    Console(width=None if sys.stdout.isatty() else PIPE_COLUMNS).print(table)


@contextmanager
def progress_bars() -> Iterator[OnProgress]:
    """Show a bar with the time left on a terminal, and elsewhere a line for each task."""
    console = Console(stderr=True)
    display = bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TimeRemainingColumn(),
        console=console,
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
        disable=not console.is_terminal,
    )

    told: set[str] = set()

    def show(progress: Progress) -> None:
        if not display.tasks or display.tasks[0].description != progress.task:
            for task in display.task_ids:
                display.remove_task(task)
            display.add_task(progress.task, total=None)
            if display.disable and progress.task not in told:
                told.add(progress.task)
                tell(progress.task)
        display.update(display.task_ids[0], completed=progress.done, total=progress.total or None)

    if display.disable:
        yield show
    else:
        with display:
            yield show
