"""The error that users see."""


class RanetError(Exception):
    """A failure that a user can act on. Its message gives the thing, the cause and the next step."""
