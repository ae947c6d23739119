"""Example pictures as people make them: cropped, rescaled and compressed again."""

import io

import numpy as np
from PIL import Image

MOST, DETAIL = (0.75, 0.9), (0.3, 0.55)
"""The shares of each side that a crop keeps."""


def worn_crop(
    picture: np.ndarray, shares: tuple[float, float], random: np.random.Generator
) -> np.ndarray:
    """Return a part of a picture, at 50 to 100% of its size, as a JPEG of quality 50 to 80."""
    size = np.array(picture.shape[1::-1])
    kept = size * random.uniform(*shares, 2)
    corner = (size - kept) * random.random(2)
    scaled = tuple((kept * random.uniform(0.5, 1)).astype(int))
    image = Image.fromarray(picture).resize(scaled, box=(*corner, *corner + kept))
    image.save(file := io.BytesIO(), "JPEG", quality=int(random.integers(50, 81)))
    return np.array(Image.open(file))
