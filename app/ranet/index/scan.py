"""Finding the videos under a path."""

import os
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping
from pathlib import Path

from ranet.index import clutter
from ranet_core.suffixes import UNREADABLE_SUFFIXES, VIDEO_SUFFIXES


class Scan:
    """One walk through a folder. Iterating it gives the videos, or for a file that file itself.

    `known` files are taken for video without a look inside them.
    """

    def __init__(self, path: Path, known: Container[Path] = ()) -> None:
        self._path, self._known = path, known
        self.errors: list[OSError] = []
        self.unreadable = Counter[tuple[Path, str]]()
        """How many files each folder has with each suffix that cannot be read."""

    def __iter__(self) -> Iterator[Path]:
        """They come in name order, and then the proxies that have no original to stand for."""
        if not os.path.isdir(self._path):
            yield self._path
            return
        originals, proxies = list[Path](), dict[Path, Path]()
        for folder, home, names in self._folders():
            for video in self._videos(folder, names):
                if home and clutter.KDENLIVE_PROXY.fullmatch(video.name):
                    continue
                if own_home := home or clutter.named_proxy_home(folder, video.name):
                    proxies[video] = own_home
                else:
                    originals.append(video)
                    yield video
        yield from _without_originals(proxies, originals) if proxies else ()

    def explain_emptiness(self) -> str:
        """Say why the finished walk gave no video."""
        return unreadable_note(self.unreadable) or f"There is no video in {self._path}."

    def _videos(self, folder: Path, names: Iterable[str]) -> Iterator[Path]:
        for name in sorted(name for name in names if name[0] != "."):
            if (suffix := name[name.rfind(".") :].lower()) in UNREADABLE_SUFFIXES:
                self.unreadable[folder, suffix] += 1
            elif suffix in VIDEO_SUFFIXES:
                video = folder / name
                if video in self._known or not clutter.is_other_file(video):
                    yield video

    def _folders(self) -> Iterator[tuple[Path, Path | None, list[str]]]:
        """Yield each folder once, with its `proxy_home` and its files, whatever links lead to it.

        A link is not followed to a folder above itself, nor to one that the walk reaches anyway.
        """
        top = Path(os.path.realpath(self._path))
        roots = {top}
        pending: dict[Path, tuple[Path, Path | None]] = {self._path: (top, None)}
        walk = os.walk(self._path, onerror=self.errors.append, followlinks=True)
        for place, subfolders, names in walk:
            real, home = pending.pop(folder := Path(place))
            for name in sorted(subfolders):
                below, target = folder / name, real / name
                if clutter.is_clutter(below):
                    continue
                if os.path.islink(below):
                    target = Path(os.path.realpath(below))
                    is_above = top.is_relative_to(target) or real.is_relative_to(target)
                    if is_above or any(reaches(root, target) for root in roots):
                        continue
                    roots.add(target)
                elif target in roots:
                    continue
                pending[below] = target, clutter.proxy_home(below, home)
            subfolders[:] = sorted(name for name in subfolders if folder / name in pending)
            yield folder, home, names


def videos_under(path: Path) -> Iterator[Path]:
    return iter(Scan(path))


def reaches(top: Path, folder: Path) -> bool:
    """Tell whether a scan of one folder enters another."""
    return folder.is_relative_to(top) and not any(map(clutter.is_clutter, _way(top, folder)))


def covers(top: Path, folder: Path) -> bool:
    """Tell whether a scan of one folder gives all that a scan of another would."""
    return reaches(top, folder) and not any(clutter.proxy_home(f, None) for f in _way(top, folder))


def unreadable_note(counts: Mapping[tuple[Path, str], int]) -> str:
    """Return the line that counts files in formats that cannot be read, or nothing."""
    kinds = Counter[str]()
    for (_, suffix), count in counts.items():
        kinds[suffix] += count
    if not kinds:
        return ""
    listed = ", ".join(f"{count:,} {suffix}" for suffix, count in sorted(kinds.items()))
    first, *others = sorted({folder for folder, _ in counts})
    more = f" and {len(others):,} more folder{'s' * (len(others) > 1)}" if others else ""
    where, is_one = f" in {first}{more}", kinds.total() == 1
    return (
        f"Cannot read {kinds.total():,} raw camera {'file' if is_one else 'files'}{where} "
        f"({listed}). To search {'it' if is_one else 'them'}, make MP4 or ProRes copies."
    )


def _way(top: Path, folder: Path) -> list[Path]:
    """Return the folders below `top` that lead down to one."""
    return [folder, *folder.parents][: len(folder.parts) - len(top.parts)]


def _without_originals(proxies: Mapping[Path, Path], originals: Iterable[Path]) -> Iterator[Path]:
    """Cameras use one name again and again, so an original counts only near its proxy."""
    recordings = defaultdict(list)
    for video in originals:
        recordings[clutter.recording_of(video.name)].append(video)
    for proxy, home in proxies.items():
        names = {clutter.recording_of(proxy.name, is_proxy) for is_proxy in (True, False)}
        alike = (video for name in names for video in recordings.get(name, ()))
        if not any(video.is_relative_to(home) and os.path.exists(video) for video in alike):
            yield proxy
