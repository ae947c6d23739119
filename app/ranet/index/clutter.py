"""What looks like footage in a folder and is not: bins, caches, source code and proxies."""

import os
import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from functools import lru_cache
from pathlib import Path

from ranet.identity import Stamp

CLUTTER = re.compile(
    r"\..*|node_modules|__macosx|lost\+found|system volume information"
    r"|\$recycle\.bin|[#@]recycle(?:\.bin)?|network trash folder|__trash"
    r"|@eadir|@tmp|@sharebin|@_*thumb|@transcode|[#~]snapsho?t|@(?:recently-|share)snap(?:shot)?"
    r"|adobe premiere pro (?:video |audio )?preview(?:s| files)|.+\.prv|media cache(?: files)?"
    r"|adobe after effects disk cache.*|cacheclip|optimizedmedia|.+\.fcpcache"
    r"|(?:avid|omfi) mediafiles|imovie (?:thumbnails|(?:movie )?cache)|.+\.lrdata",
    re.DOTALL,
)
"""Folders' names that only a program would choose."""
CLUTTER_BY_CONTENTS = {
    "recycler": re.compile(r"s-1-[\d-]+|info2"),
    "recycled": re.compile(r"info2"),
    "trash": re.compile(r"info|expunged"),
}
"""Names that a person might choose too, with something that only the program puts in them."""
CLUTTER_BY_PLACE = {
    "render files|analysis files|thumbnail media": (
        r".*(?:\.fcpbundle|\.imovielibrary|/final cut (?:pro documents|events|projects))(?:/.*)?"
    ),
    "preview|proxy|sequences": r".*/(?:kdenlive|cachefiles|\d{13})",
}
"""Likewise, with where the program puts them: Final Cut's and iMovie's, then Kdenlive's."""

SHARED_SUFFIXES = {".ts", ".mts", ".mod", ".nut", ".264", ".265", ".266", ".360", ".avc", ".dif"}
"""Source code, logs and tables have these too."""
HEAD_BYTES = 4096
MPEG_PACK = b"\0\0\1\xba"

PROXY_FOLDER = re.compile(
    r"(?:final cut )?prox(?:y|ies) ?(?:media|files)?|transcoded media|lr[vf]", re.IGNORECASE
)
PROXY_SUFFIXES = (".lrv", ".lrf")
PROXY_ENDING = re.compile(r"[_.]proxy(?:_\d+)?$")
SONY_ENDING = re.compile(r"(?<=\w{4})s\d\d$")
KDENLIVE_PROXY = re.compile(r"[0-9a-f]{32}\.\w+")
"""It is named by a hash, so its original cannot be told."""


def is_clutter(folder: Path) -> bool:
    """Tell whether a folder is hidden, a recycle bin, or a program's store of previews."""
    name = folder.name.lower()
    if inside := CLUTTER_BY_CONTENTS.get(name):
        try:
            return any(inside.fullmatch(each.lower()) for each in os.listdir(folder))
        except OSError:
            return False
    return bool(CLUTTER.fullmatch(name)) or any(
        re.fullmatch(names, name) and re.fullmatch(place, folder.parent.as_posix().lower())
        for names, place in CLUTTER_BY_PLACE.items()
    )


def is_other_file(path: Path) -> bool:
    """Tell whether a file only shares its suffix with video. A damaged video does not count."""
    if path.suffix.lower() not in SHARED_SUFFIXES or not os.path.isfile(path):
        return False
    try:
        return _begins_as_other(os.fspath(path), Stamp.at(path))
    except OSError:
        return False


@lru_cache(100_000)  # So that a rescan opens none of them again.
def _begins_as_other(path: str, stamp: Stamp | None) -> bool:
    with Path(path).open("rb") as file:
        head = file.read(HEAD_BYTES)
    if path.lower().endswith(".mod"):  # Music, and compilers' modules, are not even text.
        return MPEG_PACK not in head
    return head.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) or not (b"\0" in head or b"\xff" in head)


def proxy_home(folder: Path, above: Path | None) -> Path | None:
    """Return where the originals of a folder of proxies would be, given that for its parent."""
    return above or (folder.parent if PROXY_FOLDER.fullmatch(folder.name) else None)


def named_proxy_home(folder: Path, name: str) -> Path | None:
    """Return where a file's original would be, if it has the name of a proxy."""
    stem, suffix = os.path.splitext(name.lower())
    if SONY_ENDING.search(stem) and folder.name.lower() == "sub":
        return folder.parent
    is_proxy = suffix in PROXY_SUFFIXES or stem.startswith("lrv_") or PROXY_ENDING.search(stem)
    return folder if is_proxy else None


def recording_of(name: str, is_proxy: bool = False) -> str:
    """Return the part of a file's name that a proxy shares with its original."""
    stem = os.path.splitext(name.lower())[0]
    if is_proxy:
        stem = SONY_ENDING.sub("", PROXY_ENDING.sub("", stem))
    stem = re.sub(r"^g[hxsl](?=\w\w\d{4}$)", "g", stem)  # GoPro's GL010001 is GX010001's.
    return re.sub(r"^(?:pro_)?(?:vid|lrv)(_\d{8}_\d{6})_\d\d", r"\1", stem)  # Insta360.
