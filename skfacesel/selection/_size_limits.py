"""Refuse tables with too many pairs of rows, as early as that can be known."""

import math
from typing import Any

from numpy.typing import NDArray

from skfacesel.selection._categories import encode
from skfacesel.selection.cover._table import merge_rows
from skfacesel.selection.cover._target import Indices, Integers

MAX_ROWS = 25_000
MAX_COMPARISONS = 2e12
_PROBED_COLUMNS = 32


def check_size(codes: Integers, labels: Indices) -> None:
    """Require few enough distinct rows for the number of columns."""
    n_rows, n_columns = codes.shape
    most = min(MAX_ROWS, math.isqrt(int(2 * MAX_COMPARISONS / max(1, n_columns))))
    if n_rows > most and (n_distinct := len(merge_rows(codes, labels).labels)) > most:
        width = f" with {n_columns:,} features" if most < MAX_ROWS else ""
        raise ValueError(
            f"AlphaBetaKSelector compares all pairs of rows, and takes {most:,} distinct rows at "
            f"most{width}; got at least {n_distinct:,}. Fit on a subsample, or wrap the selector "
            "in OneVsAllBalancer."
        )


def probe_size(values: NDArray[Any], labels: Indices, discretizer: Any) -> None:
    """Check a few columns of a tall table: the others can only add distinct rows.

    ``discretizer`` is None or a transformer that treats each column on its own.
    """
    stride = values.shape[1] // _PROBED_COLUMNS
    if len(values) > MAX_ROWS and stride > 1:
        sample = values[:, ::stride]
        if discretizer is not None:
            sample = discretizer.fit_transform(sample, labels)
        check_size(encode(sample)[0], labels)
