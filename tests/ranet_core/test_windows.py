import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ranet_core import ScoreMap, Snippets
from ranet_core.ranking import best_spans, non_maximum_suppression
from ranet_core.windows import snippet_edges, snippet_ends, window_ranges


def video(seconds, cuts=()):
    vectors = np.ones((seconds, 2), np.float16)
    return Snippets(0, seconds + 0.2, np.arange(seconds) + 0.5, vectors, np.array(cuts, float))


@settings(derandomize=True, deadline=None)
@given(st.integers(1, 3000))
def test_windows_cover_a_video_and_overlap(seconds):
    ranges = window_ranges(seconds)
    assert (ranges[0, 0], ranges[-1, 1]) == (0, seconds)
    assert set(np.diff(ranges).ravel()) == {min(64, seconds)}
    assert all(0 < step <= 48 for step in np.diff(ranges[:, 0]))


def test_edges_move_to_cuts():
    edges = snippet_edges(video(4, cuts=[1.3, 2.5]))
    assert edges.tolist() == pytest.approx([0, 1.3, 2.5, 3, 4.2])


def test_a_shot_between_two_samples_belongs_to_neither():
    snippets = video(3, cuts=[0.8, 1.2])
    assert snippet_edges(snippets).tolist() == pytest.approx([0, 1.2, 2, 3.2])
    assert snippet_ends(snippets).tolist() == pytest.approx([0.8, 2, 3.2])


def test_suppression_is_strictly_above_the_threshold():
    spans = np.array([[0, 4], [0, 2], [0, 3], [5, 6.0]])
    scores = np.array([0.9, 0.8, 0.7, 0.1], np.float32)
    assert non_maximum_suppression(spans, scores, 0.5, top=5) == [0, 1, 3]
    assert non_maximum_suppression(spans, scores, 0.4, top=1) == [0]


def test_a_moment_seen_by_two_windows_is_listed_once():
    first, second = np.full((2, 4, 4), np.nan, np.float32)
    first[2, 3], first[0, 0], second[0, 1] = 0.5, 0.25, 0.75
    maps = [ScoreMap(first, np.arange(5.0)), ScoreMap(second, np.arange(2, 7.0))]
    found = [(s.start_seconds, s.end_seconds, s.score) for s in best_spans({0: maps}, 0, 5)]
    assert found == [(2, 4, 0.75), (0, 1, 0.25)]
