"""Build the output code that a parameter names."""

from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.preprocessing import StandardScaler
from sklearn.utils import check_random_state

from skfacesel.classification import _codes
from skfacesel.classification._decoding import Floats, Indices, sum_by_class

NAMED_CODES = ("compact", "ovr", "ovo", "dense_random", "exhaustive")


def named_code(
    name: str, X: Any, y: Indices, *, random_columns: int | None, random_state: Any
) -> _codes.Code:
    """Return one of ``NAMED_CODES`` for the classes of ``y``."""
    n_classes = int(y.max()) + 1
    if name == "compact":
        return _codes.compact_code(class_affinity(X, y))
    if name == "dense_random":
        return _codes.dense_random_code(n_classes, random_columns, check_random_state(random_state))
    builders = {
        "ovr": _codes.one_vs_rest_code,
        "ovo": _codes.one_vs_one_code,
        "exhaustive": _codes.exhaustive_code,
    }
    return builders[name](n_classes)


def class_affinity(X: Any, y: Indices) -> Floats:
    """Guess how often each two classes will be confused, from the distance of their means.

    Input that is no table of numbers, such as text or images, gives no guess.
    """
    sizes = np.bincount(y)[:, None]
    try:
        with np.errstate(all="ignore"):  # a column may be all NaN
            scaler = StandardScaler(with_mean=not issparse(X))
            scaled = scaler.set_output(transform="default").fit_transform(X)
    except (TypeError, ValueError):
        return np.zeros((len(sizes), len(sizes)))
    np.nan_to_num(scaled.data if issparse(scaled) else scaled, copy=False)
    means = sum_by_class(scaled, y, len(sizes)) / sizes
    closeness = 1 / (euclidean_distances(means, squared=True) + 1e-9)
    np.fill_diagonal(closeness, 0)
    errors = sizes * closeness / closeness.sum(axis=1, keepdims=True)
    return errors + errors.T
