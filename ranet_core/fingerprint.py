"""Recognising a file by its contents without reading all of it."""

import hashlib
from pathlib import Path

BLOCKS = 64
BLOCK_BYTES = 64 * 1024
WHOLE_UP_TO_BYTES = 16 * 1024 * 1024


def fingerprint(path: Path, size_bytes: int) -> str:
    """Hash the size and all of a small file, or blocks spread from end to end of a large one."""
    digest = hashlib.sha256(str(size_bytes).encode())
    with path.open("rb") as file:
        if size_bytes <= WHOLE_UP_TO_BYTES:
            digest.update(file.read())
        else:
            for block in range(BLOCKS):
                file.seek((size_bytes - BLOCK_BYTES) * block // (BLOCKS - 1))
                digest.update(file.read(BLOCK_BYTES))
    return digest.hexdigest()[:32]
