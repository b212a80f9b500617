"""Linear ridge regression, by the quickest route that is accurate for the table."""

from typing import Any

import numpy as np

from skfacesel._ridge.arrays import Floats, add_row_products, column_norms, precisions
from skfacesel._ridge.dual import DualSystem
from skfacesel._ridge.problem import Problem, Solution
from skfacesel._ridge.spectral import solve_spectral
from skfacesel._ridge.svd import decompose


def fit_linear(X: Floats, problem: Problem, alpha: float | None) -> tuple[Solution, Floats]:
    """Return the solution, and its coefficients for columns of unit norm.

    An ``alpha`` of None asks for the penalty of least leave-one-out error.
    """
    peak = float(max(X.max(), -X.min()))
    if peak and not 1e-9 < peak < 1e9:  # squares might overflow or vanish
        scaled = min(alpha / peak / peak, 1e300) if alpha else alpha
        (coef, intercept, chosen), standardised = fit_linear(X / peak, problem, scaled)
        return Solution(coef / peak, intercept, alpha or chosen * peak * peak), standardised

    n_rows, n_columns = X.shape
    # The rows' Gram matrix is the quicker route well before it is the smaller one.
    if n_columns >= min(n_rows, max(n_rows / 2, 500)):
        for dtype in precisions(X):
            if fit := _fit_by_rows(X, problem, alpha, dtype):
                return fit
    return _fit_by_columns(X, problem, alpha)


def _fit_by_rows(
    X: Floats, problem: Problem, alpha: float | None, dtype: Any
) -> tuple[Solution, Floats] | None:
    gram = np.zeros((len(X), len(X)), dtype, order="F")
    for block, _ in problem.prepare_blocks(X, dtype):
        gram = add_row_products(gram, block)
    solution, resolved = DualSystem(gram, problem).solve(alpha)
    if not resolved:
        return None
    dual = solution.coef.astype(dtype)
    parts = [
        (block.T @ dual, mean, column_norms(block))
        for block, mean in problem.prepare_blocks(X, dtype)
    ]
    coef, mean, norms = (
        np.concatenate(part, dtype=np.float64) for part in zip(*parts, strict=True)
    )
    return problem.restore(solution._replace(coef=coef), mean), coef * norms[:, None]


def _fit_by_columns(X: Floats, problem: Problem, alpha: float | None) -> tuple[Solution, Floats]:
    prepared, mean = problem.prepare(X)
    norms = column_norms(prepared)
    varies = norms > 0
    if not varies.all():
        prepared = prepared[:, varies]
    rounding = problem.rounding(norms, mean, X.dtype)
    solution = solve_spectral(decompose(prepared, norms[varies], rounding[varies]), problem, alpha)
    coef = np.zeros((X.shape[1], problem.targets.shape[1]))
    coef[varies] = solution.coef
    return problem.restore(solution._replace(coef=coef), mean), coef * norms[:, None]
