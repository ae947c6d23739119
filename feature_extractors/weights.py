"""Published weight files: where they lie, and installing them."""

import hashlib
import shutil
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from filelock import FileLock

from feature_extractors.download import fetch
from ranet_core import RanetError
from ranet_core.files import holding, replacing
from ranet_core.progress import OnProgress, Progress, ignore_progress


@dataclass(frozen=True, slots=True)
class WeightFile:
    name: str
    url: str
    size_bytes: int
    """Roughly, for progress."""
    sha256: str = ""
    """The checksum, or as much of its beginning as is published."""
    git_hash: str = ""

    def matches(self, path: Path) -> bool:
        """Tell whether a file has the published checksum. True where none is known."""
        header = f"blob {path.stat().st_size}\0".encode()
        with path.open("rb") as file:
            if self.git_hash:
                blob = hashlib.file_digest(file, lambda: hashlib.sha1(header))
                return blob.hexdigest() == self.git_hash
            return hashlib.file_digest(file, "sha256").hexdigest().startswith(self.sha256)


@dataclass(frozen=True)
class Weights:
    """The files of one pretrained network, and the folder that holds them once installed."""

    name: str
    title: str
    licence: str
    files: tuple[WeightFile, ...]
    folder: Path

    @property
    def installed(self) -> bool:
        return not self._missing()

    @property
    def size_bytes(self) -> int:
        return sum(file.size_bytes for file in self.files)

    @property
    def host(self) -> str:
        return urlsplit(self.files[0].url).netloc

    def path(self, name: str) -> Path:
        """Return where an installed file lies."""
        if not (self.folder / name).is_file():
            raise RanetError(
                f"{self.title} is not installed. Run `ranet models download {self.name}`."
            )
        return self.folder / name

    def download(self, on_progress: OnProgress = ignore_progress) -> None:
        """Fetch the files that are missing, carrying on from where an earlier attempt stopped."""
        if self.installed:
            return
        task = f"Downloading {self.title} ({format_size(self.size_bytes)})"
        on_progress(Progress(task))
        with holding(FileLock(self.folder / f".{self.name}.lock"), Progress(task), on_progress):
            for file in self._missing():
                self._download(file, task, on_progress)

    def copy_from(
        self, source: Path, on_progress: OnProgress = ignore_progress, custom: bool = False
    ) -> None:
        """Install from a file, or from a folder of them. `custom` allows another checksum."""
        if len(self.files) > 1 and source.is_file():
            source = source.parent
        for file in self.files:
            on_progress(Progress(f"Installing {self.title}"))
            found = self._look_in(source, file) if source.is_dir() else source
            if not found.is_file():
                raise RanetError(
                    f"Cannot install {self.title}: there is no {found}. The file is at {file.url}"
                )
            if not (custom or file.matches(found)):
                raise RanetError(f"Cannot install {found}: its checksum is not that of {file.url}")
            self._accept(found, file, on_progress)

    def remove(self) -> None:
        for file in self.files:
            for name in (self._installed_name(file), f"{file.name}.partial"):
                path = self.folder / name
                path.resolve().unlink(missing_ok=True)  # The hub's own client leaves links.
                path.unlink(missing_ok=True)

    def _installed_name(self, file: WeightFile) -> str:
        return file.name

    def _look_in(self, folder: Path, file: WeightFile) -> Path:
        return folder / file.name

    def _accept(self, source: Path, file: WeightFile, on_progress: OnProgress) -> None:
        """Put a whole file in place. Subclasses check or convert it on the way."""
        if source == self._partial(file):
            source.replace(self.folder / file.name)
        else:
            with replacing(self.folder / file.name) as temporary:
                shutil.copyfile(source, temporary)

    def _missing(self) -> list[WeightFile]:
        return [f for f in self.files if not (self.folder / self._installed_name(f)).is_file()]

    def _partial(self, file: WeightFile) -> Path:
        return self.folder / f"{file.name}.partial"

    def _download(self, file: WeightFile, task: str, on_progress: OnProgress) -> None:
        partial, total = self._partial(file), self.size_bytes
        others = total - sum(missing.size_bytes for missing in self._missing())
        fetch(
            file.url, partial, lambda n: on_progress(Progress(task, min(others + n, total), total))
        )
        on_progress(Progress(f"Checking {self.title}"))
        try:
            if not file.matches(partial):
                raise RanetError(f"Cannot use {file.url}: it arrived damaged. Try again.")
            self._accept(partial, file, on_progress)
        except RanetError:
            partial.unlink()
            raise
        partial.unlink(missing_ok=True)


def hub_location(repo: str, revision: str) -> tuple[str, Path]:
    """Return the address of a Hugging Face repo's files, and their folder in the hub's own cache,
    so that a copy which another program fetched is used as it is."""
    from huggingface_hub import constants

    cache = Path(constants.HF_HUB_CACHE) / f"models--{repo.replace('/', '--')}"
    return f"{constants.ENDPOINT}/{repo}/resolve/{revision}", cache / "snapshots" / revision


def format_size(size_bytes: float) -> str:
    if size_bytes >= 1e9:
        return f"{size_bytes / 1e9:.1f} GB"
    return f"{size_bytes / 1e6:.{0 if size_bytes >= 1e7 else 1}f} MB"
