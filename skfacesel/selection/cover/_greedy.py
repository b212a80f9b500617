"""Build and tidy sets greedily. Columns are in order of merit, and ties go to the earlier one."""

import numpy as np
from numpy.typing import NDArray

from skfacesel.selection.cover._problem import Problem, tightest
from skfacesel.selection.cover._target import Budget, Indices, Mask, Target

_BLOCK_VALUES = 1 << 24
_BATCHES = 8
# Weights are whole numbers up to this, so that their float32 sums are exact and ties are true.
_TOP_WEIGHT = 1024


def cover(
    problem: Problem, start: Mask, target: Target, cost: NDArray[np.int64], budget: Budget
) -> Mask:
    """Extend a set until it meets alpha and beta, then drop the columns that it can spare."""
    full = _complete(problem, start | problem.forced(target), target, cost, budget)
    if budget.seconds <= 0:
        return full
    # Pruning sees the tightest pairs only, so its result may need completing again.
    lean = _complete(problem, _prune(problem, full, target, cost), target, cost, budget)
    return lean if cost[lean].sum() <= cost[full].sum() else full


def fill(problem: Problem, start: Mask, size: int, budget: Budget) -> Mask:
    """Extend a set to ``size`` columns, favouring the least covered pairs of different classes."""
    chosen = start.copy()
    while (room := size - int(chosen.sum())) > 0 and budget.seconds > 0:
        slack = problem.slack(chosen, (size, 0))
        pairs = tightest(slack, problem.block_height, below=0)
        if not len(pairs):
            break
        quota = min(room, max(2, room // 3))
        _extend(problem, chosen, pairs, -slack[pairs], quota, np.ones(len(chosen)))
    chosen[np.flatnonzero(~chosen)[: size - chosen.sum()]] = True
    return chosen


def _complete(
    problem: Problem, start: Mask, target: Target, cost: NDArray[np.int64], budget: Budget
) -> Mask:
    chosen = start.copy()
    price = np.maximum(cost, 1e-3)
    while True:
        slack = problem.slack(chosen, target.levels)
        pairs = tightest(slack, problem.block_height, below=0)
        if not len(pairs):
            return chosen
        if budget.seconds <= 0:
            return np.ones_like(chosen)
        _extend(problem, chosen, pairs, -slack[pairs], max(3, -int(slack.min())), price)


def _extend(
    problem: Problem, chosen: Mask, pairs: Indices, lack: NDArray, quota: int, price: NDArray
) -> None:
    """Add up to ``quota`` columns in place, for pairs that each ``lack`` some."""
    block = problem.pairs.serves(pairs).astype(np.float32)
    available = block @ ~chosen
    lack = lack.astype(np.float32)
    # With few picks to go only the worst pairs count; with many, all that may become the worst.
    sharpness = 1.5 / np.sqrt(quota)
    batch = -(-quota // _BATCHES)
    while quota > 0 and (needy := (lack > 0) & (available > 0)).any():
        urgency = np.exp(sharpness * np.minimum(lack - lack[needy].max(), 0))
        gain = (np.ceil(_TOP_WEIGHT * urgency) * needy).astype(np.float32) @ block / price
        gain[chosen] = 0
        count = min(batch, quota)
        picks = gain.argmax(keepdims=True) if count == 1 else np.argsort(-gain, stable=True)[:count]
        picks = picks[gain[picks] > 0]
        chosen[picks] = True
        served = block[:, picks].sum(axis=1)
        lack -= served
        available -= served
        quota -= len(picks)


def _prune(problem: Problem, start: Mask, target: Target, cost: NDArray[np.int64]) -> Mask:
    chosen = start.copy()
    columns = np.flatnonzero(chosen)
    columns = columns[np.argsort(cost[columns], stable=True)[::-1]]
    slack = problem.slack(chosen, target.levels)
    pairs = tightest(slack, _BLOCK_VALUES // 4 // max(1, len(columns)))
    block, slack = problem.pairs.serves(pairs, columns), slack[pairs]
    spare = ~block[slack == 0].any(axis=0)
    while spare.any():
        dropped = spare.argmax()
        chosen[columns[dropped]] = spare[dropped] = False
        served = block[:, dropped]
        slack -= served
        spare &= ~block[served & (slack == 0)].any(axis=0)
    return chosen


def upgrade(
    problem: Problem, start: Mask, target: Target, cost: NDArray[np.int64], budget: Budget
) -> Mask:
    """Swap columns for earlier ones that cost no more, while the target is still met."""
    if start.all() or budget.seconds <= 0:
        return start
    chosen = start.copy()
    slack = problem.slack(chosen, target.levels)
    pairs = tightest(slack, _BLOCK_VALUES // problem.n_columns)
    # A pair that is excused from the next alpha must at least keep what it has.
    block, slack = problem.pairs.serves(pairs), np.maximum(slack[pairs], 0)
    swapped = True
    while swapped:
        swapped, tight = False, np.flatnonzero(slack == 0)
        for old in np.flatnonzero(chosen)[::-1]:
            if budget.seconds <= 0:
                break
            exposed = tight[block[tight, old]]
            # Nearly all rivals fail on the first few pairs.
            rivals = np.flatnonzero(block[exposed[:16], :old].all(axis=0) & ~chosen[:old])
            rivals = rivals[cost[rivals] <= cost[old]]
            if len(rivals) and len(rivals := rivals[block[np.ix_(exposed, rivals)].all(axis=0)]):
                chosen[[old, rivals[0]]] = False, True
                slack += block[:, rivals[0]]
                slack -= block[:, old]
                swapped, tight = True, np.flatnonzero(slack == 0)
    return chosen if problem.meets(chosen, target) else start
