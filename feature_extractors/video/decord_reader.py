"""Taking pictures from decord, to match the pixels of published feature pipelines.

decord gives wrong frames for many ordinary files and does not say so. So PyAV decodes alongside,
and the file is refused as soon as the two disagree. Never import this into the window's process.
"""

from collections.abc import Iterator
from pathlib import Path

import av
import cv2

from feature_extractors.video.frame import Frame, Picture
from feature_extractors.video.reader import VideoReader
from feature_extractors.video.sampling import TIME_TOLERANCE_SECONDS, SampleGrid
from ranet_core import RanetError
from ranet_core.errors import SetupError

CHECK_SIZE = (32, 18)
MAX_GREY_DIFFERENCE = 32
"""More than another colour matrix can explain."""


class DecordReader(VideoReader):
    may_use_keyframes = False

    def __init__(self, path: Path) -> None:
        try:
            import decord
        except ImportError as error:
            raise SetupError(
                "decord is not installed. Install it with: pip install '.[decord]'"
            ) from error
        self._decord = decord
        super().__init__(path)
        self.deinterlaces = False

    def frames(self, start_seconds: float = 0, only: SampleGrid | None = None) -> Iterator[Frame]:
        """Read straight through from the first frame, since decord seeks unreliably."""
        try:
            theirs = self._decord.VideoReader(str(self.path), num_threads=1)
            shown = None
            for ours in super().frames():
                checked = self._checked(ours, theirs.next().asnumpy())
                if shown and checked.time_seconds > start_seconds + TIME_TOLERANCE_SECONDS:
                    yield shown
                shown = checked
        except (RuntimeError, StopIteration, self._decord.DECORDError) as error:
            raise self._refusal() from error
        if shown:
            yield shown

    def _checked(self, ours: Frame, picture: Picture) -> Frame:
        if self.is_damaged or picture.shape[1::-1] != ours.size:
            raise self._refusal()
        small = cv2.resize(picture, CHECK_SIZE, interpolation=cv2.INTER_AREA)
        expected = cv2.resize(ours.rgb(), CHECK_SIZE, interpolation=cv2.INTER_AREA)
        if cv2.absdiff(small, expected).mean(axis=2).max() > MAX_GREY_DIFFERENCE:
            raise self._refusal()
        return Frame(
            ours.time_seconds,
            ours.duration_seconds,
            av.VideoFrame.from_ndarray(picture, "rgb24"),
            1,
        )

    def _refusal(self) -> RanetError:
        return RanetError(
            f"Cannot read {self.path} with decord: it misreads it. Use --decoder pyav."
        )
