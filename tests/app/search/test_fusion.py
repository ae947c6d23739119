from pathlib import Path

import pytest

from ranet import Moment, SearchResult
from ranet.search.fusion import NO_WORDS, NOT_SAID, NOT_SEEN, Findings, fuse, picture_need
from ranet.search.request import Request

VIDEO = Path("a.mp4")
# Each moment goes by its start. Spoken ones begin at 100.
SAID = [Moment(VIDEO, 100 + n, 101 + n, 1, source="speech") for n in range(3)]
SEEN = tuple(Moment(VIDEO, n, n + 1, score) for n, score in enumerate((0.8, 0.3, 0.1)))


@pytest.mark.parametrize(
    ("query", "only", "said", "has_words", "match", "fits", "starts", "found", "notes"),
    [
        ("a dog", None, [], True, 0.9, (), [0, 1, 2], True, ()),
        ("a dog", None, [], True, 0.2, (), [0, 1, 2], False, ()),
        ("a dog", None, SAID, True, 0.9, (), [0, 100, 101, 1], True, ()),
        ("the dog is here", None, SAID, True, 0.9, (), [100, 101, 0, 1], True, ()),
        ("a dog", None, SAID, True, 0.2, (), [100, 101, 102], True, ()),
        ('"a dog"', None, SAID, True, None, (), [100, 101, 102], True, ()),
        ('"a dog"', None, [], True, 0.9, (), [0, 1, 2], False, (NOT_SAID,)),
        ('"a dog"', None, [], False, 0.9, (), [0, 1, 2], True, (NO_WORDS,)),
        ('"a dog"', "picture", [], False, 0.9, (), [0, 1, 2], True, ()),
        ('a park "a dog"', None, SAID, True, None, (0.1, 0.6, 0.9), [102, 101], True, ()),
        (
            'a park "a dog"',
            None,
            SAID,
            True,
            None,
            (0.1, 0.3, 0.2),
            [101, 102, 100],
            False,
            (NOT_SEEN,),
        ),
        ('a park "a dog"', "speech", SAID, True, None, (), [100, 101, 102], True, ()),
        ("a dog", "speech", [], True, None, (), [], False, (NOT_SAID,)),
        ("a dog", "speech", [], False, None, (), [], False, (NO_WORDS,)),
    ],
)
def test_fusion(query, only, said, has_words, match, fits, starts, found, notes):
    request = Request(query, top=4, only=only)
    pictures = match and SearchResult(query, match, SEEN, {})
    assert picture_need(request, bool(said)) == (
        "pictures" if pictures else "fits" if fits else None
    )
    result = fuse(request, Findings(said, has_words, pictures, fits))
    assert ([m.start_seconds for m in result], result.found, result.notes) == (starts, found, notes)
