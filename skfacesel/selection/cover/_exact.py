"""Solve a core exactly: by trying every set if it is narrow, else with CP-SAT."""

import sys

import numpy as np
from numpy.typing import NDArray

from skfacesel.selection.cover._core import Residual
from skfacesel.selection.cover._target import Budget, Mask

MAX_ENUMERATED = 20
_IMPORT_SECONDS = 1.0
_WORK_PER_DETERMINISTIC_SECOND = 3e6


def solve_exactly(block: Mask, residual: Residual, budget: Budget) -> tuple[Mask | None, bool]:
    """Return a solution or None, and whether it is proved the best or that there is none."""
    open_pairs = residual.need > 0
    block = block[open_pairs]
    residual = residual._replace(
        need=residual.need[open_pairs], penalty=residual.penalty[open_pairs]
    )
    solver = _enumerate if block.shape[1] <= MAX_ENUMERATED else _call_cp_sat
    return solver(block, residual, budget)


def _subset_sums(values: NDArray[np.int64]) -> NDArray[np.int64]:
    sums = np.zeros(1, dtype=np.int64)
    for value in values:
        sums = np.concatenate([sums, sums + value])
    return sums


def _enumerate(block: Mask, residual: Residual, budget: Budget) -> tuple[Mask | None, bool]:
    need, penalty, allowance, size, limits, minimise = residual
    bits = (1 << np.arange(block.shape[1])).astype(np.uint32)
    sets = np.arange(1 << len(bits), dtype=np.uint32)
    budget.spend(len(sets) * (1 + 4 * len(limits)) / 500)
    if size is not None:
        sets = sets[np.bitwise_count(sets) == size]
    for cost, total in limits:
        sets = sets[_subset_sums(cost)[sets] <= total]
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
    objective = _subset_sums(limits[-1].cost)[sets] if minimise and limits else short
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
