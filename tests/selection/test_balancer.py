import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from joblib import parallel_config
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.datasets import load_wine
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from skfacesel import AlphaBetaKSelector, EntropyFilter, InfeasibleError, OneVsAllBalancer

X, codes = load_wine(return_X_y=True)
y = np.array(["barolo", "grignolino", "barbera"])[codes]


def problems(labels, **parameters):
    return list(OneVsAllBalancer(SelectKBest(), random_state=0, **parameters).subsets(labels))


@pytest.mark.filterwarnings("ignore:.*(no feature|No features were selected)")
@parametrize_with_checks([OneVsAllBalancer(EntropyFilter(), random_state=0)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@given(sizes=st.lists(st.integers(10, 80), min_size=2, max_size=6))
def test_problems_are_balanced_and_rivals_take_turns(sizes):
    labels = np.random.default_rng(0).permutation(np.arange(len(sizes)).repeat(sizes))
    for label, rows, target in problems(labels):
        assert_array_equal(rows, np.unique(rows))
        assert_array_equal(target, labels[rows] == label)
        assert target.sum() == len(rows) / 2 == min(sizes[label], sum(sizes) - sizes[label])
        drawn = np.delete(np.bincount(labels[rows], minlength=len(sizes)), label)
        exhausted = drawn == np.delete(sizes, label)
        assert (exhausted | (drawn >= drawn.max() - 1)).all()


def test_tiny_classes_meet_more_negatives():
    labels = np.arange(5).repeat([1, 2, 5, 12, 30])
    assert [(1 - target).sum() for *_, target in problems(labels)] == [5, 10, 10, 12, 20]
    assert [len(rows) for _, rows, _ in problems(labels, min_negatives=0)] == [2, 4, 10, 24, 40]


@pytest.mark.parametrize(("size", "most_noise"), [(1, 0.4), (2, 0.1), (5, 0.1)])
def test_tiny_classes_pass_their_signal_and_not_all_noise(size, most_noise):
    labels = np.arange(20).repeat(size)
    table = np.random.default_rng(0).random((len(labels), 300))
    table[:, :20] += 2 * np.eye(20)[labels]
    support = OneVsAllBalancer(EntropyFilter(), random_state=0).fit(table, labels).class_support_
    assert support.diagonal().all()
    assert support[:, 20:].mean() < most_noise


@pytest.mark.parametrize(("combine", "votes"), [("union", 1), (3, 3), ("intersection", 6)])
def test_choices_equal_a_plain_loop(combine, votes):
    balancer = OneVsAllBalancer(SelectKBest(k=8), combine=combine, n_rounds=2, random_state=0)
    subsets = list(balancer.subsets(y))
    choices = np.array([SelectKBest(k=8).fit(X[r], t).get_support() for _, r, t in subsets])
    balancer.fit(X, y)
    assert [label for label, *_ in subsets] == list(balancer.classes_.repeat(2))
    assert [list(rows) for rows in balancer.sample_indices_] == [list(s.rows) for s in subsets]
    assert list(subsets[0].rows) != list(subsets[1].rows)
    assert_array_equal(balancer.get_support(), choices.sum(axis=0) >= votes)
    assert_array_equal(balancer.class_support_, choices[::2] | choices[1::2])


def test_without_balance_the_selector_sees_the_table_itself():
    seen = []

    def score(table, target):
        seen.append((np.shares_memory(table, X), target.sum()))
        return np.arange(13.0)

    OneVsAllBalancer(SelectKBest(score, k=1), balance=False).fit(X, y)
    assert seen == [(True, 48), (True, 59), (True, 71)]


@pytest.mark.parametrize(
    "convert",
    [
        lambda table: pd.DataFrame(table, index=np.arange(178)[::-1]).add_prefix("x"),
        pl.DataFrame,
        sparse.coo_array,
        np.ndarray.tolist,
    ],
)
def test_every_kind_of_table_gives_the_same_choice(convert):
    balancer = OneVsAllBalancer(SelectKBest(chi2, k=4), random_state=0)
    expected = balancer.fit(X, y).class_support_
    assert_array_equal(balancer.fit(convert(X), pd.Series(y)).class_support_, expected)


def test_categories_reach_the_selector():
    frame = pd.DataFrame({"name": y, "noise": np.resize(["a", "b"], 178)}).astype("category")
    balancer = OneVsAllBalancer(AlphaBetaKSelector(1, 0, discretizer=None), random_state=0)
    assert list(balancer.fit(frame, y).get_feature_names_out()) == ["name"]
    assert_array_equal(balancer.transform(frame), y[:, None])


def test_a_pipeline_serves_as_the_selector():
    steps = make_pipeline(SelectKBest(k=5), StandardScaler(), "passthrough", SelectKBest(k=2))
    chained, direct = (OneVsAllBalancer(s, random_state=0) for s in (steps, SelectKBest(k=2)))
    assert_array_equal(chained.fit(X, y).class_support_, direct.fit(X, y).class_support_)


def test_workers_change_no_choice():
    balancer = OneVsAllBalancer(SelectKBest(k=3), n_rounds=3, random_state=0)
    expected = balancer.fit(X, y).class_support_
    with parallel_config(backend="threading"):
        assert_array_equal(balancer.set_params(n_jobs=2).fit(X, y).class_support_, expected)


def test_a_search_reaches_the_selector():
    balancer = OneVsAllBalancer(AlphaBetaKSelector(effort=0.01), random_state=0)
    grid = {"alpha": [1, 2], "beta": [0, 1], "k": [None, 13]}
    search = GridSearchCV(
        make_pipeline(balancer, StandardScaler(), RidgeClassifier()),
        {f"onevsallbalancer__selector__{name}": values for name, values in grid.items()},
        cv=2,
        n_jobs=2,
        error_score="raise",
    ).fit(X, y)
    assert search.best_score_ > 0.9
    assert len(set(search.cv_results_["mean_test_score"])) > 1


def test_an_infeasible_problem_names_its_class():
    with pytest.raises(InfeasibleError, match="class 'barbera'") as caught:
        OneVsAllBalancer(AlphaBetaKSelector(3, 0, 1), random_state=0).fit(X, y)
    assert caught.value.proved


@pytest.mark.parametrize(
    ("table", "combine", "message"),
    [
        (np.ones((60, 2)), "union", "chose none for any class"),
        (np.eye(6)[np.arange(6).repeat(10)], "intersection", "asks for 6 votes"),
        (np.eye(6)[np.arange(6).repeat(10), :4], "union", r"2 of 6 classes: \[4, 5\]"),
    ],
)
def test_one_warning_tells_what_is_missing(table, combine, message):
    balancer = OneVsAllBalancer(EntropyFilter(), combine=combine, random_state=0)
    with pytest.warns(UserWarning, match=message) as caught:
        balancer.fit(table, np.arange(6).repeat(10))
    assert len(caught) == 1


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("selector", PCA()),
        ("selector", None),
        ("selector", make_pipeline(PCA(), SelectKBest())),
        ("combine", "majority"),
        ("combine", 4),
        ("balance", "yes"),
        ("n_rounds", 0),
        ("min_negatives", -1),
    ],
)
def test_wrong_parameters_are_named(name, value):
    with pytest.raises(ValueError, match=f"{name} must"):
        OneVsAllBalancer(**{"selector": SelectKBest(), name: value}).fit(X, y)


def test_verbose_shows_progress(capsys):
    OneVsAllBalancer(SelectKBest(), verbose=True).fit(X, y)
    assert "3/3" in capsys.readouterr().err


@pytest.mark.parametrize("container", [np.array, pd.DataFrame])
def test_a_selector_that_works_in_place_leaves_the_input_alone(container):
    X, y = np.random.default_rng(0).normal(5, size=(20, 4)), np.arange(20) % 2
    table = container(X.copy())
    OneVsAllBalancer(make_pipeline(StandardScaler(copy=False), SelectKBest(k=2))).fit(table, y)
    assert_array_equal(table, X)


def test_a_frame_of_categories_beside_booleans_is_transformed():
    y = np.arange(12) % 2
    X = pd.DataFrame({"colour": pd.Categorical(np.array(["red", "blue"])[y]), "tall": True})
    balancer = OneVsAllBalancer(AlphaBetaKSelector(discretizer=None, effort=0))
    assert balancer.fit_transform(X, y).ravel().tolist() == list(X["colour"])
