"""The log files of the window and its worker."""

import logging
from logging.handlers import RotatingFileHandler

from ranet.home import Home


def start_logging(home: Home, name: str) -> None:
    """Log to a file of this name, or to standard error where the folder cannot be written."""
    handler: logging.Handler
    try:
        home.logs.mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(
            home.logs / f"{name}.log", maxBytes=1_000_000, backupCount=1, errors="backslashreplace"
        )
    except OSError:
        handler = logging.StreamHandler()
    logging.basicConfig(
        handlers=[handler], level=logging.INFO, format="%(asctime)s %(name)s: %(message)s"
    )
