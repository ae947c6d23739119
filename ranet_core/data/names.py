"""Matching the videos that annotations name with files and feature arrays."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import PurePosixPath
from typing import TypeVar

from ranet_core.errors import RanetError
from ranet_core.suffixes import VIDEO_SUFFIXES

T = TypeVar("T")

LISTED = 20


def video_id(name: str) -> str:
    """Strip folders, a video extension and ActivityNet's `v_` from a name. macOS splits accents."""
    path = PurePosixPath(unicodedata.normalize("NFC", name).replace("\\", "/"))
    return (path.stem if path.suffix.lower() in VIDEO_SUFFIXES else path.name).removeprefix("v_")


def listing(names: Iterable[str]) -> str:
    names = list(names)
    more = f", and {len(names) - LISTED:,} more" if len(names) > LISTED else ""
    return ", ".join(names[:LISTED]) + more


def match_videos(wanted: Iterable[str], available: Mapping[str, T], where: str) -> dict[str, T]:
    """Find each name: exactly, or else by its id. All that are missing are listed together."""
    by_id = defaultdict(list)
    for name in available:
        by_id[video_id(name)].append(name)
    found, missing = {}, []
    for name in dict.fromkeys(wanted):
        matches = [name] if name in available else by_id[video_id(name)]
        if len(matches) > 1:
            raise RanetError(f"{name} could be any of these in {where}: {listing(matches)}.")
        if matches:
            found[name] = available[matches[0]]
        else:
            missing.append(name)
    if missing:
        total = len(found) + len(missing)
        raise RanetError(f"{where} lacks {len(missing):,} of {total:,} videos: {listing(missing)}.")
    return found
