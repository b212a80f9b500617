"""Ridge regression through singular vectors: for tall tables, and for all ill-conditioned ones."""

import math

import numpy as np

from skfacesel._ridge.arrays import Floats
from skfacesel._ridge.problem import Problem, Solution
from skfacesel._ridge.svd import SVD

_PENALTIES_PER_DECADE = 3
_BLOCK_VALUES = 2**16


def solve_spectral(svd: SVD, problem: Problem, alpha: float | None) -> Solution:
    """Solve the prepared problem; None asks for the penalty of least leave-one-out error."""
    left, values, right = svd
    projected = left.T @ problem.targets
    shift = np.zeros_like(problem.target_mean)
    if alpha is None and len(values):
        alphas = _candidates(values**2, problem)
        losses, shifts = _leave_one_out(svd, projected, problem, alphas)
        alpha, shift = float(alphas[losses.argmin()]), shifts[:, losses.argmin()]
    alpha = alpha or 0.0
    return Solution((right / (values + alpha / values)) @ projected, shift, alpha)


def _candidates(squares: Floats, problem: Problem) -> Floats:
    """Span the spectrum, down to a penalty that shrinks no direction by more than 1%."""
    highest = problem.penalty_ceiling * squares.sum()
    decades = math.log10(highest) - math.log10(min(squares.min(), highest)) + 2
    return highest * 10 ** -(np.arange(decades * _PENALTIES_PER_DECADE + 1) / _PENALTIES_PER_DECADE)


def _leave_one_out(
    svd: SVD, projected: Floats, problem: Problem, alphas: Floats
) -> tuple[Floats, Floats]:
    """Return each penalty's squared held-out error, and its shift of the intercepts."""
    (n_rows, rank), n_outputs = svd.left.shape, projected.shape[1]
    # What the penalty takes away is summed apart from what no fit reaches: no digits cancel.
    damping = alphas / (svd.values[:, None] ** 2 + alphas)
    taken = (projected[:, :, None] * damping[:, None, :]).reshape(rank, -1)
    losses, shifts = np.zeros(len(alphas)), np.zeros((n_outputs, len(alphas)))
    block = max(64, _BLOCK_VALUES // max(taken.shape))
    for start in range(0, n_rows, block):
        rows = slice(start, start + block)
        left = svd.left[rows]
        squared = left**2
        residuals = (left @ taken).reshape(-1, n_outputs, len(alphas))
        slack = squared @ damping  # 1 less the leverage
        if rank + problem.fit_intercept < n_rows:
            residuals += (problem.targets[rows] - left @ projected)[:, :, None]
            leverage = squared.sum(axis=1) + problem.fit_intercept * problem.shares[rows]
            slack += np.maximum(1 - leverage, np.finfo(np.float64).eps)[:, None]
        residuals /= slack[:, None, :]
        losses += np.einsum("ioa,ioa->a", residuals, residuals)
        if problem.recentring:
            shifts += problem.intercept_shift(residuals, slack, rows)
    return losses, shifts
