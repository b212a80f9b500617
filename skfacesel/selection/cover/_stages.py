"""Run the stages of (alpha, beta)-k selection in their order of priority."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skfacesel.selection.cover import _exact
from skfacesel.selection.cover._bounds import relax
from skfacesel.selection.cover._climb import Climb
from skfacesel.selection.cover._greedy import cover, fill, upgrade
from skfacesel.selection.cover._problem import Problem
from skfacesel.selection.cover._target import Budget, Limit, Mask, Target

_WORK = 1.2e6


class Solution(NamedTuple):
    """A set and what is proved of it. It is larger than ``size`` if none that small was found."""

    chosen: Mask
    optimal: bool
    lower_bound: int
    alpha_upper_bound: int | None = None


class Stages:
    """The solver. Columns come in order of falling ``coverage``; ``cost`` holds integers."""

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
        self.problem, self.coverage, self.rng = problem, coverage, rng
        self.ones = np.ones(problem.n_columns, dtype=np.int64)
        self.priced, self.cost = cost is not None, self.ones if cost is None else cost
        self.narrow = problem.n_columns <= _exact.MAX_ENUMERATED
        self.effort = effort
        recount = problem.count_work(np.arange(problem.n_columns) % 4 == 0)
        self.budget = Budget(effort * (_WORK + 60 * recount), deadline)
        self.spare = Budget(self.budget.work * 0.4, deadline)
        self.optimal = True

    def cheapest(self, alpha: int | None, beta: int | None) -> Solution:
        """Find the cheapest set; then the largest beta, if that is None, and coverage."""
        demands = Target(self.problem.least_capacity(False) if alpha is None else alpha, beta or 0)
        chosen, bound = self._minimise(demands, self.cost, self.priced)
        if self.priced:
            kept = replace(demands, limits=(Limit(self.cost, int(self.cost[chosen].sum())),))
        else:
            kept = replace(demands, size=int(chosen.sum()))
        chosen = self._break_ties(chosen, kept, raise_beta=beta is None)
        return Solution(chosen, self.optimal, bound)

    def of_size(self, size: int, alpha: int | None, beta: int | None) -> Solution:
        """Find ``size`` columns that meet the demands, with the largest alpha."""
        demands = Target(alpha or 0, beta or 0)
        start, bound = self._minimise(demands, self.ones, priced=False, enough=size)
        if start.sum() > size:
            return Solution(start, False, bound)
        self.optimal = True
        chosen, upper_bound = self._raise_alpha(start, replace(demands, size=size))
        reached = Target(self.problem.level(chosen, False), demands.beta, size)
        if self.priced:
            chosen = self._lower(chosen, reached, self.cost, self.spare)
            chosen = self._upgrade(chosen, reached)
        else:
            kept = replace(reached, short=self.problem.n_short(chosen, reached.alpha))
            chosen = self._break_ties(chosen, kept, raise_beta=beta is None)
        if alpha is None:
            demands = replace(demands, alpha=self.problem.level(chosen, False))
        return Solution(chosen, self.optimal, self._bound(demands, chosen), upper_bound)

    def _bound(self, demands: Target, chosen: Mask) -> int:
        """Bound the cost that some demands need."""
        target = replace(demands, limits=(Limit(self.cost, int(self.cost.sum())),))
        budget = Budget(self.effort * _WORK / 8, self.budget.deadline)
        return relax(self.problem, target, chosen, budget).bound(target)

    def _run(
        self, climb: Climb, budget: Budget, rebuild: Callable[[Mask], Mask] | None = None
    ) -> Mask:
        """Take a stage through its bound, the search and the exact solver."""
        if self.narrow:
            climb.settle(budget)
        else:
            climb.bound(budget.part(0.4))
            if rebuild and climb.target and climb.relaxation and budget:
                climb.offer(rebuild(climb.relaxation.fraction > 0.6))
            # A walk among few columns soon repeats itself.
            climb.search(budget.part(0.85, at_most=self.effort * 1500 * self.problem.n_columns))
            if self.optimal:
                climb.settle(budget)
        self.optimal &= climb.proved
        return climb.best

    def _minimise(
        self, demands: Target, cost: NDArray[np.int64], priced: bool, enough: int = 0
    ) -> tuple[Mask, int]:
        """Return a cheap set that meets the demands, and a bound; stop at a cost of ``enough``."""

        def aim(best: Mask) -> Target | None:
            less = int(cost[best].sum()) - 1
            if less < enough:
                return None
            return (
                replace(demands, limits=(Limit(cost, less),))
                if priced
                else replace(demands, size=less)
            )

        def build(start: Mask) -> Mask:
            return cover(self.problem, start, demands, cost, self.budget)

        def rebuild(start: Mask) -> Mask:
            chosen = build(start)
            if climb.target and cost[chosen].sum() < cost[climb.best].sum():
                climb.best, climb.target = chosen, aim(chosen)
            return chosen

        climb = Climb(self.problem, build(np.zeros(len(cost), dtype=bool)), aim, self.rng)
        chosen = self._run(climb, self.budget, rebuild)
        total = int(cost[chosen].sum())
        if climb.target is None:
            return chosen, total
        if climb.relaxation is None:
            climb.bound(Budget(0))
        return chosen, climb.relaxation.bound(climb.target) if climb.target else total

    def _raise_alpha(self, start: Mask, kept: Target) -> tuple[Mask, int]:
        """Return a set of the largest alpha with the fewest short pairs, and a bound on alpha."""
        size, top = kept.size, int(self.problem.capacities[False].max(initial=0))
        assert size is not None

        def aim(best: Mask) -> Target | None:
            alpha = self.problem.level(best, False)
            if alpha == top:
                return None
            if self.priced:
                return replace(kept, alpha=alpha + 1)
            return replace(kept, alpha=alpha, short=self.problem.n_short(best, alpha) - 1)

        def rebuild(start: Mask) -> Mask:
            return fill(self.problem, start, size, self.budget) if start.sum() <= size else start

        climb = Climb(self.problem, rebuild(start), aim, self.rng)
        chosen = self._run(climb, self.budget, rebuild)
        alpha = self.problem.level(chosen, False)
        if climb.proved:
            return chosen, alpha
        relaxation = relax(
            self.problem, replace(kept, alpha=alpha + 1), chosen, self.spare.part(0.3)
        )
        higher = range(alpha + 1, top + 1)
        open_levels = bisect_left(
            higher, True, key=lambda a: relaxation.refutes(replace(kept, alpha=a))
        )
        return chosen, alpha + open_levels

    def _break_ties(self, chosen: Mask, kept: Target, raise_beta: bool) -> Mask:
        if raise_beta:
            top = self.problem.least_capacity(True)

            def aim(best: Mask) -> Target | None:
                beta = self.problem.level(best, True)
                return replace(kept, beta=beta + 1) if beta < top else None

            chosen = self._run(Climb(self.problem, chosen, aim, self.rng), self.spare.part(0.8))
            kept = replace(kept, beta=min(top, self.problem.level(chosen, True)))
        # At a fixed size, counting down from the largest coverage gives costs that are not negative.
        lost = (self.coverage.max(initial=0) if kept.size is not None else 0) - self.coverage
        chosen = self._lower(self._upgrade(chosen, kept), kept, lost, self.spare)
        return self._upgrade(chosen, kept)

    def _lower(self, chosen: Mask, kept: Target, cost: NDArray[np.int64], budget: Budget) -> Mask:
        def aim(best: Mask) -> Target:
            return replace(kept, limits=(*kept.limits, Limit(cost, int(cost[best].sum()) - 1)))

        return self._run(Climb(self.problem, chosen, aim, self.rng), budget)

    def _upgrade(self, chosen: Mask, kept: Target) -> Mask:
        if not self.effort or self.budget.seconds <= 0 or chosen.all():
            return chosen
        return upgrade(self.problem, chosen, kept, self.cost, self.budget)
