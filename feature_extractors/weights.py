"""Published weight files: where they lie, and fetching them. No other code uses the network."""

import hashlib
import shutil
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path
from urllib.parse import urlsplit

from filelock import FileLock, Timeout

from ranet_core import RanetError
from ranet_core.files import replacing
from ranet_core.progress import OnProgress, Progress, ignore_progress

TIMEOUT_SECONDS = 30


@dataclass(frozen=True, slots=True)
class WeightFile:
    name: str
    url: str
    size_bytes: int
    sha256: str


@dataclass(frozen=True, slots=True)
class Weights:
    """The files of one pretrained network, and the folder that holds them once installed."""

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
            raise RanetError(f"{self.title} is not installed. Run `ranet models download`.")
        return self.folder / name

    def download(self, on_progress: OnProgress = ignore_progress) -> None:
        """Fetch the files that are missing, carrying on from where an earlier attempt stopped."""
        if self.installed:
            return
        task = f"Downloading {self.title} ({format_size(self.size_bytes)})"
        self.folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.folder / ".download.lock")
        while not lock.is_locked:
            on_progress(Progress(task))
            try:
                lock.acquire(timeout=0.2)
            except Timeout:
                continue  # Another process is fetching the same files.
        try:
            for file in self._missing():
                self._fetch(file, task, on_progress)
        finally:
            lock.release()

    def copy_from(self, source: Path, on_progress: OnProgress = ignore_progress) -> None:
        """Install from a folder that holds the published files."""
        for file in self._missing():
            on_progress(Progress(f"Copying {self.title}"))
            if not (source / file.name).is_file():
                raise RanetError(
                    f"Cannot install {self.title} from {source}: it has no {file.name}. "
                    f"That file is at {file.url}"
                )
            if not _is_intact(source / file.name, file):
                raise RanetError(
                    f"Cannot install {source / file.name}: its checksum is not that of {file.url}"
                )
            with replacing(self.folder / file.name) as temporary:
                shutil.copyfile(source / file.name, temporary)

    def _missing(self) -> list[WeightFile]:
        return [file for file in self.files if _size(self.folder / file.name) != file.size_bytes]

    def _fetch(self, file: WeightFile, task: str, on_progress: OnProgress) -> None:
        from huggingface_hub import get_session  # Slow to import, and seldom needed.
        from huggingface_hub.utils import httpx

        partial = self.folder / f"{file.name}.partial"
        others = self.size_bytes - sum(missing.size_bytes for missing in self._missing())
        headers = {"Range": f"bytes={_size(partial)}-", "Accept-Encoding": "identity"}
        try:
            with get_session().stream(
                "GET", file.url, headers=headers, timeout=TIMEOUT_SECONDS, follow_redirects=True
            ) as response:
                # That status means that an earlier attempt had already received every byte.
                if response.status_code != HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
                    response.raise_for_status()
                    resumed = response.status_code == HTTPStatus.PARTIAL_CONTENT
                    with partial.open("ab" if resumed else "wb") as out:
                        for block in response.iter_bytes():
                            out.write(block)
                            on_progress(Progress(task, others + out.tell(), self.size_bytes))
        except (httpx.HTTPError, OSError) as error:
            raise RanetError(
                f"Cannot download {file.url}: {str(error).splitlines()[0] or 'no answer'}. Try "
                "again, or fetch it elsewhere and run `ranet models download --from FOLDER`."
            ) from error
        on_progress(Progress(f"Checking {self.title}"))
        if not _is_intact(partial, file):
            partial.unlink()
            raise RanetError(f"Cannot use {file.url}: it arrived damaged. Try again.")
        partial.replace(self.folder / file.name)


def hub_weights(
    title: str, licence: str, repo: str, revision: str, files: dict[str, tuple[int, str]]
) -> Weights:
    """Describe files, given as name to size and SHA-256, at one revision of a Hugging Face repo.

    They lie in the hub's usual cache, so a copy that another program fetched is used as it is.
    """
    from huggingface_hub import constants

    url = f"{constants.ENDPOINT}/{repo}/resolve/{revision}"
    cache = Path(constants.HF_HUB_CACHE) / f"models--{repo.replace('/', '--')}"
    described = tuple(WeightFile(name, f"{url}/{name}", *facts) for name, facts in files.items())
    return Weights(title, licence, described, cache / "snapshots" / revision)


def format_size(size_bytes: float) -> str:
    return f"{size_bytes / 1e9:.1f} GB" if size_bytes >= 1e9 else f"{size_bytes / 1e6:.0f} MB"


def _size(path: Path) -> int:
    return path.stat().st_size if path.is_file() else 0


def _is_intact(path: Path, file: WeightFile) -> bool:
    with path.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest() == file.sha256
