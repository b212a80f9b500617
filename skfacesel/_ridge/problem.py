"""What a ridge regression is asked to fit, and what it answers."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from skfacesel._ridge.arrays import Floats

_BLOCK_COLUMNS = 1024


class Solution(NamedTuple):
    """Coefficients (n_inputs, n_outputs), intercepts (n_outputs,) and the penalty behind them."""

    coef: Floats
    intercept: Floats
    alpha: float


def _recentring_strength(labels: NDArray[np.intp], shares: Floats) -> float:
    if np.ptp(shares) <= 1e-9 * shares.max():
        return 0.0
    # A lone row against one other class is missed outright when held out, so the true bias may be
    # anything from none to all that it shows.
    _, counts = np.unique(labels, return_counts=True)
    return 0.5 if len(counts) == 2 and counts.min() == 1 else 1.0


def _penalty_ceiling(labels: NDArray[np.intp], shares: Floats) -> float:
    """Bound the search for a penalty, as a share of the prepared rows' sum of squares.

    A class of one row is never recognised without that row, so leave-one-out asks for an infinite
    penalty, under which the largest class takes every prediction. The lightest class's share is
    about the most that its own direction can hold, so a penalty up to it leaves that direction
    standing. Where most classes are lone rows, the bound is what gets chosen, and is set lower.
    """
    counts = np.bincount(labels)
    lightest = float(np.bincount(labels, shares)[counts > 0].min())
    return lightest / 16 if np.median(counts[counts > 0]) == 1 else lightest


@dataclass(frozen=True)
class Problem:
    """Targets of -1 and +1 with row weights, recast as a plain regression through the origin.

    Rows are centred, which takes an unpenalised intercept out, and multiplied by the roots of
    their weights. ``targets`` has had this done; ``prepare`` does it to columns of X.
    """

    targets: Floats
    target_mean: Floats
    shares: Floats  # the weights over their sum
    roots: Floats  # the roots of the weights
    fit_intercept: bool
    penalty_ceiling: float
    recentring: float  # how much of `intercept_shift` to apply

    @classmethod
    def from_labels(
        cls, labels: NDArray[np.intp], n_classes: int, weights: Floats, fit_intercept: bool
    ) -> Self:
        """Code each class against the rest; two classes need only the second one's column."""
        coded = np.arange(n_classes) if n_classes > 2 else np.array([1])
        signs = np.where(labels[:, None] == coded, 1.0, -1.0)
        shares, roots = weights / weights.sum(), np.sqrt(weights)
        mean = shares @ signs if fit_intercept else np.zeros(len(coded))
        ceiling = _penalty_ceiling(labels, shares)
        recentring = fit_intercept * _recentring_strength(labels, shares)
        targets = (signs - mean) * roots[:, None]
        return cls(targets, mean, shares, roots, fit_intercept, ceiling, recentring)

    def prepare(self, X: Floats, dtype: Any = np.float64) -> tuple[Floats, Floats]:
        """Return a centred, weighted copy of the columns, and the means taken from them."""
        if self.fit_intercept:
            # Going by way of one row makes constant columns exactly zero.
            prepared = np.subtract(X, X[0], dtype=dtype)
            # Not `@`: numpy's BLAS threads would spin against SciPy's, which takes the blocks next.
            shift = np.einsum("i,ij->j", self.shares.astype(dtype), prepared)
            prepared -= shift
            mean = np.add(X[0], shift, dtype=np.float64)
        else:
            prepared, mean = X.astype(dtype), np.zeros(X.shape[1])
        if (self.roots != 1).any():
            prepared *= self.roots.astype(dtype)[:, None]
        return prepared, mean

    def prepare_blocks(self, X: Floats, dtype: Any) -> Iterator[tuple[Floats, Floats]]:
        """Prepare a few columns at a time, so that a wide table is never copied whole."""
        for start in range(0, X.shape[1], _BLOCK_COLUMNS):
            yield self.prepare(X[:, start : start + _BLOCK_COLUMNS], dtype)

    def intercept_shift(self, residuals: Floats, slack: Floats, rows: slice) -> Floats:
        """Return these rows' part of the weighted mean held-out residual, for each output.

        On a wide table the fit passes through every row whatever its weight, so weights alone do
        little for a rare class. Held-out rows still show the bias, and the intercept can undo it.

        ``residuals`` are prepared and held out, of shape (rows, outputs, penalties); ``slack`` is
        1 less the leverage, of shape (rows, penalties). Holding out a heavy row also tips the
        balance of the classes, which is no bias of the full fit, so that part is taken off.
        """
        shares = self.shares[rows, None]
        tipping = slack * shares / np.maximum(1 - shares, 1e-12)
        factors = self.recentring * shares / self.roots[rows, None] * (1 - tipping)
        return np.einsum("ia,ioa->oa", factors, residuals)

    def restore(self, solution: Solution, mean: Floats) -> Solution:
        """Turn a solution for prepared columns into one for columns with the given means."""
        intercept = solution.intercept + self.target_mean - mean @ solution.coef
        return solution._replace(intercept=intercept)

    def zero_solution(self, n_inputs: int) -> Solution:
        """Return the answer for prepared inputs that are all zero."""
        return Solution(np.zeros((n_inputs, len(self.target_mean))), 0 * self.target_mean, 0.0)

    def rounding(self, norms: Floats, mean: Floats, dtype: Any) -> Floats:
        """Bound the norm of the rounding error in prepared columns once stored as ``dtype``."""
        uncentred = np.hypot(norms, mean * np.linalg.norm(self.roots))
        return 2 * float(np.finfo(dtype).eps) * uncentred
