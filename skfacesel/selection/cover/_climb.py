"""Improve a set for one stage, until no better one can exist or the budget ends."""

from collections.abc import Callable

import numpy as np

from skfacesel.selection.cover import _exact
from skfacesel.selection.cover._bounds import Relaxation, relax
from skfacesel.selection.cover._core import Core
from skfacesel.selection.cover._problem import Problem, tightest
from skfacesel.selection.cover._search import Search
from skfacesel.selection.cover._target import Budget, Indices, Mask, Target

Aim = Callable[[Mask], Target | None]

_SEARCH_PAIRS = 8192
_SEARCH_WIDTHS = (512, 512, 320, 1024)
_DENSE, _FEW = 0.25, 128
_WALK_WORK_PER_COLUMN = 2500
_EXACT_PAIRS = 128
_CP_SAT_WIDTH = 500
_CP_SAT_WORK_PER_COLUMN = 2000


class Climb:
    """One stage. ``aim`` gives the target that beats a set; ``target`` is None once none can."""

    def __init__(self, problem: Problem, best: Mask, aim: Aim, rng: np.random.Generator) -> None:
        self.problem, self.best, self.aim, self.rng = problem, best, aim, rng
        self.target = aim(best)
        self.relaxation: Relaxation | None = None
        self._failed_walks = 0

    def offer(self, chosen: Mask) -> bool:
        """Take a set as the best one if it meets the target on all pairs."""
        if self.target is None or not self.problem.meets(chosen, self.target):
            return False
        self.best, self.target = chosen, self.aim(chosen)
        self._try_bound()
        return True

    def bound(self, budget: Budget) -> None:
        """Relax the target, which may already refute it."""
        if self.target:
            self.relaxation = relax(self.problem, self.target, self.best, budget)
            self._try_bound()

    def _try_bound(self) -> None:
        if self.target and self.relaxation and self.relaxation.refutes(self.target):
            self.target = None

    def search(self, budget: Budget) -> None:
        """Walk among the columns that the relaxation leaves most in doubt."""
        start, pairs = self.best, np.empty(0, dtype=np.intp)
        while self.target and self.relaxation and budget:
            slack = self.problem.slack(start, self.target.levels)
            fresh = tightest(slack, _SEARCH_PAIRS // (4 if len(pairs) else 1))
            pairs = np.union1d(pairs, fresh) if len(pairs) < 8 * _SEARCH_PAIRS else fresh
            flip_cost, favoured = self.relaxation.flip_cost(self.target)
            doubt = np.where(start == favoured, -flip_cost, np.inf)
            width = _SEARCH_WIDTHS[self._failed_walks % len(_SEARCH_WIDTHS)]
            free = np.sort(np.argsort(-doubt, stable=True)[:width])
            budget.spend(500 + len(pairs) * (len(free) + start.sum() / 4) / 500)
            core = Core(self.problem, pairs, free, start)
            start = self._walk(core, start, budget.part(1, _WALK_WORK_PER_COLUMN * width))

    def _walk(self, core: Core, start: Mask, budget: Budget) -> Mask:
        """Search one core, and return where to go on: a set that failed on other pairs, if any."""
        # Weights on the pairs usually help, but blur the search for a few columns that each serve
        # many pairs. Every third walk tries the other way.
        dense = np.count_nonzero(core.block) > _DENSE * core.block.size
        plain = dense and start.sum() < _FEW and not (self.target and self.target.limits)
        weighted = plain == (self._failed_walks % 3 == 2)
        search = Search(core.block, start[core.free], weighted, self.rng)
        while self.target:
            taken = search.find(core.residual(self.target), budget)
            if taken is None:
                self._failed_walks += 1
                break
            chosen = core.expand(taken)
            budget.spend(self.problem.count_work(chosen))
            if not self.offer(chosen):
                return chosen
        return self.best

    def settle(self, budget: Budget, *, use_cp_sat: bool = False) -> None:
        """Solve exactly, on a growing choice of pairs, if few enough columns are left open.

        Leaving pairs out only adds solutions, so to find none is a proof.
        """
        guide = self.best
        pairs = self.relaxation.pairs if self.relaxation else np.empty(0, dtype=np.intp)
        while (target := self.target) and budget:
            held, free = self._fix(target)
            width = min(_CP_SAT_WIDTH, budget.work / _CP_SAT_WORK_PER_COLUMN) if use_cp_sat else 0
            size = None if target.size is None else target.size - int(held.sum())
            if len(free) > width and not _exact.can_enumerate(len(free), size):
                return
            slack = self.problem.slack(guide, target.levels)
            slack[pairs[pairs < len(slack)]] = np.iinfo(slack.dtype).max
            pairs = np.union1d(pairs, tightest(slack, max(_EXACT_PAIRS, len(pairs) // 2)))
            core = Core(self.problem, pairs, free, held)
            taken, proved = _exact.solve_exactly(core.block, core.residual(target), budget)
            if taken is None:
                self.target = None if proved else target
                return
            guide = core.expand(taken)
            budget.spend(self.problem.count_work(guide))
            if self.offer(guide) and proved and target.minimise and target.limits:
                self.target = None

    def _fix(self, target: Target) -> tuple[Mask, Indices]:
        """Return the columns that all solutions hold, and those that some may."""
        held = self.problem.forced(target)
        if self.relaxation is None:
            return held, np.flatnonzero(~held)
        needed, barred = self.relaxation.fixed(target)
        return held | needed, np.flatnonzero(~(held | needed | barred))
