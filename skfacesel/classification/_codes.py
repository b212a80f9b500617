"""Output codes: matrices of classes by columns, with sides -1 and +1, and 0 for "left out"."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Code = NDArray[np.int64]

MAX_COLUMNS = 20_000
_RANDOM_DRAWS = 20


def separability_matrix(code: ArrayLike) -> NDArray[np.int64]:
    """Count, for each two classes, the columns of a code that put them on opposite sides.

    For a code without zeros this is the Hamming distance of their codewords. Two classes that are
    ``s`` apart stay apart as long as fewer than ``s / 2`` of those columns err.

    Parameters
    ----------
    code : array-like of shape (n_classes, n_columns)
        Entries -1 and +1, and 0 where a column leaves a class out. A matrix with no -1 is read
        as a binary code, whose two sides are 0 and 1.

    Returns
    -------
    ndarray of shape (n_classes, n_classes)
        Symmetric, with zeros on the diagonal.

    Examples
    --------
    >>> from skfacesel import separability_matrix
    >>> separability_matrix([[1, 1, 0], [-1, 1, 1], [-1, -1, -1]])
    array([[0, 1, 2],
           [1, 0, 2],
           [2, 2, 0]])
    """
    signs = _as_signs(code, "code")
    opposed = (signs > 0).astype(float) @ (signs < 0).T
    return (opposed + opposed.T).astype(np.int64)


def _as_signs(code: ArrayLike, name: str) -> Code:
    try:
        matrix = np.asarray(code, dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be a matrix of numbers; got {code!r}.") from error
    if matrix.ndim != 2 or matrix.size == 0:
        raise ValueError(
            f"{name} must be a matrix with a row per class and at least one column; "
            f"got shape {matrix.shape}."
        )
    if len(strays := np.argwhere(~np.isin(matrix, (-1, 0, 1)))):
        row, column = strays[0]
        raise ValueError(
            f"{name} may hold only -1, 0 and 1; got {matrix[row, column]} at [{row}, {column}]."
        )
    return (matrix if matrix.min() < 0 else 2 * matrix - 1).astype(np.int64)


def split_key(column: Code) -> bytes:
    """Identify the binary problem of a column, which its mirror image shares."""
    return (column * column[np.flatnonzero(column)[0]]).astype(np.int8).tobytes()


def check_code(code: ArrayLike, classes: list[Any], name: str) -> Code:
    """Return a user's matrix as signs, or refuse it with the reason."""
    signs = _as_signs(code, name)
    if len(signs) != len(classes):
        raise ValueError(f"{name} has {len(signs)} rows, but y has {len(classes)} classes.")
    seen: dict[bytes, int] = {}
    for index, column in enumerate(signs.T):
        if column.min() >= 0 or column.max() <= 0:
            raise ValueError(f"Column {index} of {name} is constant: it needs both -1 and +1.")
        first = seen.setdefault(split_key(column), index)
        if first != index:
            relation = "repeats" if np.array_equal(column, signs[:, first]) else "mirrors"
            raise ValueError(f"Column {index} of {name} {relation} column {first}.")
    if len(merged := np.argwhere(np.triu(separability_matrix(signs) == 0, 1))):
        one, other = (classes[index] for index in merged[0])
        raise ValueError(
            f"The codewords of classes {one!r} and {other!r} are not distinct: "
            f"no column of {name} puts them on opposite sides."
        )
    return signs


def fewest_columns(n_classes: int) -> int:
    """Return ceil(log2 n_classes), the length of the shortest code."""
    return (n_classes - 1).bit_length()


def _binary_digits(numbers: NDArray[np.int64], n_digits: int) -> Code:
    return 2 * (numbers[:, None] >> np.arange(n_digits) & 1) - 1


def _check_length(name: str, n_classes: int, n_columns: int) -> None:
    if n_columns > MAX_COLUMNS:
        raise ValueError(
            f"The {name!r} code of {n_classes} classes has more than {MAX_COLUMNS:,} columns, "
            "each a classifier to fit. Use 'cse', 'ovr' or 'dense_random'."
        )


def compact_code(affinity: NDArray[np.float64]) -> Code:
    """Return a shortest code that gives similar codewords to classes of high affinity.

    Each column then splits the classes where they are easy to split. Classes swap codewords, or
    move to unused ones, while that lowers the sum of affinity times separability.
    """
    n_classes = len(affinity)
    n_columns = fewest_columns(n_classes)
    words = _binary_digits(np.arange(2**n_columns), n_columns).astype(float)
    # The unused words belong to stand-in classes that attract nothing.
    affinity = np.pad(affinity, (0, len(words) - n_classes))
    tolerance = 1e-9 * affinity.max()
    pull = affinity @ words
    improved = True
    while improved:
        improved = False
        for one in range(n_classes):
            step = words - words[one]
            gain = (step * (pull[one] - pull - affinity[one, :, None] * step)).sum(axis=1)
            if gain[other := gain.argmax()] > tolerance:
                pull += np.outer(affinity[one] - affinity[other], step[other])
                words[[one, other]] = words[[other, one]]
                improved = True
    return words[:n_classes].astype(np.int64)


def one_vs_rest_code(n_classes: int) -> Code:
    """Return a column per class; two classes share one."""
    code = 2 * np.eye(n_classes, dtype=np.int64) - 1
    return code[:, 1:] if n_classes == 2 else code


def one_vs_one_code(n_classes: int) -> Code:
    """Return a column per pair of classes, which leaves the others out."""
    _check_length("ovo", n_classes, n_classes * (n_classes - 1) // 2)
    first, second = np.triu_indices(n_classes, 1)
    identity = np.eye(n_classes, dtype=np.int64)
    return identity[:, second] - identity[:, first]


def exhaustive_code(n_classes: int) -> Code:
    """Return every split of the classes in two."""
    n_splits = 2 ** (n_classes - 1) - 1
    _check_length("exhaustive", n_classes, n_splits)
    return _binary_digits(2 * np.arange(1, n_splits + 1), n_classes).T


def dense_random_code(n_classes: int, n_columns: int | None, rng: np.random.RandomState) -> Code:
    """Return the best separated of several random codes, by default of 10 log2 N columns."""
    if n_columns is None:
        n_columns = int(np.ceil(10 * np.log2(n_classes)))
    n_columns = min(n_columns, 2 ** (n_classes - 1) - 1)
    pairs = np.triu_indices(n_classes, 1)
    draws = (_draw_code(n_classes, n_columns, rng) for _ in range(_RANDOM_DRAWS))
    return max(draws, key=lambda code: separability_matrix(code)[pairs].min())


def _draw_code(n_classes: int, n_columns: int, rng: np.random.RandomState) -> Code:
    # Starting from a shuffled compact code keeps the codewords distinct at any length.
    n_digits = fewest_columns(n_classes)
    start = _binary_digits(rng.permutation(2**n_digits)[:n_classes], n_digits)
    columns = {split_key(column): column for column in start.T}
    while len(columns) < n_columns:
        column = rng.choice((-1, 1), n_classes)
        if column.min() < column.max():
            columns.setdefault(split_key(column), column)
    return np.column_stack(list(columns.values()))
