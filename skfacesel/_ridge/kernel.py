"""Ridge regression with the kernel exp(gamma * cosine similarity)."""

import math

import numpy as np

from skfacesel._ridge.arrays import Floats, add_row_products, precisions, unit_rows
from skfacesel._ridge.dual import DualSystem
from skfacesel._ridge.problem import Problem, Solution

_BLOCK_COLUMNS = 64


def kernel_scores(X: Floats, units: Floats, gamma: float, coef: Floats) -> Floats:
    """Return the kernel of ``X`` with the training rows ``units``, times the coefficients."""
    cosines = unit_rows(X, units.dtype) @ units.T
    return np.exp(np.multiply(cosines, gamma, dtype=np.float64)) @ coef


def _prepared_kernel(units: Floats, gamma: float, problem: Problem) -> tuple[Floats, Floats]:
    """Return the lower triangle of the centred, weighted kernel, and its means before that."""
    n_rows, dtype = len(units), units.dtype
    kernel = add_row_products(np.zeros((n_rows, n_rows), dtype, order="F"), units)
    blocks = [slice(start, start + _BLOCK_COLUMNS) for start in range(0, n_rows, _BLOCK_COLUMNS)]
    kernel *= gamma
    np.expm1(kernel, out=kernel)  # the kernel less 1, which keeps the zeros above the diagonal
    shift, mean = np.full(n_rows, -0.5, dtype), np.zeros(n_rows)
    if problem.fit_intercept:
        shares = problem.shares.astype(dtype)
        mean += kernel @ shares + shares @ kernel - kernel.diagonal() * shares
        shift = (mean - problem.shares @ mean / 2).astype(dtype)
        mean += 1
    roots = problem.roots.astype(dtype)
    for block in blocks:
        below = slice(block.start, None)
        centred = kernel[below, block] - shift[below, None] - shift[block]
        kernel[below, block] = np.tril(centred * roots[below, None] * roots[block])
    return kernel, mean


def fit_kernel(
    X: Floats, gamma: float, problem: Problem, alpha: float | None
) -> tuple[Solution, Floats]:
    """Return a solution with one coefficient per row, and the unit rows that it needs.

    An ``alpha`` of None asks for the penalty of least leave-one-out error.
    """
    uncentred_trace = math.exp(gamma) * float(problem.roots @ problem.roots)
    for dtype in precisions(X):
        units = unit_rows(X, dtype)
        kernel, mean = _prepared_kernel(units, gamma, problem)
        system = DualSystem(kernel, problem, cancelled=uncentred_trace)
        solution, resolved = system.solve(alpha)
        if resolved:
            break
    coef = solution.coef if resolved or alpha is None else system.solve_singular(alpha)
    coef = coef * problem.roots[:, None]
    if problem.fit_intercept:  # the coefficients sum to zero, but for rounding
        coef -= problem.shares[:, None] * coef.sum(axis=0)
    return problem.restore(solution._replace(coef=coef), mean), units
