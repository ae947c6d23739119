"""From the pieces of a video's windows to its moments, which run as long as they are true."""

from collections.abc import Iterable
from math import inf
from typing import NamedTuple

SAME_SIMILARITY = 0.1
"""In cosine units. A piece this little under a match is as like the query as the match is."""


class Piece(NamedTuple):
    """A half-open range of a video's seconds, with the logit of its chance."""

    logit: float
    first: int
    after: int
    joins: bool
    """It would be a match in a short video. So edges do not depend on how much is searched."""
    similarity: float
    """To the query: the mean of its seconds, in cosine units."""


def join_pieces(pieces: Iterable[Piece], seconds: int) -> list[Piece]:
    """Return moments that do not overlap, best first. Each has the logit of its best piece."""
    matches: list[Piece] = []
    others: list[Piece] = []
    in_order = sorted(pieces, key=lambda piece: (piece.first, piece.after))
    continuing = _continuations(in_order, seconds)
    for piece in in_order:
        if not (piece.joins or piece in continuing):
            others.append(piece)
        elif matches and piece.first <= (last := matches[-1]).after:
            logit, after = max(last.logit, piece.logit), max(last.after, piece.after)
            matches[-1] = last._replace(logit=logit, after=after)
        else:
            matches.append(piece)
    moments, taken = [], bytearray(seconds)
    for piece in (*matches, *sorted(others, reverse=True)):
        if taken.find(1, piece.first, piece.after) < 0:
            taken[piece.first : piece.after] = b"\1" * (piece.after - piece.first)
            moments.append(piece)
    return sorted(moments, key=lambda moment: -moment.logit)


def _continuations(pieces: list[Piece], seconds: int) -> set[Piece]:
    """Return the weak pieces that overlap a match, or one another, and are as like the query.

    The head is less sure in a window that a match fills, since nothing stands out there.
    """
    bars, found = [inf] * seconds, set()
    for _, first, after, joins, similarity in pieces:
        if joins:
            bars[first:after] = [similarity - SAME_SIMILARITY] * (after - first)
    lowest = min(bars)
    weak = [piece for piece in pieces if not piece.joins and piece.similarity >= lowest]
    for piece in (*weak, *reversed(weak)):
        if piece.similarity >= (bar := min(bars[piece.first : piece.after])):
            bars[piece.first : piece.after] = [bar] * (piece.after - piece.first)
            found.add(piece)
    return found
