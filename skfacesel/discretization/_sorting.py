"""Sort columns and keep track of their rows, two to three times as fast as ``argsort``."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class SortedColumns(NamedTuple):
    """Each column's row numbers in sorted order, and whether a larger value follows each."""

    rows: NDArray[np.int64]  # (n_columns, n_rows)
    rises: NDArray[np.bool_]  # (n_columns, n_rows)
    missing: NDArray[np.int64]  # (n_columns,): how many of the last rows hold NaN


def sort_columns(block: NDArray[Any]) -> SortedColumns:
    """Sort each column of a float32 or float64 block of shape (n_rows, n_columns)."""
    exact, missing = _ordered_integers(block.copy(order="K"))
    # The row number rides in the lowest bits of the key, which float32 leaves free.
    row_bits = (len(block) - 1).bit_length()
    keys = exact.T.astype(np.int64, order="C")
    if block.dtype == np.float32:
        keys <<= row_bits
    else:
        keys &= -1 << row_bits
    keys |= np.arange(len(block))
    keys.sort()
    rows = keys & ((1 << row_bits) - 1)
    keys >>= row_bits
    rises = _rises(keys)
    if block.dtype == np.float32 or rises[:, :-1].all():
        return SortedColumns(rows, rises, missing)
    # Keys that look equal may differ in the bits that made room for the row number.
    keys = np.take_along_axis(exact.T, rows, axis=1)
    for column in np.flatnonzero((keys[:, 1:] < keys[:, :-1]).any(axis=1)):
        order = keys[column].argsort(kind="stable")
        rows[column], keys[column] = rows[column, order], keys[column, order]
    return SortedColumns(rows, _rises(keys), missing)


def _ordered_integers(block: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.int64]]:
    """Turn floats, in place, into integers of the same order; also count each column's NaN."""
    is_nan = np.isnan(block)
    integers = block.view(f"i{block.itemsize}")
    largest = np.iinfo(integers.dtype).max
    # From sign and magnitude to two's complement, which also makes -0.0 equal to 0.0.
    signs = integers >> (8 * block.itemsize - 1)
    integers &= largest
    integers ^= signs
    integers -= signs
    if not is_nan.any():
        return integers, np.zeros(block.shape[1], dtype=np.int64)
    integers[is_nan] = largest
    return integers, is_nan.sum(axis=0)


def _rises(keys: NDArray[np.signedinteger]) -> NDArray[np.bool_]:
    rises = np.empty(keys.shape, dtype=bool)
    np.not_equal(keys.ravel()[1:], keys.ravel()[:-1], out=rises.ravel()[:-1])
    rises[:, -1] = False
    return rises
