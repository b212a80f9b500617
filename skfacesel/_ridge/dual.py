"""Ridge regression from the rows' Gram matrix, by a few Cholesky factorisations.

One factorisation and its inverse give a penalty's exact leave-one-out error for about a
fifteenth of the time of an eigendecomposition, and the search seldom needs more than five.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import linalg

from skfacesel._ridge.arrays import Floats
from skfacesel._ridge.problem import Problem

_STEP = 4.0  # between neighbouring penalties; the error is flat near its minimum
_NEGLIGIBLE = 1e-3  # a relative change in the error


class DualFit(NamedTuple):
    """One coefficient for each prepared row, and whether the Gram matrix had digits enough."""

    coef: Floats
    alpha: float
    resolved: bool


class Trial(NamedTuple):
    """A penalty's leave-one-out error, and the degrees of freedom it leaves per row."""

    loss: float
    alpha: float
    freedom: float
    coef: Floats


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
        np.fill_diagonal(self._work, self.gram.diagonal() + alpha / self.unit)
        cholesky = linalg.get_lapack_funcs("potrf", (self._work,))
        factor, failed = cholesky(self._work, lower=True, overwrite_a=True, clean=False)
        return None if failed else factor

    def _coefficients(self, factor: Floats) -> Floats:
        targets = self.problem.targets.astype(factor.dtype)
        return linalg.cho_solve((factor, True), targets, check_finite=False).astype(np.float64)

    def try_penalty(self, alpha: float) -> Trial:
        """Fit with one penalty; a row's held-out residual is its coefficient over a diagonal."""
        factor = self._factorise(alpha)
        if factor is None:
            return Trial(math.inf, alpha, 0.0, np.zeros_like(self.problem.targets))
        coef = self._coefficients(factor)
        invert = linalg.get_lapack_funcs("trtri", (factor,))
        inverse, _ = invert(factor, lower=True, overwrite_c=True)
        relative = alpha / self.unit
        diagonal = np.einsum("ij,ij->j", inverse, inverse) - self.centring / (1 + relative)
        diagonal = np.maximum(diagonal, self.eps / (1 + relative))
        loss = float(((coef / diagonal[:, None]) ** 2).sum())
        return Trial(loss, alpha, 1 - relative * float(diagonal.mean()), coef / self.unit)

    def search(self) -> DualFit:
        """Walk from a moderate penalty to the one of least leave-one-out error."""
        if self.energy <= self.smallest_penalty:  # no row can be told from another
            return DualFit(np.zeros_like(self.problem.targets), 0.0, resolved=False)
        highest = max(self.problem.largest_penalty(self.energy), self.smallest_penalty)
        start = best = trial = self.try_penalty(min(self.unit / _STEP, highest))
        resolved = False
        while not resolved and trial.alpha / _STEP >= self.smallest_penalty:
            trial = self.try_penalty(trial.alpha / _STEP)
            gain = 1 - trial.loss / best.loss if best.loss else 0.0
            if gain > 0:
                best = trial
            # While most directions are still shut out, a level stretch may lead to a lower one.
            resolved = gain < (_NEGLIGIBLE if trial.freedom > 0.25 else -0.1)
        trial = start
        while best is trial and trial.alpha * _STEP <= highest * (1 + _NEGLIGIBLE):
            trial = self.try_penalty(trial.alpha * _STEP)
            if trial.loss < best.loss:
                best = trial
        return DualFit(best.coef, best.alpha, resolved)

    def solve(self, alpha: float | None) -> DualFit:
        """Fit with the given penalty, or with the best one for None."""
        if alpha is None:
            return self.search()
        factor = self._factorise(alpha)
        if factor is not None and (alpha >= self.smallest_penalty or self._is_regular(factor)):
            return DualFit(self._coefficients(factor) / self.unit, alpha, resolved=True)
        return DualFit(np.empty(0), alpha, resolved=False)

    def _is_regular(self, factor: Floats) -> bool:
        estimate = linalg.get_lapack_funcs("pocon", (factor,))
        least_eigenvalue, _ = estimate(factor, 1.0, uplo="L")  # or somewhat less
        return bool(least_eigenvalue * self.unit > 100 * self.smallest_penalty)

    def solve_singular(self, alpha: float) -> Floats:
        """Return the coefficients of least norm, where ``solve`` finds the penalty too small."""
        shifted = self.gram + alpha / self.unit * np.eye(len(self.gram))
        inverse = linalg.pinvh(shifted, atol=self.smallest_penalty / self.unit, lower=True)
        return inverse @ self.problem.targets / self.unit
