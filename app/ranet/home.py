"""Where RaNet Search keeps its files."""

import os
from dataclasses import dataclass
from pathlib import Path

from platformdirs import PlatformDirs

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
