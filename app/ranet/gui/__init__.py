"""The window. `state` holds what is shown, `controllers` change it, and `views` draw it."""

import ctypes
import os
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from ranet_core import RanetError


def run(paths: Sequence[Path]) -> int:
    """Show the window until it is closed, and return the exit status."""
    os.environ.setdefault("QT_LOGGING_RULES", "qt.multimedia.*=false")  # It talks as it loads.
    try:
        _check_x11_libraries()
        from ranet.gui.application import run_application
    except (ImportError, OSError) as error:
        raise RanetError(
            f"Cannot open the window: {error}. Install that system library; on Debian or Ubuntu, "
            "`make run` installs them all."
        ) from error
    return run_application(paths)


def _check_x11_libraries() -> None:
    """Load Qt's X11 plugin here, because Qt aborts the process when it lacks a library."""
    chosen = os.environ.get("QT_QPA_PLATFORM") or os.environ.get("WAYLAND_DISPLAY") or "xcb"
    package = find_spec("PySide6")
    if sys.platform == "linux" and chosen == "xcb" and package and package.origin:
        plugin = Path(package.origin).parent / "Qt/plugins/platforms/libqxcb.so"
        if plugin.exists():
            ctypes.CDLL(str(plugin))
