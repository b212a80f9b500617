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
    lightest_class: float  # its share of the weight

    @classmethod
    def from_labels(
        cls, labels: NDArray[np.intp], n_classes: int, weights: Floats, fit_intercept: bool
    ) -> Self:
        """Code each class against the rest; two classes need only the second one's column."""
        coded = np.arange(n_classes) if n_classes > 2 else np.array([1])
        signs = np.where(labels[:, None] == coded, 1.0, -1.0)
        shares, roots = weights / weights.sum(), np.sqrt(weights)
        mean = shares @ signs if fit_intercept else np.zeros(len(coded))
        class_shares = np.bincount(labels, shares)
        lightest = float(class_shares[class_shares > 0].min())
        return cls((signs - mean) * roots[:, None], mean, shares, roots, fit_intercept, lightest)

    def prepare(self, X: Floats, dtype: Any = np.float64) -> tuple[Floats, Floats]:
        """Return a centred, weighted copy of the columns, and the means taken from them."""
        if self.fit_intercept:
            # Going by way of one row makes constant columns exactly zero.
            prepared = np.subtract(X, X[0], dtype=dtype)
            shift = self.shares.astype(dtype) @ prepared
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

    def rounding(self, norms: Floats, mean: Floats, dtype: Any) -> Floats:
        """Bound the norm of the rounding error in prepared columns once stored as ``dtype``."""
        uncentred = np.hypot(norms, mean * np.linalg.norm(self.roots))
        return 2 * float(np.finfo(dtype).eps) * uncentred

    def largest_penalty(self, energy: float) -> float:
        """Bound the search for a penalty, given the sum of squares of the prepared rows.

        A class of one row is never recognised without that row, so leave-one-out asks for an
        infinite penalty, under which the largest class takes every prediction. The bound is the
        lightest class's share of the energy: the most that its own direction can be expected
        to hold, and so the largest penalty that leaves that direction standing.
        """
        return self.lightest_class * energy
