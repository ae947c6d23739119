"""What a user can ask for: a sentence, with spoken words in quotes, or an example."""

import os
import re
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from feature_extractors.video import Picture
from ranet.home import StrPath, absolute
from ranet.results import Moment, Source
from ranet.timecode import format_span
from ranet_core import RanetError

MAX_QUERY_CHARACTERS = 10_000
MAX_TOP = 1000
MAX_PICTURE_PIXELS = 170_000_000
NUMBER = r"[\d¼-¾⅐-⅞]"
UNQUOTED, INCHES = r'[^"“”„«»「」]', rf'(?<={NUMBER})["”]'
CLOSED_LATER = rf'(?:{UNQUOTED}|{INCHES})*+(?<!\s)["”](?!\w)'
QUOTED = re.compile(
    rf'(?:(?<!{NUMBER})["“]|[„«「])((?:{UNQUOTED}|{INCHES}(?={CLOSED_LATER}))*)(?:["”“»」]|$)'
)
"""A mark after a number opens no phrase, and closes one only if no later mark does."""

Only = Source | None
Within = StrPath | Iterable[StrPath] | None


@dataclass(frozen=True, slots=True, eq=False)
class Example:
    """A picture to look for."""

    picture: Picture
    title: str = "the picture"

    @staticmethod
    def read(path: Path) -> "Example":
        """Read an image file as a viewer shows it: upright, and on white where it is clear."""
        from PIL import Image, ImageOps, UnidentifiedImageError

        try:
            with warnings.catch_warnings(action="ignore"), Image.open(path) as file:
                if file.width * file.height > MAX_PICTURE_PIXELS:
                    raise Image.DecompressionBombError
                file.draft("RGB", (1024, 1024))
                image = ImageOps.exif_transpose(file)
                if image.mode.startswith("I"):  # 16-bit grey, which `convert` would clip.
                    image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
                image = image.convert("RGBA")
        except UnidentifiedImageError as error:
            raise RanetError(f"Cannot read {path}: it is not a JPEG, PNG or like image.") from error
        except Image.DecompressionBombError as error:
            raise RanetError(f"Cannot read {path}: it is over 170 megapixels.") from error
        except (OSError, ValueError, SyntaxError) as error:
            cause = getattr(error, "strerror", None) or f"it is damaged ({error})"
            raise RanetError(f"Cannot read {path}: {cause}.") from error
        image.thumbnail((1024, 1024))
        flat = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
        return Example(np.array(flat.convert("RGB")), path.name)


@dataclass(frozen=True)
class Request:
    """One search, as the window, the command line and Python all hand it to the searcher."""

    query: str | Example | Moment
    within: frozenset[Path] | None = None
    """Videos and folders. None is the whole library."""
    top: int | None = 5
    """None asks for every match, and nothing else."""
    only: Only = None
    around: Moment | None = None
    """A moment whose window gets a score map even if it holds none of the best."""

    def check(self) -> None:
        if isinstance(self.query, str):
            check_query(self.query)
        if self.only not in {None, "picture", "speech"}:
            raise RanetError(f'Cannot search only {self.only!r}. Choose "picture" or "speech".')
        if self.top is not None and not 1 <= self.top <= MAX_TOP:
            raise RanetError(
                f"Cannot return {self.top:,} moments. Ask for 1 to {MAX_TOP:,}, or for all."
            )

    @cached_property
    def title(self) -> str:
        """The query in words."""
        if isinstance(self.query, Moment):
            return f"like {self.query.video.name}, {format_span(*self.query.span)}"
        return self.query if isinstance(self.query, str) else f"like {self.query.title}"

    @property
    def is_picture_only(self) -> bool:
        return self.only == "picture" or not isinstance(self.query, str)

    @property
    def described(self) -> str:
        """What is outside quotes."""
        return split_quotes(self.title)[0]

    @property
    def phrases(self) -> list[str]:
        """What is in quotes, and so must be said."""
        return split_quotes(self.title)[1]


def paths_of(within: Within) -> frozenset[Path] | None:
    """Spell one path or several as a request holds them."""
    if isinstance(within, str | os.PathLike):
        within = [within]
    return None if within is None else frozenset(map(absolute, within))


def check_query(query: str) -> None:
    if not query.strip():
        raise RanetError("The query is empty. Describe what to look for.")
    if len(query) > MAX_QUERY_CHARACTERS:
        raise RanetError(f"The query is over {MAX_QUERY_CHARACTERS:,} characters long. Shorten it.")
    if query.encode(errors="replace").decode() != query:
        raise RanetError("The query is not valid text. Set the terminal's encoding to UTF-8.")


def split_quotes(query: str) -> tuple[str, list[str]]:
    """Return what is outside quotes, and each phrase in them. The last may still be open."""
    phrases = [phrase for phrase in QUOTED.findall(query) if any(map(str.isalnum, phrase))]
    rest = " ".join(QUOTED.sub(" ", query).split())
    return rest if any(map(str.isalnum, rest)) else "", phrases
