"""Hand rows of the user's input to an inner estimator."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import _safe_indexing


def take_rows(X: Any, rows: NDArray[np.intp] | None = None) -> Any:
    """Return rows of an array, frame, CSR matrix or list, safe from steps that work in place.

    All rows of an array, asked for by None or in their order, come as a read-only view.
    """
    n_rows = X.shape[0] if hasattr(X, "shape") else len(X)
    if rows is not None and not np.array_equal(rows, np.arange(n_rows)):
        return _safe_indexing(X, rows)
    if isinstance(X, np.ndarray):
        view = X.view()
        view.flags.writeable = False
        return view
    return X.copy() if hasattr(X, "copy") else X
