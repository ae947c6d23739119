"""Published weight files: where they lie, and installing them."""

import hashlib
import shutil
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from filelock import FileLock
from rich import filesize

from feature_extractors.download import OnBytes, fetch, fetch_from_hub, find_in_hub, remove_from_hub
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
        if not (found := self._location(name)):
            raise RanetError(
                f"{self.title} is not installed. Run `ranet models download {self.name}`."
            )
        return found

    def download(self, on_progress: OnProgress = ignore_progress) -> None:
        """Fetch the files that are missing."""
        if self.installed:
            return
        task = f"Downloading {self.title} ({filesize.decimal(self.size_bytes)})"
        on_progress(Progress(task))

        def report(size_bytes: int) -> None:
            owed = sum(file.size_bytes for file in missing)
            on_progress(Progress(task, min(total - owed + size_bytes, total), total))

        with holding(FileLock(self.folder / f".{self.name}.lock"), Progress(task), on_progress):
            missing, total = self._missing(), self.size_bytes
            while missing:
                self._fetch(missing[0], report, on_progress)
                del missing[0]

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
        """Delete the installed files. Of a link, only the link goes: its target is the user's."""
        for file in self.files:
            (self.folder / self._installed_name(file)).unlink(missing_ok=True)
            self._partial(file).unlink(missing_ok=True)

    def _location(self, name: str) -> Path | None:
        return self.folder / name if (self.folder / name).is_file() else None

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
        return [f for f in self.files if not self._location(self._installed_name(f))]

    def _partial(self, file: WeightFile) -> Path:
        return self.folder / f"{file.name}.partial"

    def _fetch(self, file: WeightFile, on_bytes: OnBytes, on_progress: OnProgress) -> None:
        fetch(file.url, partial := self._partial(file), on_bytes)
        on_progress(Progress(f"Checking {self.title}"))
        try:
            if not file.matches(partial):
                raise _damaged(file)
            self._accept(partial, file, on_progress)
        except RanetError:
            partial.unlink()
            raise
        partial.unlink(missing_ok=True)


@dataclass(frozen=True)
class HubWeights(Weights):
    """Weights that download into Hugging Face's cache, which other programs share.

    Only the hub's own client writes there. A copy from the user goes to `folder`, and comes first.
    """

    repo: str
    revision: str

    def remove(self) -> None:
        super().remove()
        remove_from_hub(self.repo, self.revision, [file.name for file in self.files])

    def _location(self, name: str) -> Path | None:
        if all((self.folder / file.name).is_file() for file in self.files):
            return self.folder / name
        return find_in_hub(self.repo, self.revision, name)

    def _fetch(self, file: WeightFile, on_bytes: OnBytes, on_progress: OnProgress) -> None:
        if not file.matches(fetch_from_hub(self.repo, self.revision, file.name, on_bytes)):
            remove_from_hub(self.repo, self.revision, [file.name])
            raise _damaged(file)


def _damaged(file: WeightFile) -> RanetError:
    return RanetError(f"Cannot use {file.url}: it arrived damaged. Try again.")
