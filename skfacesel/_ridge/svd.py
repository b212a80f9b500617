"""A thin SVD that is quick on tall tables, and accurate whatever the units of the columns."""

import math
from typing import NamedTuple

import numpy as np
from scipy import linalg

from skfacesel._ridge.arrays import Floats, column_norms


class SVD(NamedTuple):
    """The table is ``left * values @ right.T``."""

    left: Floats
    values: Floats
    right: Floats


def decompose(table: Floats, norms: Floats, rounding: Floats) -> SVD:
    """Return the SVD without the directions that are only rounding error.

    ``norms`` are those of the columns, none zero, and ``rounding`` those of their possible errors.
    """
    n_rows, n_columns = table.shape
    if n_columns == 0:
        return SVD(table, np.empty(0), np.empty((0, 0)))
    if n_rows > n_columns and (svd := _by_gram_matrix(table, norms, rounding)):
        return svd
    # Rank is judged with every column at the same precision, so small units do not pass for noise.
    left, values, right = linalg.svd(table / rounding, full_matrices=False, check_finite=False)
    real = values > max(1, values[0] * math.sqrt(table.size) * np.finfo(np.float64).eps)
    turn, values, right = _rescale(values[real], right[real].T, rounding)
    return SVD(left[:, real] @ turn, values, right)


def _by_gram_matrix(table: Floats, norms: Floats, rounding: Floats) -> SVD | None:
    """Return None if columns are nearly, but not exactly, collinear: squares lose such detail."""
    alike = norms.max() < 30 * norms.min()
    units = np.full_like(norms, norms.max()) if alike else norms
    squares, right = np.linalg.eigh(table.T @ table / np.outer(units, units))
    clear = squares > 1e-7 * squares[-1]
    doubtful = right[:, ~clear] / units[:, None]
    noise = column_norms(doubtful * rounding[:, None]) + 1e-11
    if (column_norms(table @ doubtful) > noise).any():
        return None
    values, right = np.sqrt(squares[clear]), right[:, clear]
    whitening = right / values / units[:, None]
    if alike:
        return SVD(table @ whitening, values * units[0], right)
    turn, values, right = _rescale(values, right, units)
    return SVD(table @ (whitening @ turn), values, right)


def _rescale(values: Floats, right: Floats, units: Floats) -> SVD:
    """Take the SVD of ``diag(values) @ right.T @ diag(units)``.

    Sorting, and a pivoted QR, keep the small singular values accurate beside huge ones.
    """
    if len(values) == 0:
        return SVD(np.empty((0, 0)), values, right)
    order = np.argsort(-units)
    graded = (right * values * units[:, None])[order]
    basis, triangle, pivots = linalg.qr(graded, mode="economic", pivoting=True)
    # Divide and conquer is much the quicker, but only accurate relative to the largest value.
    driver = "gesdd" if abs(triangle[-1, -1] / triangle[0, 0]) > 1e-8 else "gesvd"
    inner, values, turn = linalg.svd(triangle, lapack_driver=driver)
    return SVD(turn.T[np.argsort(pivots)], values, (basis @ inner)[np.argsort(order)])
