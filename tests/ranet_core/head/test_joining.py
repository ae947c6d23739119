import numpy as np
import pytest

from ranet_core.head.blanks import find_blanks
from ranet_core.head.joining import Piece, join_pieces


@pytest.mark.parametrize(
    ("pieces", "moments"),
    [
        ([(1, 0, 5), (3, 5, 9), (-2, 9, 12)], [(3, 0, 9), (-2, 9, 12)]),
        ([(2, 0, 64), (1, 48, 112), (4, 96, 100)], [(4, 0, 112)]),
        ([(1, 0, 5), (2, 6, 9)], [(2, 6, 9), (1, 0, 5)]),
        ([(-1, 50, 60), (-2, 48, 58), (-3, 60, 64)], [(-1, 50, 60), (-3, 60, 64)]),
        ([(-1, 50, 60), (1, 58, 70)], [(1, 58, 70)]),
    ],
    ids=["touching", "across windows", "apart", "weak twice", "weak under strong"],
)
def test_matches_that_touch_are_one_and_nothing_overlaps(pieces, moments):
    joined = join_pieces([Piece(*piece, piece[0] >= 0, piece[0]) for piece in pieces], 120)
    assert [moment[:3] for moment in joined] == moments


@pytest.mark.parametrize(
    ("similarities", "span"),
    [
        ((5, 5, 5, 5), (10, 250)),
        ((5, 4, 5, 4), (100, 208)),
        ((4, 5, 4, 5), (48, 160)),
        ((4.86, 4.93, 4.93, 4.86), (48, 208)),
    ],
    ids=["all alike", "changes before", "changes after", "drifts away"],
)
def test_a_match_goes_on_through_windows_that_are_as_like_the_query(similarities, span):
    doubted = zip([(10, 64), (48, 112), (144, 208), (192, 250)], similarities, strict=True)
    pieces = [Piece(-2, *own, False, similarity) for own, similarity in doubted]
    assert join_pieces([*pieces, Piece(1, 100, 160, True, 5)], 256)[0][:3] == (1, *span)


def test_black_and_the_dark_end_of_a_fade_are_blank_but_a_dark_scene_or_a_title_is_not():
    random = np.random.default_rng(0)
    day, night, title = (
        random.uniform(0, 240, (24, 32)),
        random.uniform(0, 50, (24, 32)),
        np.zeros((24, 32)),
    )
    title[12, 10:20] = 50
    noise, sky = random.uniform(14, 20, (24, 32)), np.full((24, 32), 200)
    seconds = [day, 0.6 * day, 0.2 * day, 0 * day, noise, title, day, night, sky]
    assert np.flatnonzero(find_blanks(np.uint8(seconds))).tolist() == [2, 3, 4]
