"""Ridge regression with the kernel exp(gamma * cosine similarity)."""

from typing import Any

import numpy as np

from skfacesel._ridge.dual import DualSystem, add_row_products, precisions
from skfacesel._ridge.problem import Floats, Problem, Solution

_BLOCK_ROWS = 64


def unit_rows(X: Floats) -> Floats:
    """Return the rows at length 1; a row of zeros stays, and so has cosine 0 with every row."""
    units = np.empty(X.shape, X.dtype)
    for start in range(0, len(X), _BLOCK_ROWS):
        rows, out = X[start : start + _BLOCK_ROWS], units[start : start + _BLOCK_ROWS]
        peaks = np.maximum(rows.max(axis=1), -rows.min(axis=1))[:, None]
        np.divide(rows, np.where(peaks > 0, peaks, 1), out=out)  # no square can overflow now
        out /= np.maximum(np.sqrt(np.vecdot(out, out)), 1)[:, None]
    return units


def kernel_scores(X: Floats, units: Floats, gamma: float, coef: Floats) -> Floats:
    """Return the kernel of ``X`` with the training rows ``units``, times the coefficients."""
    cosines = unit_rows(X).astype(units.dtype, copy=False) @ units.T
    return np.exp(np.multiply(cosines, gamma, dtype=np.float64)) @ coef


def _prepared_kernel(
    units: Floats, gamma: float, problem: Problem, dtype: Any
) -> tuple[Floats, Floats]:
    """Return the lower triangle of the centred, weighted kernel, and its means before that."""
    n_rows = len(units)
    kernel = add_row_products(np.zeros((n_rows, n_rows), dtype, order="F"), units)
    blocks = [slice(start, start + _BLOCK_ROWS) for start in range(0, n_rows, _BLOCK_ROWS)]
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


def fit_kernel(units: Floats, gamma: float, problem: Problem, alpha: float | None) -> Solution:
    """Return one coefficient per row and output; None asks for the best penalty."""
    for dtype in precisions(units):
        kernel, mean = _prepared_kernel(units, gamma, problem, dtype)
        system = DualSystem(kernel, problem)
        coef, chosen, resolved = system.solve(alpha)
        if resolved:
            break
    if not resolved and alpha is not None:
        coef = system.solve_singular(alpha)
    coef = coef * problem.roots[:, None]
    if problem.fit_intercept:  # the coefficients sum to zero, but for rounding
        coef -= problem.shares[:, None] * coef.sum(axis=0)
    return Solution(coef, problem.target_mean - mean @ coef, chosen)
