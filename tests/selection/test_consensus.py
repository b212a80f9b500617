import pickle
from functools import partial, reduce

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from skfacesel import (
    AlphaBetaKSelector,
    ConsensusSelector,
    InfeasibleError,
    MDLDiscretizer,
    OneVsAllBalancer,
)

rng = np.random.default_rng(0)
y = np.repeat(["ann", "bob", "cy", "di"], [20, 24, 18, 22])
X = rng.normal(size=(4, 120))[np.unique(y, return_inverse=True)[1]] + rng.normal(size=(84, 120))
X[:, ::3] = rng.normal(size=(84, 40))
PRICES = rng.integers(1, 9, 120)

Quick = partial(ConsensusSelector, effort=0)
every_strategy = pytest.mark.parametrize("strategy", ["union", "uab", "iab", "ueab"])


@pytest.mark.filterwarnings("ignore:.*(no feature|No features were selected)")
@parametrize_with_checks([Quick(), Quick("iab")])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def spread(table, target):
    return np.abs(table[target == 1].std(axis=0))


@pytest.mark.parametrize("cost", [None, PRICES, spread])
@pytest.mark.parametrize("demands", [{"alpha": 3, "beta": 1}, {"k": 4}])
def test_union_equals_the_selector_inside_the_balancer(demands, cost):
    selector = AlphaBetaKSelector(**demands, cost=cost, effort=0)
    balancer = OneVsAllBalancer(selector, n_rounds=2, random_state=0).fit(X, y)
    consensus = Quick(**demands, cost=cost, n_rounds=2).fit(X, y)
    assert_array_equal(consensus.class_support_, balancer.class_support_)
    assert_array_equal(consensus.get_support(), balancer.get_support())


@pytest.mark.parametrize(("strategy", "alpha"), [("uab", 4), ("iab", "max"), ("ueab", 4)])
@pytest.mark.parametrize("cost", [None, PRICES])
def test_published_recipes_equal_their_description(strategy, alpha, cost):
    def select(table, rows, target, columns, discretizer=None):
        prices = None if cost is None else cost[columns]
        selector = AlphaBetaKSelector(alpha, discretizer=discretizer, cost=prices, effort=0)
        return columns[selector.fit(table[rows][:, columns], target).get_support()]

    codes = MDLDiscretizer().fit_transform(X, y)
    passed = np.flatnonzero(codes.any(axis=0))
    subsets = list(OneVsAllBalancer(None, random_state=0).subsets(y))
    first = [select(codes, rows, target, passed) for _, rows, target in subsets]
    sizes = [120, len(passed), len(reduce(np.union1d, first))]
    if strategy == "ueab":
        last = [select(X, s.rows, s.target, c, "mdl") for s, c in zip(subsets, first, strict=True)]
    else:
        pool = reduce(np.union1d if strategy == "uab" else np.intersect1d, first)
        last = [select(codes, slice(None), y == name, pool) for name in np.unique(y)]
        sizes += [len(pool)] * (strategy == "iab")

    fitted = Quick(strategy, alpha=alpha, cost=cost).fit(X, y)
    assert [list(np.flatnonzero(row)) for row in fitted.class_support_] == list(map(list, last))
    assert list(fitted.stage_sizes_.values()) == [*sizes, len(reduce(np.union1d, last))]
    assert fitted.get_support().sum() == len(reduce(np.union1d, last)) > 0


def test_each_class_is_told_from_its_rivals_alpha_times():
    fitted = ConsensusSelector(alpha=5, beta=0, effort=0.01).fit(X, y)
    for name, rows, support in zip(
        fitted.classes_, fitted.sample_indices_, fitted.class_support_, strict=True
    ):
        own = y[rows] == name
        codes = MDLDiscretizer().fit_transform(X[rows][:, support], own)
        assert (codes[own, None] != codes[~own]).sum(axis=2).min() >= 5


@every_strategy
def test_workers_change_no_choice_and_missing_values_are_taken(strategy):
    table = np.where(np.arange(X.size).reshape(X.shape) % 97, X, np.nan).astype(np.float32)
    table.flags.writeable = False
    alone = Quick(strategy, n_rounds=2).fit(table, y)
    shared = clone(alone).set_params(n_jobs=2).fit(table, y)
    assert alone.get_support().any()
    assert_array_equal(pickle.loads(pickle.dumps(shared)).class_support_, alone.class_support_)


def test_a_search_sets_alpha_beta_and_k():
    pipeline = Pipeline([("select", Quick()), ("classify", RidgeClassifier())])
    grid = {"select__alpha": [1, 3], "select__beta": [0, 1], "select__k": [None, 20]}
    search = GridSearchCV(pipeline, grid, cv=2, n_jobs=2, error_score="raise").fit(X, y)
    assert search.best_score_ > 0.9
    assert len(set(search.cv_results_["mean_test_score"])) > 1


@pytest.mark.parametrize("n_jobs", [None, 2])
def test_an_infeasible_k_names_the_class(n_jobs):
    with pytest.raises(InfeasibleError, match=r"class '\w+' against the rest") as caught:
        Quick(alpha=5, k=3, n_jobs=n_jobs).fit(X, y)
    assert caught.value.feasible_k >= 5


@every_strategy
def test_an_empty_filter_is_named(strategy):
    with pytest.warns(UserWarning, match="stage 'entropy filter' left none.*noise") as caught:
        fitted = Quick(strategy).fit(np.ones_like(X), y)
    assert len(caught) == 1
    assert not fitted.get_support().any()


def test_an_empty_intersection_is_named():
    with pytest.warns(UserWarning, match="stage 'intersection' left none.*alpha='max'"):
        fitted = Quick("iab", alpha=1).fit(X, y)
    assert fitted.stage_sizes_["balanced selection"] > 0 == fitted.get_support().sum()


def test_union_serves_more_classes_than_one_filter_can():
    labels = np.arange(40).repeat(3)
    table = np.random.default_rng(0).normal(size=(120, 40)) + 4 * np.eye(40)[labels]
    with pytest.warns(UserWarning, match="40 classes too many.*strategy='union'"):
        Quick("uab").fit(table, labels)
    assert Quick().fit(table, labels).class_support_.diagonal().mean() > 0.9


def test_a_class_without_features_is_named():
    with pytest.warns(UserWarning, match=r"1 of 4 classes: \['di'\]"):
        fitted = Quick().fit(np.where(y[:, None] == "di", np.nan, X), y)
    assert [selector is None for selector in fitted.selectors_] == [False, False, False, True]


@pytest.mark.parametrize(
    "wrong", [{"strategy": "UAB"}, {"alpha": -1}, {"n_rounds": 0}, {"cost": [1, 2]}]
)
def test_wrong_parameters_are_named(wrong):
    with pytest.raises(ValueError, match=f"{next(iter(wrong))} must"):
        Quick(**wrong).fit(X, y)
