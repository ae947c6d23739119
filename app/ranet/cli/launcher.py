"""`ranet launcher`: an entry in the desktop's menu of applications."""

import os
import re
import shlex
import shutil
import sys
import sysconfig
from pathlib import Path
from typing import Annotated

import typer
from platformdirs import user_data_path

from ranet.cli.terminal import tell
from ranet.store import disk_errors
from ranet_resources import ICON

NAME = "RaNet Search"


def install_launcher() -> Path:
    place = _place()
    data: Path | str
    if sys.platform == "win32":  # A stub that names this Python, so it works from any folder.
        file, data = place, Path(sysconfig.get_path("scripts"), "ranet-window.exe")
    elif sys.platform == "darwin":
        file = place / "Contents" / "MacOS" / NAME
        data = f"#!/bin/sh\nexec {shlex.quote(sys.executable)} -P -m ranet window\n"
    else:
        file, data = place, desktop_entry(sys.executable)
    with disk_errors(file):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data.read_bytes() if isinstance(data, Path) else os.fsencode(data))
        file.chmod(0o755)
    return place


def remove_launcher() -> Path:
    with disk_errors(place := _place()):
        if place.is_dir():
            shutil.rmtree(place)
        place.unlink(missing_ok=True)
    return place


def desktop_entry(python: str) -> str:
    # An argument is escaped once as a quoted word, and once more as a value of the file.
    quoted = re.sub(r'["`$\\]', r"\\\g<0>", python).replace("\\", "\\\\").replace("%", "%%")
    lines = (
        "[Desktop Entry]",
        "Type=Application",
        f"Name={NAME}",
        "Comment=Find moments in video by describing them",
        f'Exec="{quoted}" -P -m ranet window %F',
        f"Icon={ICON}",
        "Categories=AudioVideo;Video;",
        "Terminal=false",
    )
    return "\n".join(lines) + "\n"


def _place() -> Path:
    if sys.platform == "win32":
        return user_data_path(roaming=True) / f"Microsoft/Windows/Start Menu/Programs/{NAME}.exe"
    if sys.platform == "darwin":
        return Path.home() / "Applications" / f"{NAME}.app"
    return user_data_path() / "applications" / "ranet-search.desktop"


def launcher(
    remove: Annotated[bool, typer.Option("--remove", help="Take it out again.")] = False,
) -> None:
    """Put RaNet Search in the desktop's menu of applications."""
    tell(f"Removed {remove_launcher()}" if remove else f"Wrote {install_launcher()}")
