"""Where RaNet Search keeps its files and logs, and how it spells paths."""

import logging
import os
from dataclasses import dataclass
from logging.handlers import RotatingFileHandler
from pathlib import Path

from platformdirs import PlatformDirs

from ranet_core import RanetError

StrPath = str | os.PathLike[str]


@dataclass(frozen=True, slots=True)
class Home:
    """Only `user` holds anything that cannot be made again."""

    index: Path
    user: Path
    cache: Path
    logs: Path

    @property
    def models(self) -> Path:
        return self.user / "models"

    @property
    def weights(self) -> Path:
        return self.user / "weights"

    @staticmethod
    def locate(folder: StrPath | None = None) -> "Home":
        """Use `folder`, else `RANET_HOME`, else the platform's user folders."""
        if folder := folder or os.environ.get("RANET_HOME"):
            root = Path(folder).expanduser().absolute()
            return Home(root / "index", root / "user", root / "cache", root / "logs")
        dirs = PlatformDirs("ranet-search", appauthor=False)
        data = dirs.user_data_path
        return Home(data / "index", data / "user", dirs.user_cache_path, dirs.user_log_path)


def start_logging(home: Home, name: str) -> None:
    """Log to a file of this name, or to standard error where the folder cannot be written."""
    handler: logging.Handler
    try:
        home.logs.mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(
            home.logs / f"{name}.log", maxBytes=1_000_000, backupCount=1, errors="backslashreplace"
        )
    except OSError:
        handler = logging.StreamHandler()
    logging.basicConfig(
        handlers=[handler], level=logging.INFO, format="%(asctime)s %(name)s: %(message)s"
    )


def absolute(path: StrPath) -> Path:
    """Return the spelling under which the library knows a path. Links keep their own names."""
    if not os.fspath(path):  # An unset variable in a script must not mean the current folder.
        raise RanetError("A file's name is empty. For the current folder, write a full stop.")
    full = Path(os.path.expanduser(path)).absolute()
    return Path(os.path.realpath(full)) if ".." in full.parts else full
