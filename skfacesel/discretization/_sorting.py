"""Sort columns with each value's row number or label packed into its key.

Plain integer sorts are vectorised, and two to five times as fast as ``argsort``.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class SortedColumns(NamedTuple):
    """Each column's rows in sorted order, and whether a larger value follows each."""

    tags: NDArray[Any]  # (n_columns, n_rows): row numbers or labels
    rises: NDArray[np.bool_]  # (n_columns, n_rows)
    missing: NDArray[np.int64]  # (n_columns,): how many rows hold NaN; they come last


def sort_rows(block: NDArray[Any]) -> SortedColumns:
    """Sort the row numbers by each column of a float32 or float64 block (n_rows, n_columns)."""
    return _sort_rows(*_ordered_integers(block))


def sort_labels(block: NDArray[Any], labels: NDArray[Any]) -> SortedColumns:
    """Sort the labels by each column: twice as fast, where value and label fit in 32 bits."""
    integers, missing = _ordered_integers(block)
    label_bits = int(labels.max()).bit_length()
    if block.dtype == np.float32 and max(integers.max(), -integers.min()) < 1 << 31 - label_bits:
        integers <<= label_bits
        keys = np.ascontiguousarray(integers.T)
        return SortedColumns(*_sort_with_tags(keys, labels, label_bits), missing)
    rows, rises, _ = _sort_rows(integers, missing)
    return SortedColumns(labels.take(rows), rises, missing)


def _sort_rows(integers: NDArray[Any], missing: NDArray[np.int64]) -> SortedColumns:
    row_bits = (len(integers) - 1).bit_length()
    keys = integers.T.astype(np.int64, order="C")
    if has_room := integers.dtype == np.int32:
        keys <<= row_bits
    else:
        keys &= -1 << row_bits
    rows, rises = _sort_with_tags(keys, np.arange(len(integers)), row_bits)
    if has_room or rises[:, :-1].all():
        return SortedColumns(rows, rises, missing)
    # Keys that look equal may differ in the bits that made room for the row number.
    keys = np.take_along_axis(integers.T, rows, axis=1)
    for column in np.flatnonzero((keys[:, 1:] < keys[:, :-1]).any(axis=1)):
        order = keys[column].argsort(kind="stable")
        rows[column], keys[column] = rows[column, order], keys[column, order]
    return SortedColumns(rows, _rises(keys), missing)


def _sort_with_tags(
    keys: NDArray[Any], tags: NDArray[Any], tag_bits: int
) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    keys |= tags.astype(keys.dtype)
    keys.sort()
    sorted_tags = keys & ((1 << tag_bits) - 1)
    keys >>= tag_bits
    return sorted_tags, _rises(keys)


def _ordered_integers(block: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.int64]]:
    """Return small integers in the order of the floats, NaN last, and each column's NaN count."""
    block = block.copy(order="K")
    is_nan = np.isnan(block)
    signs = block.view(f"i{block.itemsize}") >> (8 * block.itemsize - 1)
    # The bits of a magnitude rise with it. Close the wide gap between zero and the least one;
    # unsigned, zero less one is the largest number, and stays out of the minimum.
    magnitudes = np.abs(block, out=block).view(f"u{block.itemsize}")
    magnitudes -= 1
    integers = magnitudes.view(signs.dtype)
    integers -= max(int(magnitudes.min().view(signs.dtype)), 0) - 1
    integers[integers < 0] = 0
    integers ^= signs
    integers -= signs
    if not is_nan.any():
        return integers, np.zeros(block.shape[1], dtype=np.int64)
    integers[is_nan] = np.iinfo(integers.dtype).max
    return integers, is_nan.sum(axis=0)


def _rises(keys: NDArray[Any]) -> NDArray[np.bool_]:
    rises = np.empty(keys.shape, dtype=bool)
    np.not_equal(keys.ravel()[1:], keys.ravel()[:-1], out=rises.ravel()[:-1])
    rises[:, -1] = False
    return rises
