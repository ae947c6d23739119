"""Fetching weight files, from Hugging Face or from an address. No other code uses the network."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from http import HTTPStatus
from pathlib import Path
from typing import Any

from ranet_core import RanetError

TIMEOUT_SECONDS = 30

OnBytes = Callable[[int], None]
"""Called with the size so far. To cancel, raise from it."""


def fetch(url: str, partial: Path, on_bytes: OnBytes) -> None:
    """Complete `partial` from where an earlier attempt left it, reporting its size as it grows."""
    from huggingface_hub import constants, get_session  # Slow to import, and seldom needed.
    from huggingface_hub.utils import build_hf_headers

    size_bytes = partial.stat().st_size if partial.exists() else 0
    headers = {"Range": f"bytes={size_bytes}-", "Accept-Encoding": "identity"}
    with _downloading(url):
        if url.startswith(f"{constants.ENDPOINT}/"):  # The user's token is for the hub alone.
            headers |= build_hf_headers()
        with get_session().stream(
            "GET", url, headers=headers, timeout=TIMEOUT_SECONDS, follow_redirects=True
        ) as response:
            if size_bytes and response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
                return  # The earlier attempt had received every byte.
            response.raise_for_status()
            resumed = response.status_code == HTTPStatus.PARTIAL_CONTENT
            with partial.open("ab" if resumed else "wb") as out:
                for block in response.iter_bytes():
                    out.write(block)
                    on_bytes(out.tell())


def hub_address(repo: str, revision: str, name: str) -> str:
    from huggingface_hub import constants

    return f"{constants.ENDPOINT}/{repo}/resolve/{revision}/{name}"


def find_in_hub(repo: str, revision: str, name: str) -> Path | None:
    """Return a file of the hub's cache on this machine, whichever program fetched it."""
    from huggingface_hub import try_to_load_from_cache

    found = try_to_load_from_cache(repo, name, revision=revision)
    return Path(found) if isinstance(found, str) else None


def fetch_from_hub(repo: str, revision: str, name: str, on_bytes: OnBytes) -> Path:
    """Download into the hub's cache. If it is cancelled, the file starts afresh next time."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_download
    from tqdm import tqdm

    class Reporter(tqdm):
        def __init__(self, **options: Any) -> None:
            super().__init__(**options, disable=True)

        def update(self, size_bytes: int) -> None:
            self.n += size_bytes
            on_bytes(self.n)

    with _downloading(url := hub_address(repo, revision, name)):
        get_hf_file_metadata(url)  # With no network this fails at once, where a download retries.
        return Path(hf_hub_download(repo, name, revision=revision, tqdm_class=Reporter))


def remove_from_hub(repo: str, revision: str, names: Sequence[str]) -> None:
    from huggingface_hub import constants, scan_cache_dir

    paths = {path for name in names if (path := find_in_hub(repo, revision, name))}
    for path in paths:  # The hub's client would also delete what a user's own link leads to.
        if not path.resolve().is_relative_to(Path(constants.HF_HUB_CACHE).resolve()):
            path.unlink()
    if paths:
        cache = scan_cache_dir(constants.HF_HUB_CACHE)
        own = (each for known in cache.repos if known.repo_id == repo for each in known.revisions)
        files = (file for each in own if each.commit_hash == revision for file in each.files)
        cache.delete_files(*(file for file in files if file.file_name in names)).execute()


@contextmanager
def _downloading(url: str) -> Iterator[None]:
    """Explain a failure. Meanwhile the hub's client sends no telemetry, and keeps to plain HTTP:
    its other transport reports progress from threads in which a cancel would be lost."""
    from huggingface_hub import constants
    from huggingface_hub.utils import httpx

    before = constants.HF_HUB_DISABLE_TELEMETRY, constants.HF_HUB_DISABLE_XET
    constants.HF_HUB_DISABLE_TELEMETRY = constants.HF_HUB_DISABLE_XET = True
    try:
        yield
    except (httpx.HTTPError, OSError) as error:
        cause = str(error).partition("\n")[0].rstrip(".") or "no answer"
        raise RanetError(
            f"Cannot download {url}: {cause}. Try again, or fetch it elsewhere and give it to "
            "`ranet models download --from`."
        ) from error
    finally:
        constants.HF_HUB_DISABLE_TELEMETRY, constants.HF_HUB_DISABLE_XET = before
