"""Sort a block of columns, and keep track of the rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def sort_columns(block: NDArray[Any]) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """Return the sorted values and their row numbers, both of shape (n_columns, n_rows).

    NaN comes last, as infinity; the block itself must hold no infinity.
    """
    values = np.array(block.T, dtype=np.float64, order="C")
    values[np.isnan(values)] = np.inf
    rows = values.argsort(axis=1)
    return np.take_along_axis(values, rows, axis=1), rows
