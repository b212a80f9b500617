from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import loadmat
from sklearn.feature_selection import RFE
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from skfacesel import LeastSquaresClassifier, LeastSquaresSelector, least_squares_cost

METHODS = ["eliminate", "forward", "weights", "exhaustive"]
SHAPES = [(120, 8), (30, 29), (30, 30), (30, 45)]


def noise(n_rows, n_features, n_classes=3, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, n_features)) + rng.normal(size=(n_rows, 1))
    return X, np.arange(n_rows) % n_classes


def planted(n_rows, n_features):
    """Columns 1, 3 and 5 each mark one of four classes."""
    X, y = noise(n_rows, n_features, n_classes=4)
    X[:, [1, 3, 5]] += 12 * np.eye(4)[y, :3]
    return X, y


def equal_norm(X, centre=True):
    X = X - centre * X.mean(axis=0)
    return X / np.linalg.norm(X, axis=0)


def penalised_error(X, y, subset, alpha, centre):
    columns = equal_norm(X, centre)[:, list(subset)]
    targets = 2 * np.eye(y.max() + 1)[y] - 1
    stacked = np.vstack([columns, np.sqrt(alpha) * np.eye(len(subset))])
    wanted = np.vstack([targets, np.zeros((len(subset), targets.shape[1]))])
    return ((stacked @ np.linalg.lstsq(stacked, wanted)[0] - wanted) ** 2).sum()


def select(X, y, k, **settings):
    return LeastSquaresSelector(k, **settings).fit(X, y).get_support(indices=True).tolist()


@parametrize_with_checks([LeastSquaresSelector(2, method=method) for method in METHODS])
@pytest.mark.filterwarnings("ignore:k=2, but only 1")
def test_scikit_learn_checks(estimator, check):
    check(estimator)


small_problems = given(
    problem=st.builds(
        noise, st.integers(6, 15), st.integers(5, 9), st.integers(2, 4), st.integers(0, 99)
    ),
    k=st.integers(1, 4),
    alpha=st.sampled_from([0, 0.01, 2]),
    centre=st.booleans(),
)


@small_problems
def test_exhaustive_equals_brute_force(problem, k, alpha, centre):
    X, y = problem
    subsets = combinations(range(X.shape[1]), k)
    best = min(subsets, key=lambda subset: penalised_error(X, y, subset, alpha, centre))
    assert select(X, y, k, method="exhaustive", alpha=alpha, fit_intercept=centre) == list(best)


@small_problems
def test_forward_equals_refitting_every_candidate(problem, k, alpha, centre):
    X, y = problem
    chosen = set()
    for _ in range(k):
        candidates = [chosen | {column} for column in set(range(X.shape[1])) - chosen]
        chosen = min(candidates, key=lambda subset: penalised_error(X, y, subset, alpha, centre))
    assert select(X, y, k, method="forward", alpha=alpha, fit_intercept=centre) == sorted(chosen)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize(("method", "step"), [("eliminate", 1), ("weights", 1000)])
def test_weights_and_elimination_equal_rfe(shape, n_classes, method, step):
    X, y = noise(*shape, n_classes)
    peer = RFE(RidgeClassifier(0.1), n_features_to_select=4, step=step).fit(equal_norm(X), y)
    assert select(X, y, 4, method=method, alpha=0.1, step=0) == peer.get_support(True).tolist()


@pytest.mark.parametrize("k", [5, 60])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_elimination_in_steps_equals_plain_refits(k, dtype):
    X, y = noise(20, 1100)
    kept = np.arange(1100)
    while len(kept) > k:
        coef = RidgeClassifier(2).fit(equal_norm(X[:, kept]), y).coef_
        kept = kept[np.argsort((coef**2).sum(axis=0))[max(1, int(0.3 * (len(kept) - k))) :]]
    assert select(X.astype(dtype), y, k, alpha=2, step=0.3) == sorted(kept)


@pytest.mark.parametrize("shape", SHAPES)
def test_ranking_equals_that_of_rfe(shape):
    X, y = noise(*shape)
    peer = RFE(RidgeClassifier(0.1), n_features_to_select=4).fit(equal_norm(X), y)
    assert_array_equal(LeastSquaresSelector(4, alpha=0.1, step=0).fit(X, y).ranking_, peer.ranking_)


def test_weights_ranks_by_the_weights_of_one_fit():
    X, y = noise(30, 45)
    strengths = (RidgeClassifier(0.1).fit(equal_norm(X), y).coef_ ** 2).sum(axis=0)
    ranking = LeastSquaresSelector(3, method="weights", alpha=0.1).fit(X, y).ranking_
    assert ranking[np.argsort(-strengths)].tolist() == [1, 1, 1, *range(2, 44)]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("k", [3, 6])
def test_ranking_puts_the_kept_first_and_constant_columns_last(method, k):
    X, y = planted(40, 8)
    X[:, [0, 4]] = 7
    selector = LeastSquaresSelector(k, method=method).fit(X, y)
    assert_array_equal(selector.ranking_ == 1, selector.support_)
    assert_array_equal(selector.ranking_[[0, 4]], selector.ranking_.max())


@pytest.mark.parametrize("shape", SHAPES)
def test_cost_is_the_rank_in_plain_refits_at_any_units(shape):
    X, y = noise(*shape)
    ridge = RidgeClassifier(np.sqrt(shape[1] / shape[0]) / 4)
    order, n_left = np.arange(shape[1]), shape[1]
    while n_left > 1:
        coef = ridge.fit(equal_norm(X[:, order[:n_left]]), y).coef_
        order[:n_left] = order[np.argsort(-(coef**2).sum(axis=0))]
        n_left -= max(1, int(0.4 * (n_left - 1)))
    cost = least_squares_cost(X * np.logspace(-6, 6, shape[1]), y)
    assert_array_equal(cost[order], np.arange(1, shape[1] + 1))


def test_cost_is_least_for_planted_columns_and_most_for_a_constant_one():
    X, y = planted(40, 70)
    X[:, 0] = 7
    order = least_squares_cost(X, y).argsort()
    assert (sorted(order[:3]), order[-1]) == ([1, 3, 5], 0)


def test_exhaustive_compares_across_batches():
    X, y = planted(40, 70)
    assert select(X[:, ::-1], y, 3, method="exhaustive") == [64, 66, 68]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_collinear_constant_and_badly_scaled_columns(method, shape, dtype):
    X, y = planted(*shape)
    X[:, 0], X[:, 2], X[:, 4] = 0.1, X[:, 6], 0.3 * X[:, 6] - 1.7 * X[:, 7]
    X = np.asfortranarray(X * np.logspace(-30, 30, shape[1]), dtype)
    X.flags.writeable = False
    assert select(X, y, 3, method=method) == [1, 3, 5]


@pytest.mark.parametrize("method", ["eliminate", "forward", "exhaustive"])
def test_a_repeated_column_is_kept_once(method):
    X, y = planted(120, 8)
    chosen = select(np.c_[X, X], y, 3, method=method)
    assert sorted(column % 8 for column in chosen) == [1, 3, 5]


@pytest.mark.parametrize("method", ["eliminate", "forward", "weights"])
def test_more_features_than_rows_are_kept_without_a_penalty(method):
    X, y = planted(16, 300)
    X[1] = X[0]  # with another label
    assert len(select(X, y, 100, method=method, alpha=0)) == 100


def test_too_few_usable_features_are_reported():
    X, y = noise(9, 3)
    X[:, 1] = 7
    with pytest.warns(UserWarning, match="only 2 features"):
        assert select(X, y, 3) == [0, 2]
    with pytest.warns(UserWarning, match="every column of X is constant"):
        assert select(X[:, [1]], y, 1) == []
    assert select(X, y, 3, fit_intercept=False) == [0, 1, 2]


@pytest.mark.parametrize(("n_features", "k"), [(40, 20), (25_600, 2), (25_600, 25_599)])
def test_a_large_exhaustive_search_is_refused(n_features, k):
    with pytest.raises(ValueError, match=f"{k} of {n_features:,} features"):
        select(*noise(4, n_features), k, method="exhaustive")


@pytest.mark.parametrize(
    "settings",
    [{"k": 0}, {"k": 1.5}, {"method": "best"}, {"alpha": -1}, {"step": 1}, {"fit_intercept": 1}],
)
def test_wrong_parameters(settings):
    with pytest.raises(ValueError, match=f"{next(iter(settings))} must be"):
        select(*noise(9, 3), **{"k": 1, **settings})


def test_a_search_over_k_with_named_columns():
    X, y = planted(60, 8)
    frame = pd.DataFrame(X, columns=list("abcdefgh"))
    pipeline = make_pipeline(LeastSquaresSelector(1), LeastSquaresClassifier())
    search = GridSearchCV(pipeline, {"leastsquaresselector__k": [1, 2, 3]}, cv=3)
    search.fit(frame, np.array(list("wxyz"))[y])
    assert_array_equal(search.best_estimator_[0].get_feature_names_out(), ["b", "d", "f"])


# Reference figures for the data of UW-Madison's ECE/CS 532, with features counted from 1.
ALL_WEIGHTS = [0.9437, 0.2137, 0.2664, -0.3922, -0.0054, -0.0176, -0.1663, -0.0823, -0.1664]


@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize(
    ("method", "features", "weights", "training_errors", "held_out_errors"),
    [
        ("weights", list(range(1, 10)), ALL_WEIGHTS, 3, 6),
        ("weights", [1, 3, 4], [0.7055, 0.8738, -0.7881], 8, 10),
        ("exhaustive", [1, 7, 9], [1.0133, -0.2454, -0.1946], 3, 5),
    ],
)
def test_the_face_emotion_exercise(
    shared, fit_intercept, method, features, weights, training_errors, held_out_errors
):
    data = loadmat(shared / "data/face_emotion/face_emotion_data.mat")
    X, y = data["X"], data["y"].ravel()
    chosen = select(X, y, len(features), method=method, fit_intercept=fit_intercept)
    assert [column + 1 for column in chosen] == features
    X = X[:, chosen]
    model = LeastSquaresClassifier(alpha=0, fit_intercept=False).fit(X, y)
    assert_allclose(model.coef_[0], weights, atol=5e-5)
    assert (model.predict(X) != y).sum() == training_errors
    assert 128 * (1 - cross_val_score(model, X, y, cv=KFold(8)).mean()) == held_out_errors
