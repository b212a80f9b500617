"""Proved lower bounds, from Lagrange multipliers on a few pairs.

For any multipliers u >= 0, a set x that meets the demands d costs at least
``u @ d + (cost - u @ A) @ x``, and the least of that over all sets is easy to take. So the
multipliers may come from an inexact solver: only the last sum needs care.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import Bounds, minimize

from skfacesel.selection.cover._problem import Problem, tightest
from skfacesel.selection.cover._target import Budget, Indices, Mask, Target

Floats = NDArray[np.float64]

_ROUNDS = 14
_ITERATIONS = 25
# A fractional set that moves less than this in a round has converged.
_STILL = 0.01


def _objective(target: Target, n_columns: int) -> tuple[NDArray[np.int64], int | None, int]:
    """Return the cost to bound, the size that goes with it, and the most that it may be."""
    if target.limits:
        return target.limits[0].cost, target.size, target.limits[0].total
    assert target.size is not None
    return np.ones(n_columns, dtype=np.int64), None, target.size


def _cheapest(cost: NDArray, size: int | None) -> Mask:
    """Return the set of least cost, of the given size if there is one."""
    if size is None:
        return cost < 0
    chosen = np.zeros(len(cost), dtype=bool)
    chosen[np.argsort(cost, stable=True)[:size]] = True
    return chosen


@dataclass(frozen=True)
class Relaxation:
    """Multipliers on some pairs, the ``worth`` that they give each column, and a fractional set."""

    problem: Problem
    pairs: Indices
    multipliers: Floats
    worth: Floats
    fraction: Floats

    def _value(self, target: Target) -> tuple[float, Floats, Mask]:
        """Return the bound less its largest rounding error, the reduced costs and their argmin."""
        cost, size, _ = _objective(target, self.problem.n_columns)
        paid = self.multipliers @ self.problem.demand(self.pairs, (target.alpha, target.beta))
        reduced = cost - self.worth
        chosen = _cheapest(reduced, size)
        magnitude = paid + self.worth.sum() + cost[chosen].sum()
        error = 4 * np.finfo(float).eps * (len(self.pairs) + len(cost)) * magnitude
        return paid + reduced[chosen].sum() - error, reduced, chosen

    def bound(self, target: Target) -> int:
        """Return a number that the first limit's cost (or else the size) cannot fall below."""
        cost, size, _ = _objective(target, self.problem.n_columns)
        demand = np.minimum((target.alpha, target.beta), self.problem.top_capacity).max()
        counted = np.sort(cost)[: max(demand, size or 0)].sum()
        return max(int(counted), math.ceil(self._value(target)[0]))

    def refutes(self, target: Target) -> bool:
        """Tell whether the target is proved impossible."""
        return self.bound(target) > _objective(target, self.problem.n_columns)[2]

    def flip_cost(self, target: Target) -> tuple[Floats, Mask]:
        """Return how far the bound rises if a column leaves or joins the set that attains it."""
        _, reduced, chosen = self._value(target)
        if _objective(target, len(chosen))[1] is None:
            return np.abs(reduced), chosen
        joins = reduced - reduced[chosen].max(initial=-np.inf)
        leaves = reduced[~chosen].min(initial=np.inf) - reduced
        return np.where(chosen, leaves, joins), chosen

    def fixed(self, target: Target) -> tuple[Mask, Mask]:
        """Return the columns that every solution holds, and those that none does."""
        flip_cost, chosen = self.flip_cost(target)
        room = _objective(target, len(chosen))[2] - self._value(target)[0]
        settled = flip_cost > room * (1 + 1e-9)
        return settled & chosen, settled & ~chosen


def relax(problem: Problem, target: Target, guide: Mask, budget: Budget) -> Relaxation:
    """Approach the linear relaxation, from the pairs that are tightest under the set ``guide``.

    Each round maximises the dual of a proximal step, which is smooth, and then trades the idle
    pairs for those that the fractional set leaves short. With no budget the multipliers are equal.
    """
    if not target.limits:  # aim at the next alpha; the multipliers are valid for any demands
        target = Target(*target.levels, target.size)
    levels = target.alpha, target.beta
    cost, size, _ = _objective(target, problem.n_columns)
    unit = max(1.0, float(cost[guide].sum() / max(1, guide.sum())))
    price = cost / unit
    pairs = tightest(problem.slack(guide, levels), 128)
    block, demand = problem.pairs.serves(pairs), problem.demand(pairs, levels)
    multipliers = _equal_multipliers(block, demand, price)
    fraction: Floats = np.zeros(len(guide))

    def certify() -> Relaxation:
        used = multipliers > 0
        scaled = unit * multipliers[used]
        worth = np.einsum("p,pc->c", scaled, block[used])
        return Relaxation(problem, pairs[used], scaled, worth, fraction)

    best = latest = certify()
    for round_ in range(_ROUNDS if len(pairs) else 0):
        if not budget or best.refutes(target):
            break
        if round_:
            fresh = np.setdiff1d(_short_pairs(problem, fraction, levels), latest.pairs)
            budget.spend(problem.count_work(guide) + 3 * problem.pairs.n_pairs / 200)
            pairs = np.r_[latest.pairs, fresh]
            multipliers = np.r_[latest.multipliers / unit, np.zeros(len(fresh))]
            block, demand = problem.pairs.serves(pairs), problem.demand(pairs, levels)
            if not len(pairs):
                break
        step, centre = 2 * 1.3**round_ / (price + 1), fraction
        multipliers, fraction = _proximal_step(
            block.astype(np.float32), demand, price, size, multipliers, centre, step, budget
        )
        latest = certify()
        best = max(latest, best, key=lambda relaxation: relaxation._value(target)[0])
        if round_ and np.abs(fraction - centre).max() < _STILL:
            break
    return Relaxation(problem, best.pairs, best.multipliers, best.worth, fraction)


def _equal_multipliers(block: Mask, demand: NDArray, price: Floats) -> Floats:
    """Return the best multipliers that are all equal: a fractional knapsack's last ratio."""
    served = block.sum(axis=0, dtype=np.int32)
    useful = np.flatnonzero(served)
    if not len(useful):
        return np.zeros(len(block))
    ratio = price[useful] / served[useful]
    order = np.argsort(ratio)
    last = np.searchsorted(np.cumsum(served[useful][order]), demand.sum())
    return np.full(len(block), ratio[order[last]])


def _short_pairs(problem: Problem, fraction: Floats, levels: tuple[int, int]) -> Indices:
    """Find the pairs least covered by a fractional set, by counting columns in proportion."""
    whole = fraction > 0.99
    rest = np.where(whole, 0, fraction)
    n_copies = min(1024, 4 * problem.n_columns, 2e10 / problem.pairs.n_pairs)
    scale = int(np.clip(n_copies / max(1, rest.sum()), 1, 64))
    copies = np.diff(np.rint(np.cumsum(np.r_[0, rest * scale]))).astype(np.intp)
    columns = np.repeat(np.arange(len(rest)), copies)
    slack = problem.slack(whole, levels)
    slack = slack.astype(np.int16 if problem.n_columns < 1 << 15 else np.int32, copy=False)
    np.clip(slack, np.iinfo(slack.dtype).min // scale, 0, out=slack)
    slack *= scale
    for same_class, part in zip(
        (False, True), np.split(slack, [problem.pairs.n_between]), strict=True
    ):
        if levels[same_class]:
            part += problem.pairs.count(columns, same_class)
    return tightest(slack, 192, below=0)


def _proximal_step(
    block: NDArray[np.float32],
    demand: NDArray,
    price: Floats,
    size: int | None,
    multipliers: Floats,
    centre: Floats,
    step: Floats,
    budget: Budget,
) -> tuple[Floats, Floats]:
    """Minimise ``price @ x + sum((x - centre)**2 / step) / 2`` through its dual."""
    if size is not None:  # an equation is two inequalities
        block = np.vstack([block, np.outer([1, -1], np.ones(len(price)))], dtype=np.float32)
        demand = np.r_[demand, size, -size]
        multipliers = np.r_[multipliers, 0, 0]
    scale = 1 / np.sqrt(max(1.0, float(demand.mean())) * 16)

    def primal(u: Floats) -> tuple[Floats, Floats]:
        reduced = price - (scale * u).astype(np.float32) @ block
        return np.clip(centre - step * reduced, 0, 1), reduced

    def loss(u: Floats) -> tuple[float, Floats]:
        x, reduced = primal(u)
        budget.spend(100 + block.size / 5000)
        value = scale * u @ demand + reduced @ x + ((x - centre) ** 2 / step).sum() / 2
        return -value, scale * (block @ x.astype(np.float32) - demand)

    def stop_in_time(_: Floats) -> None:
        if budget.seconds <= 0:
            raise StopIteration

    result = minimize(
        loss,
        multipliers / scale,
        jac=True,
        method="L-BFGS-B",
        bounds=Bounds(0, np.inf),
        callback=stop_in_time,
        options={"maxiter": _ITERATIONS, "maxfun": 2 * _ITERATIONS},
    )
    return scale * result.x[: len(block) - 2 * (size is not None)], primal(result.x)[0]
