"""Pictures for Qt."""

from PySide6.QtGui import QImage

from feature_extractors.video import Picture


def to_image(picture: Picture) -> QImage:
    """Copy an RGB picture into the format that Qt draws fastest. Safe on any thread."""
    height, width = picture.shape[:2]
    view = QImage(picture.data, width, height, 3 * width, QImage.Format.Format_RGB888)
    return view.convertToFormat(QImage.Format.Format_RGB32)
