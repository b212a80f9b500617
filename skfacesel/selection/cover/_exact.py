"""Solve a core exactly: by trying every set if there are few, else with CP-SAT."""

import math
import sys

import numpy as np
from numpy.typing import NDArray

from skfacesel.selection.cover._core import Residual
from skfacesel.selection.cover._target import Budget, Integers, Mask

_MAX_SETS = 1 << 20
_BITS_OF_BYTE = np.arange(256)[:, None] >> np.arange(8) & 1
_IMPORT_SECONDS = 1.0
_WORK_PER_DETERMINISTIC_SECOND = 3e6


def can_enumerate(width: int, size: int | None) -> bool:
    """Tell whether the sets of ``width`` columns, all or of one size, are few and fit a word."""
    if width >= 64:
        return False
    return (2**width if size is None else 4 * math.comb(width, max(0, size))) <= _MAX_SETS


def solve_exactly(block: Mask, residual: Residual, budget: Budget) -> tuple[Mask | None, bool]:
    """Return a solution or None, and whether it is proved the best or that there is none."""
    open_pairs = residual.need > 0
    block = block[open_pairs]
    residual = residual._replace(
        need=residual.need[open_pairs], penalty=residual.penalty[open_pairs]
    )
    solver = _enumerate if can_enumerate(block.shape[1], residual.size) else _call_cp_sat
    return solver(block, residual, budget)


def _all_sets(bits: Integers, size: int | None) -> Integers:
    """Return the sets of some columns, all or those of one size, as a rising list of words."""
    if size is None:
        return np.arange(1 << len(bits), dtype=bits.dtype)
    if not 0 <= size <= len(bits):
        return bits[:0]
    sets = np.zeros(1, dtype=bits.dtype)
    for taken in range(size):
        # Each set grows by a higher column, which leaves room for those still to come.
        highest = range(taken, len(bits) - size + taken + 1)
        sets = np.concatenate([sets[: math.comb(top, taken)] | bits[top] for top in highest])
    return sets


def _costs(sets: Integers, cost: NDArray[np.int64]) -> NDArray[np.int64]:
    """Add up each set's costs, a byte of its word at a time."""
    totals = np.zeros(len(sets), dtype=np.int64)
    for start in range(0, len(cost), 8):
        part = cost[start : start + 8]
        totals += (_BITS_OF_BYTE[:, : len(part)] @ part).take(sets >> start & 255)
    return totals


def _enumerate(block: Mask, residual: Residual, budget: Budget) -> tuple[Mask | None, bool]:
    need, penalty, allowance, size, limits, minimise = residual
    word: type[np.signedinteger] = np.int32 if block.shape[1] < 32 else np.int64
    bits = 1 << np.arange(block.shape[1], dtype=word)
    sets = _all_sets(bits, size)
    budget.spend(len(sets) * (1 + 4 * len(limits)) / 500)
    for cost, total in limits:
        sets = sets[_costs(sets, cost) <= total]
    # The pairs with the least to spare come first, since they rule out the most sets.
    order = np.argsort(block.sum(axis=1) - need)
    patterns = block @ bits
    short = np.zeros(len(sets), dtype=np.int64)
    while len(order) and len(sets):
        if not budget:
            return None, False
        pairs, order = np.split(order, [1 + (1 << 16) // len(sets)])
        budget.spend(20 + (len(pairs) + 2) * len(sets) / 400)
        lack = need[pairs, None] - np.bitwise_count(patterns[pairs, None] & sets)
        if (soft := penalty[pairs] > 0).any():
            short += np.einsum("p,ps->s", penalty[pairs], lack > 0)
        alive = (lack <= soft[:, None]).all(axis=0) & (short <= allowance)
        sets, short = sets[alive], short[alive]
    if not len(sets):
        return None, True
    objective = _costs(sets, limits[-1].cost) if minimise and limits else short
    return sets[objective.argmin()] & bits > 0, True


def _call_cp_sat(block: Mask, residual: Residual, budget: Budget) -> tuple[Mask | None, bool]:
    # Neither the import nor building the model can be interrupted.
    setup = 5000 + 5 * block.sum()
    budget.spend(setup)
    if not budget or budget.seconds < setup / 1e6 + _IMPORT_SECONDS * (
        "ortools.sat" not in sys.modules
    ):
        return None, False
    from ortools.sat.python import cp_model

    need, penalty, allowance, size, limits, minimise = residual
    total, weighted = cp_model.LinearExpr.sum, cp_model.LinearExpr.weighted_sum
    model = cp_model.CpModel()
    taken = np.array([model.new_bool_var("") for _ in range(block.shape[1])], dtype=object)
    excused = {pair: model.new_bool_var("") for pair in np.flatnonzero(penalty).tolist()}
    for pair, serving in enumerate(block):
        model.add(total([*taken[serving], excused.get(pair, 0)]) >= int(need[pair]))
    if size is not None:
        model.add(total(list(taken)) == size)
    objective = weighted(list(excused.values()), penalty[penalty > 0].tolist())
    model.add(objective <= allowance)
    for cost, most in limits:
        objective = weighted(list(taken), cost.tolist())
        model.add(objective <= most)
    if minimise:
        model.minimize(objective)

    solver = cp_model.CpSolver()
    solver.parameters.num_workers = 1  # several would race, and the winner varies
    solver.parameters.linearization_level = 2
    solver.parameters.absolute_gap_limit = 0
    solver.parameters.catch_sigint_signal = False
    solver.parameters.max_deterministic_time = budget.work / _WORK_PER_DETERMINISTIC_SECOND
    solver.parameters.max_time_in_seconds = max(0, budget.seconds)
    status = solver.solve(model)
    budget.spend(solver.response_proto.deterministic_time * _WORK_PER_DETERMINISTIC_SECOND)
    if status not in (cp_model.OPTIMAL, cp_model.FEASIBLE):
        return None, status == cp_model.INFEASIBLE
    return np.array([solver.boolean_value(flag) for flag in taken]), status == cp_model.OPTIMAL
