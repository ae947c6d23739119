import numpy as np
import pytest

from ranet_core.head.phrases import phrases_in_order, shown_in_order, with_order


@pytest.mark.parametrize(
    ("sentence", "phrases"),
    [
        ("She picks up the cup and then leaves", ["She picks up the cup", "leaves"]),
        ("rain, THEN sun followed by snow", ["rain", "sun", "snow"]),
        ("then he lengthens the rope", []),
        ("a man stands before a crowd", []),
    ],
)
def test_splitting(sentence, phrases):
    assert phrases_in_order(sentence) == phrases


def test_a_span_scores_only_with_its_phrases_in_order():
    nothing, first, second = np.zeros((3, 8, 8), np.float32)
    first[1, 2] = second[4, 6] = 1
    assert np.argwhere(with_order(nothing, [first, second])).tolist() == [[1, 6]]
    assert not with_order(nothing, [second, first]).any()


def test_a_span_is_as_sure_as_its_least_sure_phrase_in_that_order():
    first, second = np.float32([[[3, -2, -5, -4]], [[-1, -6, -6, 2]]])
    assert shown_in_order([first, second], -6).tolist() == [2]
    assert shown_in_order([second, first], -6).tolist() == [-2]
