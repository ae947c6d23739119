"""What a user can ask: a sentence, with spoken words in quotes, or an example."""

import re
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from feature_extractors.video import Picture
from ranet_core import RanetError

MAX_QUERY_CHARACTERS = 10_000
MAX_PICTURE_PIXELS = 170_000_000
QUOTED = re.compile(r'["“„«「]([^"“”„«»「」]*)(?:["”“»」]|$)')

Only = Literal["picture", "speech"] | None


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


def check_query(query: str) -> None:
    if not query.strip():
        raise RanetError("The query is empty. Describe what to look for.")
    if len(query) > MAX_QUERY_CHARACTERS:
        raise RanetError(f"The query is over {MAX_QUERY_CHARACTERS:,} characters long. Shorten it.")
    if query.encode(errors="replace").decode() != query:
        raise RanetError("The query is not valid text. Set the terminal's encoding to UTF-8.")


def split_quotes(query: str) -> tuple[str, list[str]]:
    """Return what is outside quotes, and each phrase in them. The last may still be open."""
    if re.search(r'\d"', query) and query.count('"') == 1:  # Inches.
        return query, []
    phrases = [phrase for phrase in QUOTED.findall(query) if any(map(str.isalnum, phrase))]
    rest = " ".join(QUOTED.sub(" ", query).split())
    return rest if any(map(str.isalnum, rest)) else "", phrases
