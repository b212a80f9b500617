"""The small dense problem that is left when most pairs are ignored and most columns are fixed."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skfacesel.selection.cover._problem import Problem
from skfacesel.selection.cover._target import Indices, Limit, Mask, Target


class Residual(NamedTuple):
    """A target in terms of a core's free columns.

    Each pair takes ``need`` of them. Where ``penalty`` is positive it may take one fewer, as long
    as the penalties of such pairs add up to ``allowance`` at most.
    """

    need: NDArray[np.int32]
    penalty: NDArray[np.int64]
    allowance: int
    size: int | None
    limits: tuple[Limit, ...]
    minimise: bool


class Core:
    """Some pairs against the ``free`` columns; the other columns stay as they are in ``chosen``."""

    def __init__(self, problem: Problem, pairs: Indices, free: Indices, chosen: Mask) -> None:
        self.problem, self.pairs, self.free = problem, pairs, free
        self.base = chosen.copy()
        self.base[free] = False
        self.block = problem.pairs.serves(pairs, free)
        held = problem.pairs.serves(pairs, np.flatnonzero(self.base))
        self._held = np.bitwise_count(np.packbits(held, axis=1)).sum(axis=1, dtype=np.int32)

    def residual(self, target: Target) -> Residual:
        """Take what the fixed columns provide off a target."""
        demand = self.problem.demand(self.pairs, target.levels)
        penalty = np.zeros(len(demand), dtype=np.int64)
        if target.short is not None:
            soft = demand > self.problem.demand(self.pairs, (target.alpha, target.beta))
            penalty[soft] = self.problem.pairs.multiplicity(self.pairs[soft])
        return Residual(
            (demand - self._held).astype(np.int32),
            penalty,
            target.short or 0,
            None if target.size is None else target.size - int(self.base.sum()),
            tuple(
                Limit(cost[self.free], total - int(cost[self.base].sum()))
                for cost, total in target.limits
            ),
            target.minimise,
        )

    def expand(self, taken: Mask) -> Mask:
        """Turn a choice of free columns into a set of all columns."""
        chosen = self.base.copy()
        chosen[self.free[taken]] = True
        return chosen
