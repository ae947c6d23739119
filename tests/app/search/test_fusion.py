from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from ranet import Moment, SearchResult
from ranet.results import VideoScores
from ranet.search.fusion import NO_WORDS, NOT_SAID, NOT_SEEN, Findings, fuse, picture_need
from ranet.search.request import Request
from ranet_core import ScoreMap

VIDEO = Path("a.mp4")
# Each moment goes by its start. Spoken ones begin at 100.
SAID = [Moment(VIDEO, 100 + n, 101 + n, 1, source="speech") for n in range(3)]
GOOD, WEAK = (0.8, 0.6, 0.1), (0.3, 0.2, 0.1)


def seen(scores):
    moments = tuple(Moment(VIDEO, n, n + 1, score) for n, score in enumerate(scores))
    curve = np.float32(scores)
    shown = ScoreMap(np.diag(curve), np.arange(4.0))
    return SearchResult(
        "", moments, {VIDEO: VideoScores((shown,), np.c_[0, 3], np.arange(3), curve)}
    )


@pytest.mark.parametrize(
    ("query", "only", "said", "has_words", "scores", "fits", "starts", "matches", "notes"),
    [
        ("a dog", None, [], True, GOOD, (), [0, 1, 2], [0, 1], ()),
        ("a dog", None, [], True, WEAK, (), [0, 1, 2], [], ()),
        ("a dog", None, SAID, True, GOOD, (), [0, 1, 100, 101], [0, 1, 100, 101, 102], ()),
        ("a big dog", None, SAID, True, GOOD, (), [100, 101, 0, 1], [100, 101, 102, 0, 1], ()),
        ("a dog", None, SAID, True, WEAK, (), [100, 101, 102, 0], [100, 101, 102], ()),
        ('"a dog"', None, SAID, True, None, (), [100, 101, 102], [100, 101, 102], ()),
        ('"a dog"', None, [], True, GOOD, (), [0, 1, 2], [], (NOT_SAID,)),
        ('"a dog"', None, [], False, GOOD, (), [0, 1, 2], [0, 1], (NO_WORDS,)),
        ('"a dog"', "picture", [], False, GOOD, (), [0, 1, 2], [0, 1], ()),
        ('a park "a dog"', None, SAID, True, None, (0.1, 0.6, 0.9), [102, 101], [102, 101], ()),
        ('a park "a"', None, SAID, True, None, (0.1, 0.3, 0.2), [101, 102, 100], [], (NOT_SEEN,)),
        ('a park "a dog"', "speech", SAID, True, None, (), [100, 101, 102], [100, 101, 102], ()),
        ("a dog", "speech", [], True, None, (), [], [], (NOT_SAID,)),
        ("a dog", "speech", [], False, None, (), [], [], (NO_WORDS,)),
    ],
)
def test_fusion(query, only, said, has_words, scores, fits, starts, matches, notes):
    request, pictures = Request(query, top=4, only=only), scores and seen(scores)
    assert picture_need(request, bool(said)) == (
        "pictures" if pictures else "fits" if fits else None
    )
    found = Findings(said, has_words, pictures, fits)
    result, every = fuse(request, found), fuse(replace(request, top=None), found)
    assert ([m.start_seconds for m in result], result.notes) == (starts, notes)
    assert [m.start_seconds for m in every] == matches
    assert result.found == every.found == any(m.score >= 0.5 for m in result) == bool(matches)
    for moment in (m for m in result if m.source == "picture"):
        own, at = result.scores[VIDEO], int(moment.start_seconds)
        assert (own.maps[0].scores[at, at], own.relevance[at]) == pytest.approx([moment.score] * 2)
