"""Fetching one file, with resume. No other code uses the network."""

from collections.abc import Callable
from http import HTTPStatus
from pathlib import Path

from ranet_core import RanetError

TIMEOUT_SECONDS = 30


def fetch(url: str, partial: Path, on_bytes: Callable[[int], None]) -> None:
    """Complete `partial` from where an earlier attempt left it, reporting its size as it grows."""
    from huggingface_hub import get_session  # Slow to import, and seldom needed.
    from huggingface_hub.utils import httpx

    size_bytes = partial.stat().st_size if partial.exists() else 0
    headers = {"Range": f"bytes={size_bytes}-", "Accept-Encoding": "identity"}
    try:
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
    except (httpx.HTTPError, OSError) as error:
        cause = str(error).partition("\n")[0] or "no answer"
        raise RanetError(
            f"Cannot download {url}: {cause}. Try again, or fetch it elsewhere and give it to "
            "`ranet models download --from`."
        ) from error
