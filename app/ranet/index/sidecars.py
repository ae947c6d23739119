"""Finding the subtitle files that belong to a video."""

import os
import re
import time
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path

from ranet_core.suffixes import VIDEO_SUFFIXES

SIDECAR_SUFFIXES = (".srt", ".vtt", ".ass", ".ssa")
SUBTITLE_FOLDERS = {"sub", "subs", "subtitle", "subtitles", "captions", "srt"}
LANGUAGES = (
    "arabic|brazilian|bulgarian|chinese|croatian|czech|danish|dutch|english|finnish|french|german|"
    "greek|hebrew|hindi|hungarian|indonesian|italian|japanese|korean|norwegian|persian|polish|"
    "portuguese|romanian|russian|serbian|spanish|swedish|thai|turkish|ukrainian|vietnamese|"
    "deutsch|español|français|italiano|português|forced|sdh|[a-z]{2,3}"
)
LANGUAGE_NAME = re.compile(rf"(?:\d+[-_. ]+)?(?:{LANGUAGES})(?:[-_. (\[]\D*)?")
"""Such as `2_English` or `pt-BR.forced`: a name that says nothing of which video is meant."""
SETTLED_SECONDS = 3
"""A folder's time is coarse, so a change this soon after another may not show in it."""

Owners = Mapping[str, Sequence[Path]]
"""Subtitle files, by the `owner_key` of their video."""

_listings: dict[Path, tuple[float, tuple[str, ...]]] = {}


def owner_key(video: Path) -> str:
    return _folded(video.stem)


def sidecars_in(folder: Path) -> Owners:
    """Return the subtitles of a folder's videos.

    Those of `talk.mp4` are named like `talk.srt`, `talk.en.vtt` or `talk.mp4.srt`, beside it, in
    `Subs` or one folder below that. So is any in `Subs/talk`, and a lone film has `Subs/en.srt`.
    """
    names, nested = _names(folder), list[tuple[str, ...]]()
    for subs in (name for name in names if name.lower() in SUBTITLE_FOLDERS):
        for name in _names(folder / subs):
            is_file = name.lower().endswith(SIDECAR_SUFFIXES)
            inner = [()] if is_file else zip(_names(folder / subs / name))
            nested += [(subs, name, *each) for each in inner]
    return _owners(folder, names, tuple(nested))


def possible_homes(sidecar: Path) -> list[Path]:
    """Return the folders whose videos a subtitle file could belong to."""
    above = (each.parent for each in sidecar.parents[:2] if each.name.lower() in SUBTITLE_FOLDERS)
    return [sidecar.parent, *above]


@lru_cache(16)
def _owners(folder: Path, names: tuple[str, ...], nested: tuple[tuple[str, ...], ...]) -> Owners:
    """Give each file to the video with the longest name that fits, so `a.2.srt` is not `a`'s."""
    places = [
        parts
        for parts in (*zip(names), *nested)
        if parts[-1].lower().endswith(SIDECAR_SUFFIXES) and not parts[-1].startswith("._")
    ]
    if not places:
        return {}
    split = [os.path.splitext(_folded(name)) for name in names if not name.startswith("._")]
    videos = {stem for stem, suffix in split if suffix in VIDEO_SUFFIXES}
    others = {stem for stem, suffix in split if suffix not in SIDECAR_SUFFIXES}
    films = [stem for stem in videos if not re.search(r"(?:^|[-_. ])(?:sample|trailer)$", stem)]

    def named(stem: str) -> str | None:
        while stem not in videos and "." in stem:
            stem = stem.rpartition(".")[0]
        return stem if stem in others else None

    found = defaultdict(list)
    for parts in places:
        stem, between = os.path.splitext(_folded(parts[-1]))[0], [*map(_folded, parts[1:-1])]
        owner = next(filter(None, map(named, [*between, stem])), None)
        is_for_any = len(parts) > 1 and all(map(LANGUAGE_NAME.fullmatch, [*between, stem]))
        if owner or (is_for_any and len(films) == 1):
            found[owner or films[0]].append(folder.joinpath(*parts))
    return dict(found)


def _names(folder: Path) -> tuple[str, ...]:
    """List a folder, unless its time says that it has not changed."""
    try:
        changed, now = folder.stat().st_mtime, time.time()
        version = changed if abs(now - changed) > SETTLED_SECONDS else now
        if folder not in _listings or _listings[folder][0] != version:
            _listings[folder] = version, tuple(sorted(os.listdir(folder)))
        return _listings[folder][1]
    except OSError:
        return ()


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).lower()
