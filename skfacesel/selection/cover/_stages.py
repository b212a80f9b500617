"""Run the stages of (alpha, beta)-k selection in their order of priority."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import replace
from time import monotonic
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skfacesel.selection.cover._bounds import relax
from skfacesel.selection.cover._climb import Aim, Climb
from skfacesel.selection.cover._greedy import cover, fill, upgrade
from skfacesel.selection.cover._problem import Problem
from skfacesel.selection.cover._target import Budget, Limit, Mask, Target

# The work at effort 1: a fixed amount, and enough to judge some sets on all pairs.
_WORK = 1.2e6
_RECOUNTS = 12
# A walk among few columns soon repeats itself.
_SEARCH_WORK_PER_COLUMN = 3000
# Any first set is far better than all columns, so it may run this late.
_GRACE_SECONDS = 0.2


class Solution(NamedTuple):
    """A set and what is proved of it."""

    chosen: Mask
    optimal: bool
    lower_bound: int
    alpha_upper_bound: int | None = None


def _demands(problem: Problem, alpha: int | None, beta: int | None) -> Target:
    return Target(problem.least_capacity(False) if alpha is None else alpha, beta or 0)


def greedy_set(
    problem: Problem, alpha: int | None, beta: int | None, deadline: float, cost: NDArray[np.int64]
) -> Mask:
    """Return the set that `Stages.cheapest` starts from."""
    nothing = np.zeros(len(cost), dtype=bool)
    return cover(problem, nothing, _demands(problem, alpha, beta), cost, Budget(0, deadline))


class Stages:
    """The solver. Columns come in order of falling ``coverage``; None for a demand means "max"."""

    def __init__(
        self,
        problem: Problem,
        coverage: NDArray[np.int64],
        cost: NDArray[np.int64] | None,
        *,
        effort: float,
        deadline: float,
        rng: np.random.Generator,
    ) -> None:
        self.problem, self.coverage, self.effort, self.rng = problem, coverage, effort, rng
        self.ones = np.ones(problem.n_columns, dtype=np.int64)
        self.priced, self.cost = cost is not None, self.ones if cost is None else cost
        recount = problem.count_work(np.arange(problem.n_columns) % 4 == 0)
        self.budget = Budget(effort * (_WORK + _RECOUNTS * recount), deadline)
        self.grace = Budget(0, max(deadline, monotonic()) + _GRACE_SECONDS)
        self.optimal = True

    def cheapest(self, alpha: int | None, beta: int | None) -> Solution:
        """Find the cheapest set, and among those the largest beta and coverage."""
        demands = _demands(self.problem, alpha, beta)
        share = 0.75 if beta is None else 0.92  # one later stage needs less than two
        chosen, bound = self._minimise(demands, self.priced, self.budget.part(share))
        if self.priced:
            kept = replace(demands, limits=(Limit(self.cost, int(self.cost[chosen].sum())),))
        else:
            kept = replace(demands, size=int(chosen.sum()))
        chosen = self._break_ties(chosen, kept, raise_beta=beta is None)
        return Solution(chosen, self.optimal, bound)

    def of_size(self, size: int, alpha: int | None, beta: int | None) -> Solution:
        """Find ``size`` columns with the largest alpha; or more, if the demands take more."""
        demands = Target(alpha or 0, beta or 0)
        start, bound = self._minimise(demands, False, self.budget.part(0.8), enough=size)
        if start.sum() > size:
            return Solution(start, False, bound)
        chosen, upper_bound = self._raise_alpha(start, demands, size)
        reached = Target(self.problem.level(chosen, False), demands.beta, size)
        bound = self._bound_cost(reached if alpha is None else demands, chosen)
        if self.priced:
            chosen = self._lower(chosen, reached, self.cost)
        else:
            kept = replace(reached, short=self.problem.n_short(chosen, reached.alpha))
            chosen = self._break_ties(chosen, kept, raise_beta=beta is None)
        return Solution(chosen, self.optimal, bound, upper_bound)

    def _climb(
        self, start: Mask, aim: Aim, budget: Budget, rebuild: Callable[[Mask], Mask] | None = None
    ) -> Climb:
        """Take a stage through its solvers, the cheapest first, until one of them ends it."""
        climb = Climb(self.problem, start, aim, self.rng)
        climb.settle(budget.part(0.8))
        climb.bound(budget.part(0.4))
        if rebuild and climb.target and climb.relaxation and budget:
            climb.offer(rebuild(climb.relaxation.fraction > 0.6))
        climb.settle(budget.part(0.5))
        walk = self.effort * _SEARCH_WORK_PER_COLUMN * self.problem.n_columns
        climb.search(budget.part(0.25, at_most=walk / 4))
        # CP-SAT is slow to find sets, and its proofs are of use only while the earlier ones hold.
        climb.settle(budget.part(0.7), use_cp_sat=self.optimal)
        climb.search(budget.part(1, at_most=walk))
        self.optimal &= climb.target is None
        return climb

    def _minimise(
        self, demands: Target, priced: bool, budget: Budget, enough: int = 0
    ) -> tuple[Mask, int]:
        """Return a cheap set that meets the demands, and a bound that holds above ``enough``."""
        cost = self.cost if priced else self.ones

        def aim(best: Mask) -> Target | None:
            if (less := int(cost[best].sum()) - 1) < enough:
                return None
            if priced:
                return replace(demands, limits=(Limit(cost, less),), minimise=True)
            return replace(demands, size=less)

        def build(start: Mask) -> Mask:
            return cover(self.problem, start, demands, cost, self.grace)

        climb = self._climb(build(np.zeros(len(cost), dtype=bool)), aim, budget, build)
        if climb.target and climb.relaxation:
            return climb.best, climb.relaxation.bound(climb.target)
        return climb.best, int(cost[climb.best].sum())

    def _raise_alpha(self, start: Mask, demands: Target, size: int) -> tuple[Mask, int]:
        """Return a set of the largest alpha with the fewest short pairs, and a bound on alpha."""
        top = min(size, self.problem.top_capacity[False])

        def reach(alpha: int) -> Target:
            return Target(alpha, demands.beta, size)

        def aim(best: Mask) -> Target | None:
            if (alpha := self.problem.level(best, False)) == top:
                return None
            if self.priced:
                return reach(alpha + 1)
            return replace(reach(alpha), short=self.problem.n_short(best, alpha) - 1, minimise=True)

        def build(start: Mask) -> Mask:
            return fill(self.problem, start, size, self.grace)

        climb = self._climb(
            build(start), aim, self.budget.part(0.6 if self.priced else 0.75), build
        )
        alpha, relaxation = self.problem.level(climb.best, False), climb.relaxation
        if climb.target and relaxation:
            higher = [reach(level) for level in range(alpha + 1, top + 1)]
            return climb.best, alpha + bisect_left(higher, True, key=relaxation.refutes)
        return climb.best, alpha

    def _bound_cost(self, demands: Target, chosen: Mask) -> int:
        """Bound the cost that alpha and beta need, at any size."""
        limit = Limit(self.cost, int(self.cost[chosen].sum()) - 1)
        target = Target(demands.alpha, demands.beta, limits=(limit,))
        return relax(self.problem, target, chosen, self.budget.part(0.4)).bound(target)

    def _in_time(self) -> bool:
        """Tell whether a stage that reports no bound may start; one that may not is unproved."""
        in_time = self.budget.seconds > 0
        self.optimal &= in_time
        return in_time

    def _break_ties(self, chosen: Mask, kept: Target, raise_beta: bool) -> Mask:
        if raise_beta and self._in_time():
            top = self.problem.least_capacity(True)

            def aim(best: Mask) -> Target | None:
                beta = self.problem.level(best, True)
                return replace(kept, beta=beta + 1) if beta < top else None

            chosen = self._climb(chosen, aim, self.budget.part(0.7)).best
            kept = replace(kept, beta=min(top, self.problem.level(chosen, True)))
        # At a fixed size, counting down from the largest coverage gives costs that are positive.
        ceiling = 0 if kept.size is None else self.coverage.max(initial=0)
        return self._lower(chosen, kept, ceiling - self.coverage)

    def _lower(self, chosen: Mask, kept: Target, cost: NDArray[np.int64]) -> Mask:
        """Run the last stage: lower a cost while ``kept`` holds, then prefer earlier columns."""
        if not self._in_time():
            return chosen

        def aim(best: Mask) -> Target:
            limit = Limit(cost, int(cost[best].sum()) - 1)
            return replace(kept, limits=(*kept.limits, limit), minimise=True)

        chosen = self._climb(chosen, aim, self.budget.part(0.9)).best
        return (
            upgrade(self.problem, chosen, kept, self.cost, self.budget) if self.effort else chosen
        )
