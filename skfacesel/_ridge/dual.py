"""Ridge regression from the rows' Gram matrix, by a few Cholesky factorisations.

One factorisation and its inverse give a penalty's exact leave-one-out error for a small part of
the cost of an eigendecomposition, and the search needs only a few.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import linalg

from skfacesel._ridge.arrays import Floats
from skfacesel._ridge.problem import Problem, Solution

_STEP = 4.0  # between neighbouring penalties; the error is flat near its minimum
_NEGLIGIBLE = 1e-3  # a relative change in the error


class Trial(NamedTuple):
    """A penalty's leave-one-out error, and the degrees of freedom it leaves per row."""

    loss: float
    freedom: float
    solution: Solution


class DualSystem:
    """The equations ``(gram + alpha I) coef = targets``, for many penalties.

    ``gram`` holds the products of the prepared rows in its lower triangle, with zeros above, in
    Fortran order. It is overwritten. ``cancelled`` is the size of the trace before any
    subtraction that made the matrix, since its rounding error is in proportion to that.
    """

    def __init__(self, gram: Floats, problem: Problem, cancelled: float = 0.0) -> None:
        self.problem = problem
        self.energy = float(np.trace(gram, dtype=np.float64))
        self.eps = float(np.finfo(gram.dtype).eps)
        self.unit = max(self.energy, self.eps * cancelled) / len(gram) or 1.0
        gram /= self.unit
        # Centring leaves one eigenvalue at zero. The targets have no part in its direction, so it
        # can be raised to 1, where it does not spoil the condition.
        self.centring = problem.shares * problem.fit_intercept
        add_outer = linalg.get_blas_funcs("syr", (gram,))
        self.gram = add_outer(1.0, np.sqrt(self.centring), a=gram, lower=True, overwrite_a=True)
        size = max(float(np.linalg.norm(self.gram)) * self.unit, cancelled / math.sqrt(len(gram)))
        self.smallest_penalty = 50 * self.eps * size
        self._work = np.empty_like(self.gram)

    def _factorise(self, alpha: float) -> Floats | None:
        np.copyto(self._work, self.gram)
        relative = min(alpha / self.unit, self.eps**-4)  # beyond that it could only overflow
        np.fill_diagonal(self._work, self.gram.diagonal() + relative)
        cholesky = linalg.get_lapack_funcs("potrf", (self._work,))
        factor, failed = cholesky(self._work, lower=True, overwrite_a=True, clean=False)
        return None if failed else factor

    def _coefficients(self, factor: Floats) -> Floats:
        targets = self.problem.targets.astype(factor.dtype)
        return linalg.cho_solve((factor, True), targets, check_finite=False).astype(np.float64)

    def _try_penalty(self, alpha: float) -> Trial:
        """Fit with one penalty; a row's held-out residual is its coefficient over a diagonal."""
        factor = self._factorise(alpha)
        if factor is None:
            return Trial(math.inf, 0.0, self.problem.zero_solution(len(self.gram)))
        coef = self._coefficients(factor)
        invert = linalg.get_lapack_funcs("trtri", (factor,))
        inverse, _ = invert(factor, lower=True, overwrite_c=True)
        relative = alpha / self.unit
        diagonal = np.einsum("ij,ij->j", inverse, inverse) - self.centring / (1 + relative)
        diagonal = np.maximum(diagonal, self.eps / (1 + relative))
        residuals = coef / diagonal[:, None]
        slack = relative * diagonal  # 1 less the leverage
        shift = self.problem.intercept_shift(residuals[..., None], slack[:, None], slice(None))
        solution = Solution(coef / self.unit, shift[:, 0], alpha)
        return Trial(float((residuals**2).sum()), 1 - float(slack.mean()), solution)

    def _search(self) -> tuple[Solution, bool]:
        """Walk from a moderate penalty to the one of least leave-one-out error."""
        if self.energy <= self.smallest_penalty:  # no row can be told from another
            return self.problem.zero_solution(len(self.gram)), False
        highest = max(self.problem.penalty_ceiling * self.energy, self.smallest_penalty)
        alpha = start = min(max(self.unit / _STEP, self.smallest_penalty), highest)
        best = trial = self._try_penalty(start)
        resolved = False
        while not resolved and (alpha := alpha / _STEP) >= self.smallest_penalty:
            trial = self._try_penalty(alpha)
            # While most directions are still shut out, a level stretch may lead to a lower one.
            resolved = trial.loss >= best.loss * (1 - _NEGLIGIBLE if trial.freedom > 0.25 else 1.1)
            best = min(best, trial, key=lambda each: each.loss)
        resolved = resolved or trial.freedom > 0.75  # a lower penalty would add little
        alpha = start
        while best.solution.alpha == alpha and (alpha := alpha * _STEP) <= highest * 1.001:
            best = min(best, self._try_penalty(alpha), key=lambda each: each.loss)
        return best.solution, resolved

    def solve(self, alpha: float | None) -> tuple[Solution, bool]:
        """Fit with the given penalty, or with the best one for None.

        Returns one coefficient for each prepared row, and whether the Gram matrix had digits
        enough for that penalty, or for the whole search.
        """
        if alpha is None:
            return self._search()
        solution = self.problem.zero_solution(len(self.gram))._replace(alpha=alpha)
        factor = self._factorise(alpha)
        if factor is None or (alpha < self.smallest_penalty and not self._is_regular(factor)):
            return solution, False
        return solution._replace(coef=self._coefficients(factor) / self.unit), True

    def _is_regular(self, factor: Floats) -> bool:
        estimate = linalg.get_lapack_funcs("pocon", (factor,))
        least_eigenvalue, _ = estimate(factor, 1.0, uplo="L")  # or somewhat less
        return bool(least_eigenvalue * self.unit > 100 * self.smallest_penalty)

    def solve_singular(self, alpha: float) -> Floats:
        """Return the coefficients of least norm, where ``solve`` finds the penalty too small."""
        shifted = self.gram + alpha / self.unit * np.eye(len(self.gram))
        inverse = linalg.pinvh(shifted, atol=self.smallest_penalty / self.unit, lower=True)
        return inverse @ self.problem.targets / self.unit
