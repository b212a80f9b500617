"""Searches for the k columns that serve a ridge regression best.

All take ``columns`` of shape (n_columns, n_rows), each of length 1, prepared ``targets`` of shape
(n_rows, n_outputs) and a positive penalty, and return indices into ``columns``.
"""

import itertools
import math

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from skfacesel._ridge.arrays import Floats, add_row_products, unit_rows
from skfacesel._ridge.problem import Problem

Indices = NDArray[np.intp]

_EXHAUSTIVE_WORK = 1e9  # entries of the systems solved: some tens of seconds
_BATCH_VALUES = 2**18


def unit_columns(X: Floats, problem: Problem, alpha: float) -> tuple[Floats, float]:
    """Return the prepared columns at length 1, and a safe penalty.

    The penalty is raised just enough that rounding error cannot pass for a direction in the data,
    and kept low enough that squared weights cannot underflow.
    """
    n_rows, n_columns = X.shape
    eps = float(np.finfo(X.dtype).eps)
    alpha = min(max(alpha, 10 * eps, 1e-13 * n_columns), 1e12)
    dtype = X.dtype if n_columns > n_rows and alpha > 100 * eps * n_columns else np.float64
    blocks = [unit_rows(block.T, dtype) for block, _ in problem.prepare_blocks(X, dtype)]
    return np.concatenate(blocks), alpha


def _solve(gram: Floats, alpha: float, targets: Floats) -> Floats:
    shifted = np.array(gram, order="F")
    np.fill_diagonal(shifted, gram.diagonal() + alpha)
    factor = linalg.cho_factor(shifted, lower=True, overwrite_a=True, check_finite=False)
    return linalg.cho_solve(factor, targets, check_finite=False)


def _weakest(coef: Floats, k: int, step: float) -> Indices:
    """Pick a share of the columns beyond ``k``, weakest first; of equally weak ones, the later."""
    strengths = np.einsum("ij,ij->i", coef, coef)
    n_dropped = max(1, int(step * (len(coef) - k)))
    limit = np.partition(strengths, n_dropped - 1)[n_dropped - 1]
    weak = np.flatnonzero(strengths <= limit)[::-1]
    return weak[np.argsort(strengths[weak], stable=True)[:n_dropped]]


def eliminate(columns: Floats, targets: Floats, k: int, alpha: float, step: float) -> Indices:
    """Refit, and drop the share ``step`` of the surplus that has the smallest weights, until k.

    Returns all indices: the k that are left, then the others from the last dropped to the first.
    ``columns`` is overwritten.
    """
    n_rows = columns.shape[1]
    targets = targets.astype(columns.dtype)
    indices = np.arange(len(columns))
    eliminated = []
    # While columns outnumber rows, keep the rows' Gram matrix and take dropped columns out of it.
    if len(indices) > n_rows:
        gram = add_row_products(np.zeros((n_rows, n_rows), columns.dtype, order="F"), columns.T)
    while len(indices) > max(k, n_rows):
        dropped = _weakest(columns @ _solve(gram, alpha, targets), k, step)
        eliminated.append(indices[dropped])
        n_left = len(indices) - len(dropped)
        if n_left > max(k, n_rows):
            gram = add_row_products(gram, columns[dropped].T, sign=-1.0)
        # Filling the gaps from the end moves few columns, where closing them would move all.
        gaps = dropped[dropped < n_left]
        last = np.setdiff1d(np.arange(n_left, len(indices)), dropped, assume_unique=True)
        columns[gaps], indices[gaps] = columns[last], indices[last]
        columns, indices = columns[:n_left], indices[:n_left]
    if len(indices) > k:
        gram, products = columns @ columns.T, columns @ targets
    while len(indices) > k:
        dropped = _weakest(_solve(gram.T, alpha, products), k, step)
        eliminated.append(indices[dropped])
        kept = np.ones(len(indices), dtype=bool)
        kept[dropped] = False
        gram, products, indices = gram[kept].compress(kept, axis=1), products[kept], indices[kept]
    return np.concatenate([*eliminated, indices])[::-1]


def forward(columns: Floats, targets: Floats, k: int, alpha: float) -> Indices:
    """Add, k times, the column that lowers the penalised squared error most.

    This is Gram-Schmidt: each choice is projected out of the targets and of all other columns,
    of which only the lengths and the products with the targets need be kept.
    """
    targets = targets.astype(columns.dtype)
    products = targets.T @ columns.T
    squared_lengths = np.full(len(columns), 1 + alpha)
    basis = np.empty((k, columns.shape[1]), columns.dtype)
    chosen = np.empty(k, dtype=np.intp)
    for count in range(k):
        gains = np.einsum("ij,ij->j", products, products) / squared_lengths
        gains[chosen[:count]] = -1
        best = chosen[count] = gains.argmax()
        direction = columns[best] - (basis[:count] @ columns[best]) @ basis[:count]
        basis[count] = direction / math.sqrt(squared_lengths[best])
        overlaps = columns @ basis[count]
        products -= np.outer(basis[count] @ targets, overlaps)
        squared_lengths = np.maximum(squared_lengths - overlaps**2, alpha)
    return chosen


def exhaustive(columns: Floats, targets: Floats, k: int, alpha: float) -> Indices:
    """Try every subset of k columns for the least penalised squared error."""
    if k == 1:
        return forward(columns, targets, k, alpha)
    n_columns, system_size = len(columns), k * (k + targets.shape[1])
    log_subsets = math.lgamma(n_columns + 1) - math.lgamma(k + 1) - math.lgamma(n_columns - k + 1)
    most_subsets = _EXHAUSTIVE_WORK / max(system_size, 100)
    if log_subsets > math.log(most_subsets):
        raise ValueError(
            f"An exhaustive search for {k} of {n_columns:,} features would try about "
            f"10^{log_subsets / math.log(10):.1f} subsets; the limit at this k is "
            f"{most_subsets:,.0f}. Use method='forward' or method='eliminate'."
        )
    gram, products = columns @ columns.T + alpha * np.eye(n_columns), columns @ targets
    entries = itertools.chain.from_iterable(itertools.combinations(range(n_columns), k))
    batch_entries = k * max(1, _BATCH_VALUES // system_size)
    best, best_gain = np.arange(k), -math.inf
    while len(batch := np.fromiter(itertools.islice(entries, batch_entries), np.intp)):
        subsets = batch.reshape(-1, k)
        coef = np.linalg.solve(gram[subsets[:, :, None], subsets[:, None, :]], products[subsets])
        gains = np.einsum("sko,sko->s", coef, products[subsets])
        if gains.max() > best_gain:
            best, best_gain = subsets[gains.argmax()], gains.max()
    return best
