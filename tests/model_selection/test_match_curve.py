import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import top_k_accuracy_score

from skfacesel.model_selection import cumulative_match_curve


def test_agrees_with_top_k_accuracy():
    random = np.random.default_rng(0)
    y, scores = random.integers(0, 6, 50), random.random((50, 6))
    ranks, rates = cumulative_match_curve(y, scores)
    assert ranks.tolist() == [1, 2, 3, 4, 5, 6]
    assert_allclose(rates, [*(top_k_accuracy_score(y, scores, k=k) for k in range(1, 6)), 1])


def test_a_person_with_several_gallery_pictures_counts_once():
    scores = [[9, 7, 8, 1], [1, 5, 6, 2]]
    _, rates = cumulative_match_curve(["a", "z"], scores, labels=["z", "a", "z", "m"])
    assert rates.tolist() == [0.5, 1, 1]


def test_constant_scores_give_chance():
    assert_allclose(cumulative_match_curve(range(4), np.ones((4, 4)))[1], [0.25, 0.5, 0.75, 1])


def test_binary_decision_function():
    assert cumulative_match_curve(list("abba"), [-1, 2, -3, -4])[1].tolist() == [0.75, 1]


@pytest.mark.parametrize(
    ("y", "scores", "labels", "message"),
    [
        ([0, 1], np.ones((2, 3)), None, "3 columns, but there are 2 labels"),
        (["a", "c"], np.ones((2, 2)), ["a", "b"], "not in labels: 'c'"),
        ([0, 1], np.ones((2, 2)), ["0", "1"], "not in labels: 0"),
        ([0, 1], [[0, np.nan], [0, 1]], None, "NaN"),
        ([0, 1], np.ones((3, 2)), None, "inconsistent"),
        ([], np.ones((0, 2)), None, "0 sample"),
    ],
)
def test_bad_input(y, scores, labels, message):
    with pytest.raises(ValueError, match=message):
        cumulative_match_curve(y, scores, labels=labels)


def test_the_columns_may_come_in_any_order():
    scores = np.float32([[3, 2, 1], [3, 2, 1]])
    assert cumulative_match_curve(["z", "m"], scores, labels=list("zam"))[1].tolist() == [
        0.5,
        0.5,
        1,
    ]
