import numpy as np
import pytest

from ranet_core.head.phrases import phrases_in_order, with_order
from ranet_core.head.presence import SHOT_COUNTS, threshold_for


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


def test_the_bar_for_found_follows_the_amount_of_footage():
    thresholds = np.arange(len(SHOT_COUNTS), dtype=np.float32)
    assert [threshold_for(shots, thresholds) for shots in (1, 4, 10**6)] == pytest.approx(
        [0, 0.5, 5]
    )
