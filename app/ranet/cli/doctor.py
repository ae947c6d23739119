"""`ranet doctor`. It changes nothing but the cache, and downloads nothing."""

import os
import platform
import re
import shutil
import sqlite3
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib.metadata import requires, version
from importlib.util import find_spec
from pathlib import Path

import typer
from rich import filesize

from feature_extractors.extractor import precision_of
from ranet.cli.terminal import print_table, tell
from ranet.home import Home
from ranet.library import Library
from ranet.models import DEFAULT_MODEL, ModelManager

DISTRIBUTION = "ranet-search"
QT_PLUGINS = ("platforms/libqxcb.so", "multimedia/libffmpegmediaplugin.so")
LOW_DISK_BYTES = 500_000_000


@dataclass(frozen=True, slots=True)
class Finding:
    subject: str
    text: str
    is_problem: bool = False


def examine() -> Iterator[Finding]:
    home = Home.locate()
    checks: dict[str, Callable[[Home], Iterator[Finding]]] = {
        "Versions": _versions,
        "Device": _device,
        "Models": _models,
        "System libraries": _system_libraries,
        "Library": _library,
    }
    for subject, check in checks.items():
        try:
            yield from check(home)
        except Exception as error:  # A broken installation is what this is for.
            yield Finding(subject, str(error) or repr(error), is_problem=True)
    for subject, folder in (("Your data", home.user), ("Cache", home.cache), ("Logs", home.logs)):
        yield Finding(subject, str(folder))


def _versions(home: Home) -> Iterator[Finding]:
    yield Finding("RaNet Search", version(DISTRIBUTION))
    yield Finding("Python", f"{platform.python_version()} on {platform.platform()}")
    yield Finding("SQLite", sqlite3.sqlite_version, sqlite3.sqlite_version_info < (3, 35))
    for line in requires(DISTRIBUTION) or ():
        if ";" not in line:
            name = re.split(r"[<>=!~ ]", line)[0]
            yield Finding(name, version(name))


def _device(home: Home) -> Iterator[Finding]:
    import torch

    cpu = f"{torch.cpu.get_capabilities().get('cpu_name')}, {torch.get_num_threads()} cores"
    yield Finding("Device", torch.cuda.get_device_name() if torch.cuda.is_available() else cpu)
    encoder = ModelManager(home).open(DEFAULT_MODEL).video_encoder()
    if encoder.weights.installed:
        precision = precision_of(encoder.load_video(encoder.weights, home.cache))
        yield Finding("Runtime", f"PyTorch, {precision}")
    else:
        yield Finding("Runtime", f"Chosen once {encoder.weights.title} is installed")


def _models(home: Home) -> Iterator[Finding]:
    stock = ModelManager(home).inventory()
    for model in stock.models.values():
        missing = " ".join(weights.name for weights in stock.missing(model))
        state = f"Needs a download: ranet models download {missing}" if missing else "Ready"
        is_damaged = not model.weights
        yield Finding(f"Model {model.name}", model.description if is_damaged else state, is_damaged)
    installed = [name for name, weights in stock.weights.items() if weights.installed]
    yield Finding("Weights", ", ".join(installed) or "None")


def _system_libraries(home: Home) -> Iterator[Finding]:
    package = find_spec("PySide6")
    if sys.platform == "linux" and package and package.origin:
        plugins = [Path(package.origin).parent / "Qt/plugins" / name for name in QT_PLUGINS]
        linked = subprocess.run(["ldd", *plugins], capture_output=True, text=True).stdout
        missing = sorted(set(re.findall(r"(\S+) => not found", linked)))
        text = f"The window lacks {', '.join(missing)}" if missing else "All present"
        yield Finding("System libraries", text, bool(missing))
        yield Finding(
            "Display", os.environ.get("WAYLAND_DISPLAY") or os.environ.get("DISPLAY") or "None"
        )


def _library(home: Home) -> Iterator[Finding]:
    library = Library()
    count, size = len(library.listing().videos), filesize.decimal(library.size_bytes())
    yield Finding("Library", f"{count:,} videos, {size} in {home.index}")
    free = shutil.disk_usage(home.index).free
    yield Finding("Free space", filesize.decimal(free), free < LOW_DISK_BYTES)


def doctor() -> None:
    """Show versions, the device, models, missing system libraries, and where files go."""
    findings = list(examine())
    print_table([("!" * each.is_problem, each.subject, each.text) for each in findings])
    problems = sum(each.is_problem for each in findings)
    tell(f"Problems, marked with !: {problems}" if problems else "No problems found.")
    raise typer.Exit(int(problems > 0))
