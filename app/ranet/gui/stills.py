"""Small pictures of moments in time, decoded in the background and remembered."""

from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QImage

from feature_extractors.video import VideoReader
from feature_extractors.video.reader import DECODER_THREADS
from ranet.gui.background import Background
from ranet.gui.images import to_image

BOX_PIXELS = (256, 144)
REMEMBERED = 400
HOLD_MILLISECONDS = 400


@dataclass(frozen=True, slots=True)
class Still:
    video: Path
    seconds: float
    is_exact: bool = True
    """If not, the keyframe before will do."""


class Stills(QObject):
    """Views say what they want as they paint, and paint again on `arrived`."""

    arrived = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._decoder = Background(self)
        self._images: OrderedDict[Still, QImage] = OrderedDict()
        self._wanted: dict[tuple[int, object], Sequence[Still]] = {}
        self._busy = False
        self._held = QTimer(self, singleShot=True, interval=HOLD_MILLISECONDS)
        self._held.timeout.connect(self._work)
        self._reader: VideoReader | None = None

    def want(self, owner: object, urgency: int, stills: Sequence[Still]) -> list[QImage]:
        """Replace what `owner` is waiting for. Return the images, null where not yet decoded."""
        self._wanted[urgency, owner] = stills
        self._work()
        for still in stills:
            if still in self._images:
                self._images.move_to_end(still)
        return [self._images.get(still, QImage()) for still in stills]

    def hold(self) -> None:
        """Leave the processor to the player for a moment."""
        self._held.start()

    def forget(self) -> None:
        """Start afresh, since a file that is opened again may have changed."""
        self._decoder.forget()
        self._decoder.run(self._release)
        self._images.clear()
        self._wanted.clear()
        self._busy = False

    def close(self) -> None:
        self._busy = True
        self._decoder.close()
        self._release()

    def _work(self) -> None:
        queues = (self._wanted[key] for key in sorted(self._wanted, key=lambda key: -key[0]))
        still = next((s for queue in queues for s in queue if s not in self._images), None)
        if still and not (self._busy or self._held.isActive()):
            self._busy = True
            take = partial(self._take, still)
            self._decoder.run(partial(self._decode, still), take, lambda _: take(QImage()))

    def _take(self, still: Still, image: QImage) -> None:
        self._images[still], self._busy = image, False
        if len(self._images) > REMEMBERED:
            self._images.popitem(last=False)
        self.arrived.emit()
        self._work()

    def _decode(self, still: Still) -> QImage:
        if not (self._reader and self._reader.path == still.video):
            self._release()
            self._reader = VideoReader(still.video, max(1, DECODER_THREADS // 2))
            self._reader.decode_for_small_pictures()
        find = self._reader.frame_at if still.is_exact else self._reader.keyframe_before
        return to_image(find(still.seconds).rgb_within(*BOX_PIXELS))

    def _release(self) -> None:
        if self._reader:
            self._reader.close()
        self._reader = None
