"""One frame as a picture file."""

from pathlib import Path

from feature_extractors.video import VideoReader
from ranet.export.clips.spans import TOLERANCE_SECONDS
from ranet.results import Moment

KINDS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG", ".tif": "TIFF", ".tiff": "TIFF"}


def write_still(moment: Moment, path: Path, suffix: str) -> None:
    """Save the frame in the middle of a moment at its full size, as the player shows it."""
    from PIL import Image

    with VideoReader(moment.video) as video:
        picture = video.frame_at(sum(moment.span) / 2 + TOLERANCE_SECONDS).rgb(is_precise=True)
    kind = KINDS[suffix]
    options = {"quality": 95, "subsampling": 0} if kind == "JPEG" else {}
    Image.fromarray(picture).save(path, kind, **options)
