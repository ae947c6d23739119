"""What a score promises, with the real model, on videos that are edited from the sample's shots."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from helpers import still, write_video
from ranet import Example, Library, Moment, SearchResult
from ranet.search.searcher import Searcher
from ranet.store.corpus import Corpus
from ranet_core import Snippets
from ranet_resources import SAMPLE_VIDEO

SHOTS = {"stars": (0, 4), "rocket": (4, 10), "astronaut": (10, 15), "bricks": (15, 18)}
SHOTS |= {"cat": (18, 24), "coins": (24, 28), "coffee": (28, 33), "camera": (33, 38)}


@pytest.fixture
def library(sample_home):
    with Library() as library:
        yield library


def edit(library, name, plan):
    """Supply the features of some shots, each played for so many seconds. Return their spans."""
    vectors = library.features(SAMPLE_VIDEO).vectors
    shots = [vectors[slice(*SHOTS[shot])] for shot, _ in plan]
    rows = [np.resize(np.r_[s, s[::-1]], (n, 768)) for s, (_, n) in zip(shots, plan, strict=True)]
    edges = np.cumsum([0, *map(len, rows)]) + np.r_[0, [0.24] * (len(rows) - 1), 0]
    features = replace(Snippets.spread(np.concatenate(rows), edges[-1]), cuts_seconds=edges[1:-1])
    library.use_features(name, features)
    return [(shot, (a, b)) for (shot, _), a, b in zip(plan, edges, edges[1:], strict=False)]


def assert_agree(result):
    """The list, the map and the timeline give each moment one score."""
    for moment in result:
        scores = result.scores[moment.video]
        shown = scores.map_for(*moment.span)
        first, last = shown.cell(*moment.span)
        assert shown.span(first, last).span == moment.span
        assert shown.scores[first, last] == pytest.approx(moment.score)
        assert (
            np.nanmax(shown.scores[first : last + 1, first : last + 1]) == shown.scores[first, last]
        )
        inside = (scores.times_seconds >= moment.span[0]) & (scores.times_seconds < moment.span[1])
        assert scores.relevance[inside].max() == pytest.approx(moment.score)
    for scores in result.scores.values():
        assert scores.relevance.max() <= result.match + 1e-6
    assert result.found == (result[0].score >= 0.5)


@pytest.mark.parametrize("seconds", [1, 3, 23, 45, 64, 150, 4000])
def test_a_match_runs_from_cut_to_cut_however_long_it_is(library, seconds):
    plan = [("coins", 21), ("rocket", 20), ("cat", seconds), ("bricks", 30), ("coffee", 9)]
    spans = dict(edit(library, "a.mp4", plan))
    assert [m.span for m in library.find("a cat", "a.mp4", top=None)] == [spans["cat"]]
    assert_agree(result := library.find("a cat", "a.mp4"))
    assert library.explain(result[0]).words[1][1] > 0.3, "it is lost without the word cat"


def test_every_occurrence_is_a_match_and_none_is_lowered_by_the_others(library):
    others = [(shot, 9) for shot in SHOTS if shot != "cat"]
    plan = [shot for n in range(150) for shot in (*others[n % 5 :], ("cat", 2 + n % 7))]
    wanted = [span for shot, span in edit(library, "a.mp4", plan) if shot == "cat"]
    result = library.find("a cat", "a.mp4", top=None)
    assert sorted(m.span for m in result) == wanted
    assert_agree(result)
    assert [m.span for m in library.find("a cat", "a.mp4", top=200)][:150] == [
        m.span for m in result
    ]
    assert library.find("two footballers on a pitch", "a.mp4", top=None).moments == ()


@pytest.mark.parametrize(
    ("name", "shot"),
    [("a man", "camera"), ("a woman", "astronaut"), ("an animal", "cat"), ("a dog", None)],
)
def test_the_bare_name_of_a_common_thing_is_a_match_where_it_shows(library, name, shot):
    matches = [moment.span for moment in library.find(name, top=None)]
    assert matches == ([pytest.approx(SHOTS[shot], abs=0.1)] if shot else [])


def test_a_very_long_match_does_not_hide_a_fainter_one(library):
    plan = [("cat", 8000), ("coins", 900), ("cat", 4), ("rocket", 900)]
    wanted = [span for shot, span in edit(library, "a.mp4", plan) if shot == "cat"]
    vectors = library.searcher.scopes.within({Path("a.mp4").absolute()}).videos[0].load().vectors
    vectors[8900:8904] = 0.9 * vectors[8900:8904] + 0.15 * vectors[8899]
    assert sorted(m.span for m in library.find("a cat", "a.mp4", top=2)) == wanted


def test_the_bar_keeps_rising_with_how_much_is_searched(library, monkeypatch):
    answers = []
    for pictures in (16, 500, 5_000, 50_000, 1_000_000):  # The last is about 1,000 hours.
        monkeypatch.setattr(
            Corpus, "pictures", property(lambda _, n=pictures: n, lambda *_: None), False
        )
        answers.append([library.find(q)[0] for q in ("a cat looks at the camera", "a tiger")])
    true, near = np.array([[moment.score for moment in own] for own in answers]).T
    assert (np.diff(near) < 0).all()
    assert (np.diff(true) <= 0).all()
    assert true[-1] > 0.5 > near[-1]
    assert len({own[0].span for own in answers}) == 1


def test_black_and_fades_are_answers_only_when_asked_for(warm_home, tmp_path):
    """The stars are on black, so black frames resemble the query."""
    stars, cat = still(2)[::2, ::2], still(20)[::2, ::2]
    light = [0] * 12 + [0.1] * 4 + [1] * 16 + [0.1] * 4 + [0] * 12
    pictures = [cat] * 16 + [np.uint8(stars * share) for share in light] + [cat] * 16
    with Library() as library:
        library.add(write_video(tmp_path / "a.mp4", pictures, rate=4))
        for query in ("stars in the dark night sky", "a cat", "a blurred dark room"):
            spans = [moment.span for moment in library.find(query, top=20)]
            assert all(b <= 4 or a >= 16 or 8 <= a < b <= 12 for a, b in spans)
        assert library.find("stars in the dark night sky")[0].span == (8, 12)
        for black in map(library.find, ("a black screen", "black", "black frames")):
            assert black.found
            assert black[0].end_seconds <= 8 or black[0].start_seconds >= 12


def test_an_example_is_scored_in_the_same_way(library):
    plan = [("coffee", 5), ("cat", 4), ("rocket", 70), ("cat", 100), ("coins", 6)]
    wanted = [span for shot, span in edit(library, "a.mp4", plan) if shot == "cat"]
    for example in (Moment(SAMPLE_VIDEO, 19, 21), Example(still(20)[40:300, 100:500])):
        result = library.find_like(example, "a.mp4", top=None)
        assert sorted(m.span for m in result) == wanted
        assert_agree(result)


def test_the_command_line_lists_every_match(ranet, sample_home, tmp_path):
    (queries := tmp_path / "queries.txt").write_text("a cat\ntwo footballers on a pitch\n")
    status, out, err = ranet(
        "find", "--queries", queries, "--all", "--json", "--plot", tmp_path / "a.csv"
    )
    cat, nothing = map(json.loads, out.splitlines())
    assert (status, [(m["start"], m["end"]) for m in cat["moments"]]) == (0, [(18, 24)])
    assert (cat["found"], nothing["found"], nothing["moments"]) == (True, False, [])
    assert "a-02.csv was not written" in err
    assert ranet("find", "a cat", "--all", "--top", 5)[0] == 2


@pytest.mark.parametrize(
    ("score", "text", "number"),
    [(0.49999, "0.49", 0.4999), (0.5, "0.50", 0.5), (0.126, "0.13", 0.126)],
)
def test_a_near_match_is_never_rounded_up_to_a_match(
    ranet, sample_home, monkeypatch, score, text, number
):
    result = SearchResult("a cat", (Moment(SAMPLE_VIDEO, 1, 2, score),), {})
    monkeypatch.setattr(Searcher, "search", lambda *_: result)
    assert f"  {text}  " in ranet("find", "a cat")[1]
    assert json.loads(ranet("find", "a cat", "--json")[1])["moments"][0]["score"] == number
