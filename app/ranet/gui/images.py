"""Pictures for Qt."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QPainter

from feature_extractors.video import Picture


def to_image(picture: Picture) -> QImage:
    """Copy an RGB picture into the format that Qt draws fastest. Safe on any thread."""
    height, width = picture.shape[:2]
    view = QImage(picture.data, width, height, 3 * width, QImage.Format.Format_RGB888)
    return view.convertToFormat(QImage.Format.Format_RGB32)


def to_picture(image: QImage) -> Picture:
    """Copy an image into an RGB array, on white where it is clear."""
    flat = QImage(image.size(), QImage.Format.Format_RGBX8888)
    flat.fill(Qt.GlobalColor.white)
    with QPainter(flat) as painter:
        painter.drawImage(flat.rect(), image)
    return np.array(flat.constBits(), np.uint8).reshape(flat.height(), -1, 4)[..., :3].copy()
