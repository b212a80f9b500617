"""Tabu search on a core: make the best swap, even a harmful one, and do not undo it soon."""

import math

import numpy as np
from numpy.typing import NDArray

from skfacesel.selection.cover._core import Residual
from skfacesel.selection.cover._target import Budget, Indices, Mask

_MAX_LEAVING = 16
_MAX_TIGHT = 2048
_MAX_MEAN_WEIGHT = 30
_LINGER_STEPS = 20
_PRESSURE_GROWTH = 1.1


class _SoftLimits:
    """The limits on cost, which the walk may pass at a price that grows while it does."""

    def __init__(self, residual: Residual, taken: Mask) -> None:
        self.costs = np.zeros((len(residual.limits), len(taken)), dtype=np.int64)
        self.totals = np.array([limit.total for limit in residual.limits], dtype=np.int64)
        self.units = np.ones(len(self.totals))
        for place, (cost, _) in enumerate(residual.limits):
            self.costs[place, :-1] = cost
            held = self.costs[place, taken] if taken.any() else self.costs[place]
            self.units[place] += np.abs(held).mean() if residual.size is None else held.std()
        self.prices = (self.costs / self.units[:, None]).astype(np.float32)
        self.pressure = np.ones(len(self.totals), dtype=np.float32)
        self.excess = np.zeros_like(self.totals)

    def passed(self, taken: Mask) -> bool:
        """Tell whether a set passes a limit, and adapt the prices."""
        if not len(self.totals):
            return False
        self.excess = self.costs @ taken - self.totals
        growth = np.where(self.excess > 0, _PRESSURE_GROWTH, 1 / _PRESSURE_GROWTH)
        self.pressure = np.minimum(np.maximum(self.pressure * growth, 1e-3), 1e9, dtype=np.float32)
        return bool(self.excess.max() > 0)

    def charge(self, benefit: NDArray[np.float32], leaving: Indices) -> None:
        """Take the price of each swap's excess off its benefit."""
        for price, excess, pressure in zip(
            self.prices, self.excess / self.units, self.pressure, strict=True
        ):
            benefit -= pressure * np.maximum(price - (price[leaving, None] - float(excess)), 0)


class Search:
    """A walk among sets that keeps its place and its weights from one target to the next.

    One product of the tight pairs' rows prices all swaps at once. A last, empty column stands for
    "nothing", so that adding and dropping are swaps too. If ``weighted``, a pair counts for more
    the longer it stays short.
    """

    def __init__(self, block: Mask, taken: Mask, weighted: bool, rng: np.random.Generator) -> None:
        self.weighted, self.tenure = weighted, 4 if weighted else min(20, block.shape[1] // 4)
        self.nothing = block.shape[1]
        self.rows = np.zeros((len(block), self.nothing + 1), dtype=np.int8)
        self.rows[:, :-1] = block
        self.columns = np.ascontiguousarray(self.rows.T)
        self.taken = np.append(taken, False)
        self.counts = self.columns[self.taken].sum(axis=0, dtype=np.int32)
        self.weights = np.ones(len(block), dtype=np.float32)
        self.frozen_until = np.zeros(len(self.taken), dtype=np.int64)
        self.rng, self.step = rng, 0

    def find(self, residual: Residual, budget: Budget) -> Mask | None:
        """Walk until the target is met, go on while that soon pays, and return the last find."""
        size, allowance = residual.size, residual.allowance
        if size is not None and not 0 <= size <= self.nothing:
            return None
        limits = _SoftLimits(residual, self.taken)
        found, last_step = None, math.inf
        while budget and self.step < last_step:
            slack = self.counts - residual.need
            tight = (slack <= 0).nonzero()[0]
            slack = slack[tight]
            broken, n_short = tight[slack < 0], 0
            if allowance and (n_short := residual.penalty[broken].sum()) <= allowance:
                broken = tight[slack + (residual.penalty[tight] > 0) < 0]
            surplus = None if size is None else int(np.count_nonzero(self.taken)) - size
            if limits.passed(self.taken) or len(broken) or surplus:
                self.weights[broken] += self.weighted
                self._swap(*self._best_swap(tight, slack < 0, surplus, limits))
                work = 40 + 40 * len(limits.totals) + len(self.counts) / 400
                budget.spend(work + (min(len(tight), _MAX_TIGHT) + 30) * self.nothing / 1200)
                continue
            found, last_step = self.taken[:-1].copy(), self.step + _LINGER_STEPS
            if residual.minimise and residual.limits:
                limits.totals[-1] += limits.excess[-1] - 1
            elif residual.minimise and n_short:
                allowance = n_short - 1
            else:
                break
        return found

    def _best_swap(
        self, tight: Indices, short: Mask, surplus: int | None, limits: _SoftLimits
    ) -> tuple[int, int]:
        """Return the columns to drop and add; ``surplus`` is None if the size is free."""
        if len(tight) > _MAX_TIGHT:
            sample = self.rng.choice(len(tight), _MAX_TIGHT, replace=False)
            tight, short = tight[sample], short[sample]
        block, weights = self.rows.take(tight, axis=0).astype(np.float32), self.weights[tight]
        if len(tight) and weights.sum() > _MAX_MEAN_WEIGHT * len(tight):
            self.weights = np.ceil(self.weights / 2)  # whole numbers keep the products exact
        loss = weights @ block
        leaving, barred = self._candidates(loss, surplus, limits)
        # The new column gains on the short pairs, and on those that the old one leaves short.
        exposed = block.T[leaving]
        exposed[:, short] = 1
        benefit = (exposed * weights) @ block
        benefit -= loss[leaving, None]
        limits.charge(benefit, leaving)
        benefit[:, barred] = -np.inf
        if leaving[-1] == self.nothing:
            benefit[-1, -1] = -np.inf
        place, new = divmod(int(benefit.argmax()), len(barred))
        return (self.nothing, self.nothing) if barred[new] else (leaving[place], new)

    def _candidates(
        self, loss: NDArray[np.float32], surplus: int | None, limits: _SoftLimits
    ) -> tuple[Indices, Mask]:
        """Return the columns that may leave, latest first, and flag those that may not join."""
        frozen = self.frozen_until > self.step
        leaving = (self.taken & ~frozen).nonzero()[0][::-1]
        if len(leaving) > _MAX_LEAVING:
            harm = loss - limits.pressure @ limits.prices if len(limits.totals) else loss
            leaving = leaving[harm[leaving].argsort(stable=True)[:_MAX_LEAVING]]
        barred = self.taken | frozen
        barred[-1] = surplus is not None
        if surplus is None:
            return np.append(leaving, self.nothing), barred
        if surplus < 0:
            return np.array([self.nothing]), barred
        if surplus > 0 or not len(leaving):
            barred[:] = True
            barred[-1] = not len(leaving)
        return (leaving if len(leaving) else np.array([self.nothing])), barred

    def _swap(self, old: int, new: int) -> None:
        self.step += 1
        self.taken[old], self.taken[new], self.taken[-1] = False, True, False
        self.counts += self.columns[new] - self.columns[old]
        chance = self.rng.random()
        self.frozen_until[old] = self.step + 1 + int(self.tenure * chance)
        self.frozen_until[new] = self.step + self.weighted + int(1024 * chance) % 2
