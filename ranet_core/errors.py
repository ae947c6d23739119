"""The errors that users see."""


class RanetError(Exception):
    """A failure that a user can act on. It gives the thing, the cause and the next step."""


class SetupError(RanetError):
    """The model cannot run, or the disk cannot be written, so the next file would fail too."""


class NothingIndexedError(RanetError):
    """There is nothing to search yet."""
