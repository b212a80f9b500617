"""Operations on large tables that spare the memory of a copy."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

Floats = NDArray[np.floating[Any]]

_BLOCK_ROWS = 64


def add_row_products(gram: Floats, columns: Floats, sign: float = 1.0) -> Floats:
    """Add ``sign * columns @ columns.T`` to the lower triangle of ``gram``, in place."""
    update = linalg.get_blas_funcs("syrk", (gram,))
    flipped = not columns.flags.f_contiguous  # BLAS then reads the array as it lies
    factor = columns.T if flipped else columns
    return update(sign, factor, beta=1.0, c=gram, trans=flipped, lower=True, overwrite_c=True)


def precisions(X: Floats) -> list[type[np.floating]]:
    """List the types to try in turn: float32 takes half the time, and is nearly always enough."""
    return [np.float32, np.float64] if X.dtype == np.float32 else [np.float64]


def column_norms(columns: Floats) -> Floats:
    """Return the Euclidean norms, without a temporary copy."""
    return np.sqrt(np.einsum("ij,ij->j", columns, columns))


def unit_rows(X: Floats, dtype: Any) -> Floats:
    """Return the rows at length 1; a row of zeros stays, and so has cosine 0 with every row."""
    units = np.empty(X.shape, dtype)
    for start in range(0, len(X), _BLOCK_ROWS):
        rows, out = X[start : start + _BLOCK_ROWS], units[start : start + _BLOCK_ROWS]
        # Dividing by the largest entry first keeps squares from overflowing.
        peaks = np.maximum(rows.max(axis=1), -rows.min(axis=1))[:, None]
        np.divide(rows, np.where(peaks > 0, peaks, 1), out=out, dtype=np.result_type(X, out))
        out /= np.maximum(np.sqrt(np.vecdot(out, out)), 1)[:, None]
    return units
