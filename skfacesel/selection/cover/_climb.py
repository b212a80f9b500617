"""Improve a set for one stage, until no better one can exist or the budget ends."""

from collections.abc import Callable

import numpy as np

from skfacesel.selection.cover import _exact
from skfacesel.selection.cover._bounds import Relaxation, relax
from skfacesel.selection.cover._core import Core
from skfacesel.selection.cover._problem import Problem, tightest
from skfacesel.selection.cover._search import P, Search
from skfacesel.selection.cover._target import Budget, Indices, Mask, Target

_SEARCH_PAIRS = 8192
_EXACT_PAIRS = 128
_EPISODE_WORK = 1e6


class Climb:
    """One stage. ``aim`` gives the target that beats a set, or None if nothing can."""

    def __init__(
        self,
        problem: Problem,
        best: Mask,
        aim: Callable[[Mask], Target | None],
        rng: np.random.Generator,
    ) -> None:
        self.problem, self.best, self.aim, self.rng = problem, best, aim, rng
        self.relaxation: Relaxation | None = None
        self.target = aim(best)

    @property
    def proved(self) -> bool:
        """Whether no set beats the best one."""
        return self.target is None

    def offer(self, chosen: Mask) -> bool:
        """Take a set as the best one if it meets the target on all pairs."""
        if self.target is None or not self.problem.meets(chosen, self.target):
            return False
        self.best, self.target = chosen, self.aim(chosen)
        self._try_bound()
        return True

    def _try_bound(self) -> None:
        if self.target and self.relaxation and self.relaxation.refutes(self.target):
            self.target = None

    def bound(self, budget: Budget) -> None:
        """Relax the target, which may already refute it."""
        if self.target:
            self.relaxation = relax(self.problem, self.target, self.best, budget)
            self._try_bound()

    def search(self, budget: Budget) -> None:
        """Run local searches on the columns that the relaxation leaves most in doubt."""
        start, pairs = self.best, np.empty(0, dtype=np.intp)
        width = P["C"]
        while self.target and self.relaxation and budget:
            slack = self.problem.slack(start, self.target.levels)
            fresh = tightest(slack, _SEARCH_PAIRS // (4 if len(pairs) else 1))
            pairs = np.union1d(pairs if len(pairs) < 4 * _SEARCH_PAIRS else fresh, fresh)
            flip_cost, favoured = self.relaxation.flip_cost(self.target)
            doubt = np.where(start == favoured, flip_cost, -flip_cost)
            free = np.sort(np.argsort(doubt, stable=True)[:width])
            core = Core(self.problem, pairs, free, start)
            search = Search(core.block, start[free], self.rng)
            budget.spend(500 + len(pairs) * (len(free) + core.base.sum() / 4) / 600)
            episode = budget.part(1, at_most=_EPISODE_WORK * width / P["C"])
            while self.target:
                taken = search.find(core.residual(self.target), episode)
                if taken is None:
                    start, width = self.best, min(width + width // 2, 4 * P["C"])
                    break
                start = core.expand(taken)
                budget.spend(self.problem.count_work(start))
                if not self.offer(start):
                    break

    def settle(self, budget: Budget) -> None:
        """Solve exactly on a growing choice of pairs, if few enough columns are left open."""
        pairs: Indices = np.empty(0, dtype=np.intp)
        guide = self.best
        while self.target and budget.seconds > 0:
            held, barred = self.problem.forced(self.target), np.zeros_like(self.best)
            if self.relaxation:
                also_held, barred = self.relaxation.fixed(self.target)
                held |= also_held
                pairs = np.union1d(pairs, self.relaxation.pairs)
            free = np.flatnonzero(~held & ~barred)
            slack = self.problem.slack(guide, self.target.levels)
            slack[pairs[pairs < len(slack)]] = np.iinfo(slack.dtype).max
            pairs = np.union1d(pairs, tightest(slack, max(_EXACT_PAIRS, len(pairs) // 2)))
            if self.problem.n_columns > _exact.MAX_ENUMERATED and (
                len(pairs) * len(free) * 20 > budget.work
            ):
                return
            core = Core(self.problem, pairs, free, held)
            taken, proved = _exact.solve_exactly(core.block, core.residual(self.target), budget)
            if taken is None:
                self.target = None if proved else self.target
                return
            guide = core.expand(taken)
            budget.spend(self.problem.count_work(guide))
            minimised = (
                bool(self.target.limits)
                and self.target.limits[-1].total < self.target.limits[-1].cost[self.best].sum()
            )
            if self.offer(guide) and proved and minimised:
                self.target = None
