"""The errors that users see."""


class RanetError(Exception):
    """A failure that a user can act on. It gives the thing, the cause and the next step."""


class SetupError(RanetError):
    """The model cannot run at all, so there is no use in trying the next file."""


class NothingIndexedError(RanetError):
    """There is nothing to search yet."""
