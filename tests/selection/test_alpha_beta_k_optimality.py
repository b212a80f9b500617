"""Every mode against brute force, through each of the solvers."""

from itertools import combinations

import numpy as np
import pytest

from skfacesel import AlphaBetaKSelector, InfeasibleError
from skfacesel.selection.cover import _exact
from tests.selection.cover.reference import Definition, random_case

pytestmark = pytest.mark.filterwarnings("ignore:.*selected no feature")


def check_against_brute_force(seed, max_columns=9, **options):
    """Check every claim of one fit, and return whether it ended in a proof."""
    X, y, params = random_case(seed, max_columns)
    truth, k, cost = Definition(X, y), params["k"], params["cost"]
    sets = truth.all_sets()
    priorities, meets = truth.rank(sets, **params)
    sizes = sets.sum(axis=1)
    allowed = meets if k is None else meets & (sizes == min(k, len(truth.columns)))
    try:
        selector = AlphaBetaKSelector(**params, discretizer=None, **options).fit(X, y)
    except InfeasibleError as error:
        refusal = error
    else:
        refusal = None
    if refusal:
        assert k < refusal.feasible_k >= sizes[meets].min(), seed
        assert not (refusal.proved and allowed.any()), seed
        return refusal.proved

    chosen = selector.support_[truth.columns] * 1.0
    place = int(chosen @ 2 ** np.arange(len(chosen)))
    alphas, _, betas, coverages = truth.judge(sets)
    assert allowed[place], seed
    assert selector.k_ == sizes[place] == selector.support_.sum(), seed
    assert (selector.alpha_, selector.beta_) == (alphas[place], betas[place]), seed
    assert selector.coverage_ == coverages[place], seed
    if k is not None:
        assert selector.alpha_upper_bound_ >= alphas[allowed].max(), seed
        if params["alpha"] == "max":
            meets &= alphas >= selector.alpha_
    prices = sizes if cost is None else sets @ cost[truth.columns]
    assert selector.lower_bound_ <= prices[meets].min() * (1 + 1e-15), seed
    if selector.status_ == "optimal":
        assert tuple(priorities[place]) == min(map(tuple, priorities[allowed])), seed
    return selector.status_ == "optimal"


def test_enumeration_finds_and_proves_every_optimum():
    assert all(check_against_brute_force(seed) for seed in range(300))


@pytest.mark.parametrize(("width", "k"), [(27, 3), (31, 2), (32, 2), (63, 2)])
@pytest.mark.parametrize("priced", [False, True])
def test_a_small_k_is_enumerated_on_wider_tables(monkeypatch, width, k, priced):
    monkeypatch.delattr(_exact, "_call_cp_sat")
    rng = np.random.default_rng(width)
    X, y = rng.integers(0, 3, (12, width)), np.arange(12) % 2
    X[:2] = [[0], [1]]
    params = {"alpha": "max", "beta": "max", "k": k, "cost": rng.random(width) if priced else None}
    truth = Definition(X, y)
    sets = np.eye(width)[list(combinations(range(width), k))].sum(axis=1)
    selector = AlphaBetaKSelector(**params, discretizer=None).fit(X, y)
    found = truth.rank(selector.support_ * 1.0, **params)[0][0]
    assert tuple(found) == min(map(tuple, truth.rank(sets, **params)[0]))
    assert selector.status_ == "optimal"


def test_bounds_search_and_cp_sat_find_and_prove_every_optimum(monkeypatch):
    monkeypatch.setattr(_exact, "_MAX_SETS", 1)
    assert all(check_against_brute_force(seed) for seed in range(400, 460))


@pytest.mark.parametrize("options", [{"effort": 0}, {"effort": 0.003}, {"time_limit": 1e-9}])
def test_claims_hold_when_the_work_is_cut_short(monkeypatch, options):
    monkeypatch.setattr(_exact, "_MAX_SETS", 1)
    proved = [check_against_brute_force(seed, **options) for seed in range(500, 560)]
    assert not all(proved)
