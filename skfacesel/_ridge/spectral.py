"""Ridge regression through singular vectors: for tall tables, and for all ill-conditioned ones."""

import math

import numpy as np
from scipy import linalg

from skfacesel._ridge.arrays import Floats
from skfacesel._ridge.problem import Problem

_EPS = float(np.finfo(np.float64).eps)
_PENALTIES_PER_DECADE = 3
_BLOCK_VALUES = 2**17


def decompose(prepared: Floats, rounding: Floats) -> tuple[Floats, Floats, Floats]:
    """Return a thin SVD ``U, s, V`` without the directions that are only rounding error.

    ``rounding`` is the norm of the error that each column may carry. No column may be zero.
    """
    n_rows, n_columns = prepared.shape
    if n_rows > n_columns:
        squares, right = np.linalg.eigh(prepared.T @ prepared)
        if squares[0] > max(1e-7 * squares[-1], rounding.max() ** 2):
            values = np.sqrt(squares)
            return prepared @ (right / values), values, right
    # Rank is judged with every column at the same precision, so that small units do not pass for
    # noise. A second, smaller SVD then restores the units; it keeps small singular values
    # accurate if the columns come largest first.
    order = np.argsort(-rounding)
    left, values, right = linalg.svd(prepared[:, order] / rounding[order], full_matrices=False)
    rank = np.count_nonzero(values > max(1, values[0] * math.sqrt(prepared.size) * _EPS))
    core = values[:rank, None] * right[:rank] * rounding[order]
    right, values, turn = _graded_svd(core.T)
    return left[:, :rank] @ turn.T, values, right[np.argsort(order)]


def _graded_svd(tall: Floats) -> tuple[Floats, Floats, Floats]:
    """Take the SVD of a matrix whose rows fall in size by many orders of magnitude."""
    if tall.size == 0:
        return tall, np.empty(0), np.empty((0, 0))
    basis, triangle, pivots = linalg.qr(tall, mode="economic", pivoting=True)
    # Divide and conquer, the default, gives small singular values only to within the largest.
    left, values, right = linalg.svd(triangle, lapack_driver="gesvd")
    return basis @ left, values, right[:, np.argsort(pivots)]


def leave_one_out_losses(left: Floats, squares: Floats, problem: Problem, alphas: Floats) -> Floats:
    """Return each penalty's weighted sum of squared leave-one-out residuals."""
    n_rows, n_outputs = problem.targets.shape
    projected = left.T @ problem.targets
    # What the penalty takes away is summed apart from what no fit reaches: no digits cancel.
    damping = alphas / (squares[:, None] + alphas)
    taken = (projected[:, :, None] * damping[:, None, :]).reshape(len(squares), -1)
    spans_all = len(squares) + problem.fit_intercept >= n_rows
    losses = np.zeros(len(alphas))
    block = max(64, _BLOCK_VALUES // max(taken.shape))
    for start in range(0, n_rows, block):
        rows = slice(start, start + block)
        squared = left[rows] ** 2
        residuals = (left[rows] @ taken).reshape(-1, n_outputs, len(alphas))
        slack = squared @ damping
        if not spans_all:
            residuals += (problem.targets[rows] - left[rows] @ projected)[:, :, None]
            leverage = squared.sum(axis=1) + problem.fit_intercept * problem.shares[rows]
            slack += np.maximum(1 - leverage, _EPS)[:, None]
        losses += (np.einsum("ioa,ioa->ia", residuals, residuals) / slack**2).sum(axis=0)
    return losses


def _best_penalty(left: Floats, squares: Floats, problem: Problem) -> float:
    highest = problem.largest_penalty(squares.sum())
    decades = math.log10(highest) - math.log10(min(squares.min(), highest)) + 3
    alphas = highest * 10 ** -np.arange(0, decades, 1 / _PENALTIES_PER_DECADE)
    return float(alphas[leave_one_out_losses(left, squares, problem, alphas).argmin()])


def solve_spectral(
    prepared: Floats, rounding: Floats, problem: Problem, alpha: float | None
) -> tuple[Floats, float]:
    """Return the coefficients and the penalty; None asks for the best by leave-one-out."""
    coef = np.zeros((prepared.shape[1], problem.targets.shape[1]))
    if len(rounding):
        left, values, right = decompose(prepared, rounding)
        if len(values):
            if alpha is None:
                alpha = _best_penalty(left, values**2, problem)
            coef = (right / (values + alpha / values)) @ (left.T @ problem.targets)
    return coef, alpha or 0.0
