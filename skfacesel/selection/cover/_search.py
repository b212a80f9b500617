"""Local search on a core: make the best swap, and weigh up the pairs that stay short."""

import numpy as np
from numpy.typing import NDArray

from skfacesel.selection.cover._core import Residual
from skfacesel.selection.cover._target import Budget, Mask

P = dict(R=24, C=512, TABU=3, STAY=1, FOCUS=1, DECAY=0.5, MAXW=30, MINIMA=0, LAM=0.1, ROWS=512)
_LINGER = 20
_FORBIDDEN = np.float32(-1e30)


class Search:
    """A walk among sets that keeps its place and its weights from one target to the next.

    One product of the tight pairs' rows prices every swap at once. A last, empty column stands
    for "nothing", so that adding and dropping are swaps too.
    """

    def __init__(self, block: Mask, taken: Mask, rng: np.random.Generator) -> None:
        self.rows = np.zeros((len(block), block.shape[1] + 1), dtype=np.int8)
        self.rows[:, :-1] = block
        self.columns = np.ascontiguousarray(self.rows.T)
        self.nothing = block.shape[1]
        self.taken = np.append(taken, False)
        self.counts = self.columns[self.taken].sum(axis=0, dtype=np.int32)
        self.weights = np.ones(len(block), dtype=np.float32)
        self.frozen_until = np.zeros(len(self.taken), dtype=np.int64)
        self.rng, self.step = rng, 0

    def find(self, residual: Residual, budget: Budget) -> Mask | None:
        """Walk until the target is met, go on while that improves, and return the last find."""
        need, penalty, allowance, size, limits = residual
        if size is not None and not 0 <= size <= self.nothing:
            return None
        costs = np.array([np.append(cost, 0) for cost, _ in limits]).reshape(-1, len(self.taken))
        totals = np.array([total for _, total in limits], dtype=np.int64)
        units = np.array([self._unit(cost, size) for cost in costs])
        prices = (costs / units[:, None]).astype(np.float32)
        pressure = np.ones(len(limits), dtype=np.float32)
        found, patience = None, np.inf
        while budget and self.step < patience:
            slack = self.counts - need
            tight = np.flatnonzero(slack <= 0)
            slack = slack[tight]
            short = tight[slack < 0]
            excess = costs @ self.taken - totals if limits else totals
            surplus = 0 if size is None else np.count_nonzero(self.taken) - size
            broken = short[(penalty[short] == 0) | (slack[slack < 0] < -1)] if allowance else short
            n_short = penalty[short].sum() if allowance else 0
            if n_short > allowance:
                broken = short
            if not (len(broken) or surplus or (excess > 0).any()):
                found, patience = self.taken[:-1].copy(), self.step + _LINGER
                if limits and (size is not None or len(limits) > 1 or LINGER_COST):
                    totals[-1] += excess[-1] - 1
                elif n_short:
                    allowance = n_short - 1
                else:
                    break
                continue
            self.weights[broken] += 1
            pressure *= np.where(excess > 0, 1 + P["LAM"], 1 / (1 + P["LAM"]))
            np.clip(pressure, 1e-3, 1e9, out=pressure)
            self._move(
                tight, slack < 0, broken, size, surplus, prices, excess / units, pressure, budget
            )
        return found

    def _unit(self, cost: NDArray[np.int64], size: int | None) -> float:
        held = cost[self.taken] if self.taken.any() else cost
        return max(1.0, float(held.mean() if size is None else held.std()))

    def _move(self, tight, is_short, broken, size, surplus, prices, excess, pressure, budget):
        self.step += 1
        if len(tight) > 4 * P["ROWS"]:
            keep = self.rng.random(len(tight)) < 4 * P["ROWS"] / len(tight)
            tight, is_short = tight[keep], is_short[keep]
        block = self.rows[tight].astype(np.float32)
        weights = self.weights[tight]
        budget.spend(
            60
            + len(self.counts) / 300
            + (len(tight) + 20) * len(self.taken) / 1200
            + 50 * len(prices)
        )
        free = self.frozen_until <= self.step
        loss = weights @ block
        leaving = np.flatnonzero(self.taken & free)[::-1]
        if not len(leaving):
            leaving = np.flatnonzero(self.taken)[::-1]
        if len(leaving) > P["R"]:
            key = loss[leaving] - (pressure @ prices[:, leaving] if len(prices) else 0)
            leaving = leaving[np.argpartition(key, P["R"])[: P["R"]]]
        joining = ~self.taken & free
        if P["FOCUS"] and len(broken):
            joining &= self.rows[broken[int(self.rng.random() * len(broken))]].view(bool)
        joining[-1] = size is None
        if surplus > 0 or not (joining.any() or surplus):
            joining[:] = False
            joining[-1] = True
        if surplus < 0 or not len(leaving):
            leaving = np.array([self.nothing])
            if not joining[:-1].any():
                joining[:-1] = ~self.taken[:-1]
        elif size is None:
            leaving = np.append(leaving, self.nothing)
        joining = np.flatnonzero(joining)
        if not len(joining):
            return
        exposed = block.T[leaving]
        exposed[:, is_short] = 1
        exposed *= weights
        benefit = (exposed @ block)[:, joining]
        benefit -= loss[leaving, None]
        for price, over, weight in zip(prices, excess, pressure, strict=True):
            benefit -= weight * np.maximum(
                price[joining] - price[leaving, None] + np.float32(over), 0
            )
        if leaving[-1] == joining[-1]:
            benefit[-1, -1] = _FORBIDDEN
        out, in_ = divmod(int(benefit.argmax()), len(joining))
        old, new = leaving[out], joining[in_]
        self.taken[old], self.taken[new] = False, True
        self.taken[-1] = False
        self.counts += self.columns[new] - self.columns[old]
        self.frozen_until[old] = self.step + 2 + int(self.rng.random() * P["TABU"])
        self.frozen_until[new] = self.step + 1 + P["STAY"] + int(self.rng.random() * 2)
        if self.step % 64 == 0 and len(tight) and weights.mean() > P["MAXW"]:
            self.weights = np.ceil(self.weights * np.float32(P["DECAY"]))


LINGER_COST = False
