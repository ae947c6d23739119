"""The `ranet` command."""

import gc
import io
import signal
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from ranet.cli import library, models
from ranet.cli.doctor import doctor
from ranet.cli.find import find
from ranet.cli.index import index
from ranet.cli.launcher import launcher
from ranet.cli.research import evaluate, extract, train
from ranet.cli.terminal import tell
from ranet.cli.window import window
from ranet_core import RanetError

app = typer.Typer(
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (window, find, index, extract, train, evaluate, doctor, launcher):
    app.command()(command)
app.add_typer(library.app, name="library")
app.add_typer(models.app, name="models")


def _show_version(asked: bool) -> None:
    if asked:
        print(f"RaNet Search {version('ranet-search')}")
        raise typer.Exit


@app.callback()
def _options(
    _version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Find moments in video by describing them. With no command, open the window."""


def main(arguments: list[str]) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # Any file name can be printed.
        sys.stdout.reconfigure(errors="backslashreplace")
    command = typer.main.get_command(app)
    assert isinstance(command, typer.core.TyperGroup)
    options = {name for option in command.params for name in option.opts} | {"-h", "--help"}
    if not arguments or arguments[0] not in {*command.commands, *options}:
        arguments = ["window", *arguments]
    try:
        command.main(arguments, prog_name="ranet")
    except RanetError as error:
        tell(str(error))
        sys.exit(1)


def launch() -> None:
    """Run as a process of its own, where collecting PyTorch's objects would only cost time."""
    gc.set_threshold(50_000)
    for name in ("SIGTERM", "SIGHUP"):  # Leave as on Ctrl+C, with no half-written file behind.
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) == signal.SIG_DFL:
            signal.signal(getattr(signal, name), lambda number, _: sys.exit(128 + number))
    try:
        main(sys.argv[1:])
    finally:
        gc.freeze()
