"""Seconds that show nothing: black frames, and the dark ends of fades."""

import numpy as np
from numpy.typing import NDArray

BLACK_LEVEL, BLACK_CONTRAST = 40, 20
"""In grey levels, out of 255. Small white text on black has more contrast than this."""
FADED_SHARE, FADE_SECONDS, FADE_CORRELATION = 1 / 3, 2, 0.7
"""A faded second has the layout of one nearby, with no more than this share of its contrast."""


def find_blanks(thumbnails: NDArray[np.uint8]) -> NDArray[np.bool_]:
    """Map (second, height, width) to (second,)."""
    greys = thumbnails.reshape(len(thumbnails), -1)
    brightest = greys.max(axis=1)
    contrast = brightest - greys.min(axis=1)
    is_blank = (brightest < BLACK_LEVEL) & (contrast < BLACK_CONTRAST)
    seconds = np.arange(len(greys))[:, None]
    nearby = (seconds + np.arange(-FADE_SECONDS, FADE_SECONDS + 1)).clip(0, len(greys) - 1)
    is_dimmer = (contrast > 0)[:, None] & (contrast[:, None] < FADED_SHARE * contrast[nearby])
    for second, other in zip(is_dimmer.nonzero()[0], nearby[is_dimmer], strict=True):
        is_blank[second] |= np.corrcoef(greys[second], greys[other])[0, 1] > FADE_CORRELATION
    return is_blank
