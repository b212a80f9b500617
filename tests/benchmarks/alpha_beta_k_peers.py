"""The whole model in CP-SAT and in HiGHS, beside AlphaBetaKSelector, on one PubFig05 problem.

Each solver runs in a process of its own, which is ended if it overruns its limit.
"""

import resource
import subprocess
import sys
import time

import numpy as np

from skfacesel import AlphaBetaKSelector
from tests.benchmarks.alpha_beta_k import load_instance
from tests.benchmarks.harness import print_table

ALPHA, LIMIT, PATIENCE = 20, 20, 45


def whole_matrix(X, y):
    return (X[y == 0, None] != X[y == 1]).reshape(-1, X.shape[1])


def ours(X, y):
    selector = AlphaBetaKSelector(ALPHA, 0, discretizer=None).fit(X, y)
    return selector.k_, selector.lower_bound_


def cp_sat(X, y):
    from ortools.sat.python import cp_model

    model, solver = cp_model.CpModel(), cp_model.CpSolver()
    taken = np.array([model.new_bool_var("") for _ in X.T], dtype=object)
    for serving in whole_matrix(X, y):
        model.add(cp_model.LinearExpr.sum(taken[serving].tolist()) >= ALPHA)
    model.minimize(cp_model.LinearExpr.sum(taken.tolist()))
    solver.parameters.num_workers, solver.parameters.max_time_in_seconds = 2, LIMIT
    found = solver.solve(model) in (cp_model.OPTIMAL, cp_model.FEASIBLE)
    return solver.objective_value if found else None, solver.best_objective_bound


def highs(X, y):
    from scipy.optimize import LinearConstraint, milp
    from scipy.sparse import csr_array

    rows = LinearConstraint(csr_array(whole_matrix(X, y)), lb=ALPHA)
    ones, options = np.ones(X.shape[1]), {"time_limit": LIMIT}
    result = milp(ones, integrality=ones, bounds=(0, 1), constraints=rows, options=options)
    return result.fun, result.mip_dual_bound


SOLVERS = {"AlphaBetaKSelector": ours, "CP-SAT": cp_sat, "HiGHS": highs}


def run_apart(name):
    command = [sys.executable, "-m", __spec__.name, name]
    try:
        return name, *subprocess.check_output(command, timeout=PATIENCE, text=True).split()
    except subprocess.TimeoutExpired:
        return name, None, None, f"ended at {PATIENCE}", ""


if __name__ == "__main__":
    if len(sys.argv) == 1:
        print_table(["Solver", "Size", "Bound", "Seconds", "Peak MB"], map(run_apart, SOLVERS))
    else:
        instance, start = load_instance(), time.perf_counter()
        size, bound = SOLVERS[sys.argv[1]](*instance)
        megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1000
        print(size, bound, f"{time.perf_counter() - start:.1f}", megabytes)
