"""From the pieces of a video's windows to its moments, which run as long as they are true."""

from collections.abc import Iterable
from typing import NamedTuple


class Piece(NamedTuple):
    """A half-open range of a video's seconds, with the logit of its chance."""

    logit: float
    first: int
    after: int
    joins: bool
    """It would be a match in a short video. So edges do not depend on how much is searched."""


def join_pieces(pieces: Iterable[Piece], seconds: int) -> list[Piece]:
    """Return moments that do not overlap, best first. Each has the logit of its best piece."""
    matches: list[Piece] = []
    others: list[Piece] = []
    for piece in sorted(pieces, key=lambda piece: piece.first):
        if not piece.joins:
            others.append(piece)
        elif matches and piece.first <= (last := matches[-1]).after:
            logit, after = max(last.logit, piece.logit), max(last.after, piece.after)
            matches[-1] = Piece(logit, last.first, after, joins=True)
        else:
            matches.append(piece)
    moments, taken = [], bytearray(seconds)
    for piece in (*matches, *sorted(others, reverse=True)):
        if taken.find(1, piece.first, piece.after) < 0:
            taken[piece.first : piece.after] = b"\1" * (piece.after - piece.first)
            moments.append(piece)
    return sorted(moments, key=lambda moment: -moment.logit)
