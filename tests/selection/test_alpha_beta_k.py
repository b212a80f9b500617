import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_iris, load_wine
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Binarizer, KBinsDiscretizer
from sklearn.utils.estimator_checks import parametrize_with_checks

from skfacesel import AlphaBetaKSelector, InfeasibleError, MDLDiscretizer
from skfacesel.selection import _size_limits
from skfacesel.selection.cover import _pairs, _stages
from tests.selection.cover.reference import Definition


def wide_codes(n_rows=40, n_columns=300):
    rng = np.random.default_rng(0)
    X = rng.integers(0, rng.integers(2, 6, n_columns), (n_rows, n_columns)) * 1.0
    X[rng.random(X.shape) < 0.05] = np.nan
    return X, np.arange(n_rows) % 3


@pytest.mark.filterwarnings("ignore:.*selected no feature", "ignore:No features were selected")
@parametrize_with_checks([AlphaBetaKSelector(), AlphaBetaKSelector(k=2, discretizer=None)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "params",
    [
        {},
        {"alpha": 4, "beta": 1},
        {"k": 140},
        {"alpha": 3, "cost": np.linspace(1, 9, 300)},
        {"k": 30, "cost": lambda X, y: np.nanstd(X, axis=0)},
    ],
)
def test_a_recount_confirms_a_wide_fit(params):
    X, y = wide_codes()
    selector = AlphaBetaKSelector(**params, discretizer=None, effort=0.03).fit(X, y)
    alpha, _, beta, coverage = np.ravel(Definition(X, y).judge(selector.support_[None] * 1.0))
    assert (selector.alpha_, selector.beta_, selector.coverage_) == (alpha, beta, coverage)
    assert alpha >= params.get("alpha", 1)
    assert 0 < selector.lower_bound_ <= selector.cost_


def test_threads_and_block_sizes_change_nothing(monkeypatch):
    selector = AlphaBetaKSelector(discretizer=None, effort=0)
    support = selector.fit(*wide_codes()).support_
    monkeypatch.setattr(_pairs, "_WORDS_WORTH_THREADS", 0)
    monkeypatch.setattr(_pairs, "_BLOCK_WORDS", 500)
    assert np.array_equal(selector.set_params(n_jobs=2).fit(*wide_codes()).support_, support)


def test_pair_counts_equal_the_definition():
    X, y = wide_codes(15, 70)
    X[3], y[3] = X[0], y[0]
    selector = AlphaBetaKSelector(2, discretizer=None, effort=0).fit(X, y)
    result, truth = selector.pair_counts(X, y), Definition(X, y)
    order = np.lexsort(result.rows.T[::-1])
    assert np.array_equal(result.rows[order], truth.pairs)
    assert np.array_equal(result.same_class[order], truth.same)
    for kind, matrix in ((~truth.same, truth.A), (truth.same, truth.B)):
        assert np.array_equal(result.count[order][kind], matrix[:, selector.support_].sum(axis=1))
        assert np.array_equal(result.capacity[order][kind], matrix.sum(axis=1))


def test_odd_pairs_are_named_and_do_not_stop_the_fit():
    X = [[0, 0, 0], [1, 1, 1], [0, 0, 1], [1, 1, 1], [0, 0, 0]]
    selector = AlphaBetaKSelector(2, discretizer=None).fit(X, list("abbaa"))
    assert (selector.max_alpha_, selector.limiting_pair_) == (1, (0, 2))
    assert selector.capped_pairs_.tolist() == [[1, 3], [0, 2]]
    assert selector.n_capped_pairs_ == 3


def test_infeasible_error_names_a_size_that_works_and_pickles():
    X, y = load_wine(return_X_y=True)
    with pytest.raises(InfeasibleError, match=r"proved impossible.*k=5 does work") as caught:
        AlphaBetaKSelector(1, k=2).fit(X, y)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.proved, error.feasible_k, error.args) == (True, 5, caught.value.args)
    assert AlphaBetaKSelector(1, k=5).fit(X, y).alpha_ == 1


@pytest.mark.parametrize("container", ["list", "pandas", "polars"])
def test_text_with_gaps_selects_as_its_codes_do(container):
    X, y = wide_codes(12, 8)
    gap = np.nan if container == "list" else None
    text = [[gap if np.isnan(value) else f"v{value}" for value in row] for row in X]
    if container == "pandas":
        text = pd.DataFrame(text, index=range(50, 62)).astype({0: "category", 1: "string"})
        text[2] = pd.array(X[:, 2], dtype="Int64")
    elif container == "polars":
        text = pl.DataFrame(text, orient="row")
    selector = AlphaBetaKSelector(2, discretizer=None)
    expected = selector.fit(X, y).support_, selector.coverage_
    assert selector.fit_transform(text, y).shape == (12, expected[0].sum())
    assert np.array_equal(selector.support_, expected[0])
    assert selector.coverage_ == expected[1]


@pytest.mark.parametrize("as_frame", [False, True])
def test_a_column_transformer_may_reorder_the_columns(as_frame):
    X, y = load_wine(return_X_y=True, as_frame=as_frame)
    mixed = make_column_transformer((MDLDiscretizer(), [12, 3]), remainder=MDLDiscretizer())
    selector = AlphaBetaKSelector(1, discretizer=mixed).fit(X, y)
    assert np.array_equal(selector.support_, AlphaBetaKSelector(1).fit(X, y).support_)


@pytest.mark.parametrize("params", [{"alpha": 3}, {"k": 3}, {"alpha": 3, "effort": 0}])
def test_ties_go_to_the_columns_that_separate_the_classes_best(params):
    y = np.arange(12) % 2
    noise = np.random.default_rng(0).normal(size=(12, 1))
    X = y[:, None] + noise * np.linspace(0.1, 0.01, 500)
    selector = AlphaBetaKSelector(**params).fit(X, y)
    assert selector.get_support(indices=True).tolist() == [497, 498, 499]
    assert selector.status_ == "optimal"


@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_decimal_costs_tie_exactly_at_any_scale(scale):
    # 0.1 + 0.2 > 0.3 in floats. As a tie, the two columns win on coverage.
    X, y = [[0, 0, 0], [1, 0, 1], [0, 1, 1], [0, 0, 0]], [0, 1, 1, 0]
    selector = AlphaBetaKSelector(1, 0, discretizer=None, cost=np.array([0.1, 0.2, 0.3]) * scale)
    assert selector.fit(X, y).support_.tolist() == [True, True, False]


@pytest.mark.parametrize("effort", [0, 1])
@pytest.mark.parametrize("prohibitive", [1e12, 1e30, 1e300])
def test_a_prohibitive_cost_does_not_blur_the_others(prohibitive, effort):
    cost = [2e-9, 1e-9, prohibitive, prohibitive / 1e10]
    selector = AlphaBetaKSelector(1, discretizer=None, cost=cost, effort=effort)
    selector.fit([[0, 0, 0, 0], [1, 1, 1, 1]], [0, 1])
    assert selector.cost_ == selector.lower_bound_ == 1e-9


def test_costs_may_be_p_values_that_nearly_underflow():
    selector = AlphaBetaKSelector(1, discretizer=None, cost=[5e-324, 0.3])
    selector.fit([[0, 0], [1, 1]], [0, 1])
    assert selector.lower_bound_ <= selector.cost_ == 5e-324


def test_costs_too_far_apart_to_resolve_are_not_called_optimal():
    selector = AlphaBetaKSelector(1, k=1, discretizer=None, cost=[2e-9, 1e-9, 1e12])
    selector.fit([[0, 0, 0], [1, 1, 1]], [0, 1])
    assert selector.status_ == "feasible"
    assert selector.lower_bound_ <= 1e-9


def test_the_deadline_ends_a_search_of_any_effort():
    selector = AlphaBetaKSelector(5, discretizer=None, effort=1e9, time_limit=0.1)
    assert selector.fit(*wide_codes()).alpha_ >= 5


@pytest.mark.parametrize("params", [{"alpha": 5}, {"k": 20}])
def test_a_missed_deadline_still_gives_the_greedy_set_and_its_bound(monkeypatch, params):
    quick = AlphaBetaKSelector(**params, discretizer=None, effort=0).fit(*wide_codes())
    monkeypatch.setattr(_stages, "_GRACE_SECONDS", 1e6)
    late = AlphaBetaKSelector(**params, discretizer=None, time_limit=1e-9).fit(*wide_codes())
    assert np.array_equal(late.support_, quick.support_)
    assert (late.lower_bound_, late.status_) == (quick.lower_bound_, "feasible")


def test_only_distinct_rows_count_towards_the_limit(monkeypatch):
    X, y = load_iris(return_X_y=True)
    monkeypatch.setattr(_size_limits, "MAX_ROWS", 100)
    assert AlphaBetaKSelector().fit(np.tile(X, (20, 1)), np.tile(y, 20)).status_ == "optimal"
    with pytest.raises(ValueError, match=r"100 distinct rows.*OneVsAllBalancer"):
        AlphaBetaKSelector(discretizer=None).fit(X, y)


def test_a_tall_table_is_refused_after_discretising_a_few_columns(monkeypatch):
    widths, fit = [], MDLDiscretizer.fit
    monkeypatch.setattr(
        MDLDiscretizer, "fit", lambda self, X, y: widths.append(X.shape[1]) or fit(self, X, y)
    )
    monkeypatch.setattr(_size_limits, "MAX_ROWS", 100)
    y = np.arange(200) % 2
    X = y[:, None] + np.random.default_rng(0).normal(size=(200, 320))
    with pytest.raises(ValueError, match="100 distinct rows at most; got at least"):
        AlphaBetaKSelector().fit(X, y)
    assert widths == [32]
    X, y = np.tile(X[:50], (4, 1)), np.tile(y[:50], 4)
    assert AlphaBetaKSelector(1, effort=0).fit(X, y).alpha_ >= 1


def test_the_limit_on_rows_falls_with_the_width(monkeypatch):
    monkeypatch.setattr(_size_limits, "MAX_COMPARISONS", 300 * 30**2 / 2)
    with pytest.raises(ValueError, match="30 distinct rows at most with 300 features"):
        AlphaBetaKSelector(discretizer=None).fit(*wide_codes())


@pytest.mark.parametrize("params", [{}, {"k": 2}, {"cost": [1, 2]}, {"discretizer": Binarizer()}])
def test_constant_columns_give_an_empty_set_and_a_warning(params):
    with pytest.warns(UserWarning, match="no feature tells"):
        assert AlphaBetaKSelector(**params).fit(np.ones((6, 2)), [0, 1] * 3).k_ == 0


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("alpha", 1.5),
        ("beta", -1),
        ("k", 0),
        ("effort", np.inf),
        ("time_limit", 0),
        ("discretizer", "bins"),
        ("discretizer", KBinsDiscretizer(strategy="uniform")),
        ("cost", [1, 2]),
        ("cost", [1, 1, -1, 1]),
        ("cost", [1, 1, np.nan, 1]),
        ("cost", [1, 1, 1e308, 1]),
    ],
)
def test_wrong_parameters_are_named(name, value):
    with pytest.raises(ValueError, match=name):
        AlphaBetaKSelector(**{name: value}).fit(*load_iris(return_X_y=True))


def test_grid_search_in_two_processes():
    pipeline = make_pipeline(AlphaBetaKSelector(), RidgeClassifier())
    grid = {"alpha": [1, "max"], "beta": [0, 1], "k": [None, 4]}
    grid = {f"alphabetakselector__{name}": values for name, values in grid.items()}
    search = GridSearchCV(pipeline, grid, cv=2, n_jobs=2, error_score="raise")
    assert search.fit(*load_iris(return_X_y=True)).cv_results_["mean_test_score"].min() > 0.7


@pytest.mark.parametrize(
    ("alpha", "size", "bound"), [(20, 56, 46.1), (100, 244, 232.2), ("max", 2326, 2319.3)]
)
def test_sizes_and_bounds_on_real_faces(shared, alpha, size, bound):
    instance = np.load(shared / "reference" / "abk_instance.npz")
    selector = AlphaBetaKSelector(alpha, 0, discretizer=None, effort=0.4)
    selector.fit(instance["X"], instance["y"])
    assert np.ceil(bound) == selector.lower_bound_ <= selector.k_ <= size
