"""`ranet models`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer
from rich import filesize

from ranet.cli.terminal import print_table, progress_bars, tell
from ranet.home import Home
from ranet.models import DEFAULT_MODEL, ModelManager
from ranet.models.inventory import CHECKPOINTS_URL, WeightsInfo
from ranet.models.presets import load_preset, preset_names

app = typer.Typer(help="See, install and remove models.", no_args_is_help=True)


def _needs(missing: Sequence[WeightsInfo]) -> str:
    return f"needs {', '.join(weights.name for weights in missing)}" if missing else "ready"


@app.command("list")
def list_models() -> None:
    """Show the models, and the weights that they draw on."""
    stock = ModelManager(Home.locate()).inventory()
    rows = [("MODEL", "STATE", "SIZE", "LICENCE", "")]
    for m in stock.models.values():
        rows.append(
            (
                m.name,
                _needs(stock.missing(m)),
                filesize.decimal(m.size_bytes),
                m.licence,
                m.description,
            )
        )
    rows += [("", "", "", "", ""), ("WEIGHTS", "STATE", "SIZE", "LICENCE", "")]
    for w in stock.weights.values():
        state = "installed" if w.installed else "not installed"
        rows.append((w.name, state, filesize.decimal(w.size_bytes), w.licence, w.title))
    print_table(rows)


@app.command()
def presets() -> None:
    """Show the configurations to import or train with."""
    rows = [("PRESET", "AUTHORS' CHECKPOINT", "WHICH RUNS ON")]
    for name in preset_names():
        preset = load_preset(name)
        runs_on = f"video, through {preset.extractor}" if preset.extractor else "feature files"
        rows.append((name, preset.checkpoint, runs_on if preset.checkpoint else ""))
    print_table(rows)
    tell(f"The checkpoints are linked from {CHECKPOINTS_URL}")


@app.command()
def download(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME]...", help="Weights, or models.")
    ] = None,
    source: Annotated[
        Path | None, typer.Option("--from", metavar="PATH", help="Copy from a file or a folder.")
    ] = None,
    custom: Annotated[
        bool, typer.Option("--custom", help="The file is not the published one, but has its keys.")
    ] = False,
) -> None:
    """Install weights, after which everything works offline."""
    names = names or [DEFAULT_MODEL]
    with progress_bars() as on_progress:
        ModelManager(Home.locate()).install(names, source, on_progress, custom)
    tell(f"Installed: {', '.join(names)}")


@app.command("import")
def import_checkpoint(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="One of the authors' .pkl files.")],
    name: Annotated[str, typer.Option(help="What to call the model.")],
    preset: Annotated[str | None, typer.Option(help="Without it, the one that fits.")] = None,
) -> None:
    """Add a checkpoint as a model."""
    models = ModelManager(Home.locate())
    models.import_checkpoint(file, name, preset)
    stock = models.inventory()
    model = stock.models[name]
    print(f"{name}: {model.description}; {_needs(stock.missing(model))}")


@app.command()
def remove(
    name: Annotated[str, typer.Argument(metavar="NAME", help="A model, or weights.")],
) -> None:
    """Delete a model with its training run, or installed weights."""
    left = ModelManager(Home.locate()).remove(name)
    tell("\n".join([f"Removed: {name}", *(f"Left, since it is yours: {path}" for path in left)]))
