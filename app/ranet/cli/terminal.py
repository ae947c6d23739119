"""Progress and messages, on standard error, and the options that commands share."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated

import typer
from rich import progress as bars
from rich.console import Console

from ranet_core.progress import OnProgress, Progress

JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON, one object a line.")]
ModelOption = Annotated[str, typer.Option(metavar="NAME", help="See `ranet models list`.")]


def tell(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def print_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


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
