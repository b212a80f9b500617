import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.utils.estimator_checks import parametrize_with_checks

from skfacesel import LeastSquaresClassifier

SHAPES = [(60, 5), (20, 19), (20, 20), (20, 80)]
KERNELS = ["linear", "exponential"]


def blobs(n_rows, n_features, n_classes=3, seed=0, spread=1.0):
    rng = np.random.default_rng(seed)
    y = np.arange(n_rows) % n_classes
    centres = rng.normal(size=(n_classes, n_features))
    return centres[y] + spread * rng.normal(size=(n_rows, n_features)), y


def first_rows(y, counts):
    return np.concatenate([np.flatnonzero(y == c)[:count] for c, count in enumerate(counts)])


def kernel_matrix(model, A, B):
    return A @ B.T if model.kernel == "linear" else np.exp(model.gamma * cosine_similarity(A, B))


def plain_scores(model, alpha, X, targets, weights, new):
    """Kernel ridge regression with a free intercept, from its bordered system."""
    n = len(X)
    system = np.zeros((n + 1, n + 1))
    system[:n, :n] = kernel_matrix(model, X, X) + np.diag(alpha / weights)
    if model.fit_intercept:
        system[n, :n] = system[:n, n] = 1
    else:
        system[n, n] = 1
    solution = np.linalg.solve(system, np.vstack([targets, np.zeros(targets.shape[1])]))
    return kernel_matrix(model, new, X) @ solution[:n] + solution[n]


def refitted_residuals(model, alpha, X, targets, weights):
    rests = ~np.eye(len(X), dtype=bool)
    return targets - np.vstack(
        [
            plain_scores(model, alpha, X[rest], targets[rest], weights[rest], X[~rest])
            for rest in rests
        ]
    )


def expected_failures(model):
    if model.alpha != "auto":
        return {}
    return {
        "check_sample_weight_equivalence_on_dense_data": "Leave-one-out holds out a weighted row "
        "whole, but only one copy of a repeated row, so the two choose different penalties."
    }


@parametrize_with_checks(
    [LeastSquaresClassifier(alpha, kernel=kernel) for alpha in ("auto", 0.1) for kernel in KERNELS],
    expected_failed_checks=expected_failures,
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@given(
    n_rows=st.integers(4, 30),
    n_features=st.integers(1, 40),
    n_classes=st.integers(2, 4),
    alpha=st.floats(1e-3, 1e3),
    fit_intercept=st.booleans(),
    class_weight=st.sampled_from([None, "balanced", {0: 3.0}]),
)
def test_equals_ridge_classifier(n_rows, n_features, n_classes, alpha, fit_intercept, class_weight):
    X, y = blobs(n_rows, n_features, n_classes)
    settings = {"alpha": alpha, "fit_intercept": fit_intercept, "class_weight": class_weight}
    ours, theirs = LeastSquaresClassifier(**settings), RidgeClassifier(**settings)
    assert_allclose(ours.fit(X, y).coef_, np.atleast_2d(theirs.fit(X, y).coef_), atol=1e-8)
    assert_allclose(ours.decision_function(X + 1), theirs.decision_function(X + 1), atol=1e-8)


@pytest.mark.parametrize("shape", [(36, 5), (20, 19), (20, 20), (20, 80)])
@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_auto_minimises_the_error_of_real_refits(shape, kernel, fit_intercept):
    X, y = blobs(*shape, spread=2)
    weights = np.random.default_rng(1).uniform(0.2, 3, len(y))
    targets = 2 * np.eye(3)[y] - 1
    model = LeastSquaresClassifier(kernel=kernel, gamma=2, fit_intercept=fit_intercept)
    model.fit(X, y, weights)
    chosen, *others = (
        refitted_residuals(model, model.alpha_ * factor, X, targets, weights)
        for factor in (1, 1 / 100, 1 / 4, 4, 100)
    )
    assert (weights @ chosen**2).sum() <= 1.002 * min((weights @ each**2).sum() for each in others)
    expected = plain_scores(model, model.alpha_, X, targets, weights, X + 1)
    in_sample = targets - plain_scores(model, model.alpha_, X, targets, weights, X)
    tipping = in_sample * (weights / (weights.sum() - weights))[:, None]
    expected += fit_intercept * np.average(chosen - tipping, axis=0, weights=weights)
    assert_allclose(model.decision_function(X + 1), expected, atol=1e-8)


@pytest.mark.parametrize("shape", SHAPES)
def test_unweighted_auto_is_plain_ridge_at_its_penalty(shape):
    X, y = blobs(*shape, spread=2)
    model = LeastSquaresClassifier().fit(X, y)
    expected = RidgeClassifier(model.alpha_).fit(X, y).decision_function(X)
    assert_allclose(model.decision_function(X), expected, atol=1e-8)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("counts", [[40, 3], [40, 40, 3, 3, 2, 2]])
def test_balanced_weights_rescue_rare_classes_in_a_wide_table(kernel, counts):
    X, y = blobs(80 * len(counts), 1000, len(counts), spread=3.5)
    train, test = first_rows(y, counts), slice(len(y) // 2, None)
    plain, balanced = (
        LeastSquaresClassifier(kernel=kernel, class_weight=weight).fit(X[train], y[train])
        for weight in (None, "balanced")
    )
    assert balanced.score(X[test], y[test]) > 0.9 > 0.7 > plain.score(X[test], y[test])


@pytest.mark.parametrize("gap", [1e-3, 1e-6, 1e-9])
def test_nearly_collinear_columns_keep_their_difference(gap):
    X, y = blobs(60, 5)
    close = np.c_[X[:, :4], X[:, 3] + gap * X[:, 4]]
    expected = LeastSquaresClassifier(0).fit(X, y).decision_function(X)
    scores = LeastSquaresClassifier(0).fit(close, y).decision_function(close)
    assert_allclose(scores, expected, atol=1e-5)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("factor", [1, 100])
def test_no_penalty_gives_least_norm(shape, dtype, factor):
    X, y = blobs(*shape, n_classes=2)
    X[:, 1], X[:, 2], X[:, 3] = 0.3 * X[:, 0] - 1.7 * X[:, 4], factor * X[:, 0], 0
    X[1] = X[0]  # with the other label
    model = LeastSquaresClassifier(0, fit_intercept=False).fit(X.astype(dtype), y)
    expected = np.linalg.pinv(X, rcond=1e-10) @ (2 * y - 1)
    assert_allclose(model.coef_[0], expected, atol=1000 * np.finfo(dtype).eps)


def test_kernel_without_penalty_averages_equal_rows_and_interpolates_the_rest():
    X, y = blobs(20, 6, n_classes=2)
    X[1] = X[0]
    scores = LeastSquaresClassifier(0, kernel="exponential").fit(X, y).decision_function(X)
    assert_allclose(scores, [0, 0, *(2 * y[2:] - 1)], atol=1e-7)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize(
    ("dtype", "scale"),
    [("f8", 1e-200), ("f8", 1e-6), ("f8", 1e200), ("f4", 1), ("f4", 1e-30), ("f4", 1e30)],
)
def test_auto_is_the_same_at_any_scale_and_precision(shape, kernel, dtype, scale):
    X, y = blobs(*shape, spread=2)
    expected = LeastSquaresClassifier(kernel=kernel).fit(X, y).decision_function(X)
    scaled = (X * scale).astype(dtype)
    scores = LeastSquaresClassifier(kernel=kernel).fit(scaled, y).decision_function(scaled)
    assert_allclose(scores, expected, atol=1e-4)


@pytest.mark.parametrize("n_features", [7, 60])
def test_no_penalty_ignores_the_units_of_columns(n_features):
    X, y = blobs(200, n_features)
    units = np.random.default_rng(0).permutation(np.logspace(-12, 12, n_features))
    plain, scaled = (LeastSquaresClassifier(0).fit(table, y) for table in (X, X * units))
    assert_allclose(scaled.coef_ * units, plain.coef_, atol=1e-9)
    assert_allclose(scaled.feature_importances_, plain.feature_importances_, atol=1e-9)


@pytest.mark.parametrize("n_features", [10, 300])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("loudness", [1e2, 1e5, 1e12])
def test_auto_finds_the_signal_under_loud_useless_columns(n_features, dtype, loudness):
    X, y = blobs(260, n_features, spread=0.5)
    X[:, :2] = loudness * np.random.default_rng(1).normal(size=(260, 2))
    X = X.astype(dtype)
    assert LeastSquaresClassifier().fit(X[:60], y[:60]).score(X[60:], y[60:]) > 0.95


@pytest.mark.parametrize("shape", SHAPES)
def test_constant_columns_and_offsets_change_nothing(shape):
    X, y = blobs(*shape)
    plain = LeastSquaresClassifier(1.0).fit(X, y)
    padded = LeastSquaresClassifier(1.0).fit(np.c_[X + 1e7, np.full(len(X), 0.1)], y)
    assert_allclose(padded.coef_[:, :-1], plain.coef_, atol=1e-7)
    assert padded.feature_importances_[-1] == 0


@pytest.mark.parametrize("n_features", [2, 30])
@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("alpha", ["auto", 0, 1])
@pytest.mark.parametrize("value", [0, 0.1])
def test_equal_rows_give_the_largest_class(n_features, kernel, alpha, value):
    X, y = np.full((7, n_features), value), np.array([0, 1, 1, 1, 1, 2, 2])
    scores = LeastSquaresClassifier(alpha, kernel=kernel).fit(X, y).decision_function(X[:1])
    assert_allclose(scores[0], 2 * np.bincount(y) / 7 - 1, atol=1e-6)


def test_auto_does_not_collapse_with_as_many_features_as_rows():
    X, y = blobs(560, 59, spread=2.5)
    auto, plain = (LeastSquaresClassifier(alpha).fit(X[:60], y[:60]) for alpha in ("auto", 0))
    assert auto.score(X[60:], y[60:]) > 0.9 > 0.6 > plain.score(X[60:], y[60:])


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("class_weight", [None, "balanced"])
@pytest.mark.parametrize(
    "counts", [[1, 1], [30, 1], [30, 30, 1], [1] * 20, [2] + [1] * 19, [30] + [1] * 19]
)
def test_one_row_a_class_is_recognised(kernel, class_weight, counts):
    n_classes = len(counts)
    X, y = blobs(40 * n_classes, 300, n_classes, spread=0.5)
    train = first_rows(y, counts)
    model = LeastSquaresClassifier(kernel=kernel, class_weight=class_weight).fit(X[train], y[train])
    assert model.score(X[-10 * n_classes :], y[-10 * n_classes :]) > 0.95


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("kernel", KERNELS)
def test_zero_weight_drops_a_row_and_the_unit_of_weight_is_free(shape, kernel):
    X, y = blobs(*shape, spread=2)
    model = LeastSquaresClassifier(kernel=kernel, class_weight="balanced")
    expected = model.fit(X[2:], y[2:]).decision_function(X)
    weights = np.r_[0, 0, np.full(len(y) - 2, 1e-200)]
    assert_allclose(model.fit(X, y, weights).decision_function(X), expected, atol=1e-8)


def test_a_tiny_gamma_tends_to_the_linear_kernel_on_unit_rows():
    X, y = blobs(30, 4)
    units = X / np.linalg.norm(X, axis=1, keepdims=True)
    model = LeastSquaresClassifier(kernel="exponential", gamma=1e-9).fit(X.astype(np.float32), y)
    expected = RidgeClassifier(model.alpha_ / 1e-9).fit(units, y).decision_function(units)
    assert_allclose(model.decision_function(X), expected, atol=0.02)


def test_wide_tables_are_read_in_blocks_in_any_layout():
    X, y = blobs(12, 2500)
    expected = RidgeClassifier(50.0).fit(X, y).coef_
    for table in (X.copy(), np.asfortranarray(X), np.repeat(X, 2, axis=1)[:, ::2]):
        table.flags.writeable = False
        assert_allclose(LeastSquaresClassifier(50.0).fit(table, y).coef_, expected, atol=1e-12)


@pytest.mark.parametrize("labels", [["no", "yes"], [False, True]])
def test_frames_and_labels(labels):
    X, y = blobs(30, 3, n_classes=2)
    names = np.array(labels)[y]
    expected = np.array(labels)[LeastSquaresClassifier().fit(X, y).predict(X)]
    frame = pd.DataFrame(X, columns=list("abc"), index=np.arange(30)[::-1]).convert_dtypes()
    for table, target in [
        (frame, pd.Series(names, dtype="category")),
        (pl.DataFrame(X, schema=list("abc")), pl.Series(names)),
    ]:
        assert_array_equal(LeastSquaresClassifier().fit(table, target).predict(table), expected)


def test_a_refit_with_another_kernel_keeps_nothing_of_the_first():
    X, y = blobs(30, 4)
    model = LeastSquaresClassifier().fit(X, y).set_params(kernel="exponential").fit(X, y)
    assert not hasattr(model, "coef_")
    assert b"_ridge" not in pickle.dumps(model)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"alpha": -1}, "alpha must be"),
        ({"alpha": "best"}, "alpha must be"),
        ({"fit_intercept": "yes"}, "fit_intercept must be"),
        ({"kernel": "rbf"}, "kernel must be"),
        ({"gamma": 0}, "gamma must be"),
        ({"class_weight": "equal"}, "class_weight"),
        ({"class_weight": {0: -1}}, r"class_weight\[0\] must be"),
        ({"class_weight": {"0": 2}}, r"names \['0'\]"),
        ({"class_weight": {0: 0, 1: 0, 2: 0}}, "weight of zero"),
    ],
)
def test_wrong_parameters(settings, message):
    with pytest.raises(ValueError, match=message):
        LeastSquaresClassifier(**settings).fit(*blobs(9, 2))


def test_too_many_rows_for_the_kernel():
    with pytest.raises(ValueError, match="30,001 rows"):
        LeastSquaresClassifier(kernel="exponential").fit(*blobs(30_001, 2))


def test_float32_rows_that_are_nearly_parallel_are_still_told_apart():
    X, y = blobs(160, 8, spread=0.5)
    X = (X + 3000).astype(np.float32)
    single, double = (
        LeastSquaresClassifier(kernel="exponential").fit(table[:60], y[:60]).predict(table[60:])
        for table in (X, X.astype(np.float64))
    )
    assert_array_equal(single, double)
    assert np.mean(single == y[60:]) > 0.9


@pytest.mark.parametrize("kernel", ["linear", "exponential"])
@pytest.mark.parametrize("sizes", [(30, 3), (30, 8, 3)])
def test_rare_class_boost_levels_the_mean_scores(sizes, kernel):
    y = np.repeat(np.arange(len(sizes)), sizes)
    X = np.random.default_rng(0).normal(size=(len(y), 60))
    none, half, full = (
        LeastSquaresClassifier(1.0, rare_class_boost=boost, kernel=kernel)
        .fit(X, y)
        .decision_function(X)
        for boost in (0, 0.5, 1)
    )
    level = 0 if len(sizes) == 2 else none.mean()
    assert abs(none.mean(axis=0) - level).max() > 0.5
    np.testing.assert_allclose(full.mean(axis=0), level, atol=1e-9)
    np.testing.assert_allclose(half, (none + full) / 2, atol=1e-9)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_rare_class_boost_changes_nothing_for_equal_classes(n_classes):
    X, y = np.random.default_rng(0).normal(size=(24, 60)), np.arange(24) % n_classes
    plain, boosted = (LeastSquaresClassifier(rare_class_boost=b).fit(X, y) for b in (0, 1))
    np.testing.assert_allclose(boosted.intercept_, plain.intercept_, atol=1e-9)


def test_rare_class_boost_needs_an_intercept():
    with pytest.raises(ValueError, match="needs fit_intercept=True"):
        LeastSquaresClassifier(fit_intercept=False, rare_class_boost=0.4).fit(*blobs(20, 3))
