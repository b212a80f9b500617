"""Checks of parameters, tables, labels and weights that all estimators share."""

import math
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_array, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import validate_data

_IN_COLUMN = "In column"


class ParameterError(ValueError, TypeError):
    """A parameter has a wrong type or value; either base class catches it, as in scikit-learn."""


def _refuse(name: str, value: object, wanted: list[str]) -> ParameterError:
    return ParameterError(f"{name} must be {' or '.join(wanted)}; got {value!r}.")


def _is_among(value: object, options: Collection[str | None]) -> bool:
    return (value is None or isinstance(value, str)) and value in options


def check_option(name: str, value: object, options: Collection[str | None]) -> None:
    """Require one of a few words."""
    if not _is_among(value, options):
        raise _refuse(name, value, [repr(option) for option in options])


def check_flag(name: str, value: object) -> None:
    """Require True or False."""
    if not isinstance(value, bool | np.bool_):
        raise _refuse(name, value, ["True", "False"])


def check_number(
    name: str,
    value: Any,
    *,
    integer: bool = False,
    at_least: float | None = None,
    above: float | None = None,
    at_most: float | None = None,
    below: float | None = None,
    also: Collection[str | None] = (),
) -> None:
    """Require a finite number within the given limits, or one of the words in ``also``."""
    if _is_among(value, also) or (
        isinstance(value, Integral if integer else Real)
        and not isinstance(value, bool)
        and math.isfinite(number := float(value))
        and (at_least is None or number >= at_least)
        and (above is None or number > above)
        and (at_most is None or number <= at_most)
        and (below is None or number < below)
    ):
        return
    limits = {">=": at_least, ">": above, "<=": at_most, "<": below}
    stated = " and ".join(f"{sign} {limit}" for sign, limit in limits.items() if limit is not None)
    kind = "an integer" if integer else "a number"
    raise _refuse(name, value, [f"{kind} {stated}".strip(), *map(repr, also)])


def check_seed(random_state: object) -> None:
    """Require what scikit-learn takes as ``random_state``."""
    if not isinstance(random_state, np.random.RandomState):
        name = "random_state, if not a RandomState,"
        check_number(name, random_state, integer=True, at_least=0, below=2**32, also=[None])


def as_table(X: Any) -> Any:
    """Keep numpy from turning a list's NaN into text, and pandas' text into numbers."""
    if isinstance(X, list | tuple) and np.asarray(X).dtype.kind in "US":
        return np.array(X, dtype=object)
    if hasattr(X, "iloc") and X.ndim == 2 and any(kind.kind not in "biuf" for kind in X.dtypes):
        return X.astype(object)
    return X


def check_table(estimator: Any, X: Any, *, reset: bool, **options: Any) -> Any:
    """Call scikit-learn's ``validate_data`` on ``X``, and name the column that it refuses."""
    with naming_bad_column(X):
        return validate_data(estimator, X, reset=reset, **options)


def check_labelled_table(
    estimator: Any, X: Any, y: Any, *, reset: bool = True, **options: Any
) -> tuple[Any, NDArray[Any], NDArray[np.intp]]:
    """Return the result of `check_table`, and then those of `encode_labels`."""
    table = check_table(estimator, X, reset=reset, **options)
    classes, labels = encode_labels(y, owner=estimator)
    check_consistent_length(table, labels)
    return table, classes, labels


@contextmanager
def naming_bad_column(X: Any) -> Iterator[None]:
    """Add the column to an error about NaN, infinity or text in ``X``; search only on failure."""
    try:
        yield
    except (TypeError, ValueError) as error:
        if len(getattr(X, "shape", ())) == 2 and (column := _bad_column(X, str(error))):
            error.args = (f"{_IN_COLUMN} {column} of X: {error}",)
        raise


def _bad_column(X: Any, message: str) -> str | None:
    if message.startswith(_IN_COLUMN) or not re.search("contains NaN|float|DType", message):
        return None
    if hasattr(X, "columns"):
        columns = X.items() if hasattr(X, "iloc") else ((name, X[name]) for name in X.columns)
    else:
        columns = enumerate(X.T if isinstance(X, np.ndarray) else ())
    return next((repr(name) for name, column in columns if _explains(column, message)), None)


def _explains(column: Any, message: str) -> bool:
    numbers = _as_numbers(column)
    for words, is_bad in ("contains NaN", np.isnan), ("contains infinity", np.isinf):
        if words in message:
            return numbers is not None and bool(is_bad(numbers).any())
    return numbers is None


def _as_numbers(column: Any) -> NDArray[Any] | None:
    """Return None for a column of text, dates or other objects."""
    values = np.asarray(column)
    if values.dtype.kind in "biuf":
        return values
    with suppress(TypeError, ValueError):
        if values.dtype.kind not in "mM":
            return check_array(column, ensure_2d=False, dtype=np.float64, ensure_all_finite=False)
    return None


def is_missing(value: object) -> bool:
    """Tell None, NaN, NaT and pandas' NA from real values."""
    equal = value == value  # False for NaN and NaT, and NA for pandas' NA
    return value is None or not (isinstance(equal, bool | np.bool_) and equal)


def encode_labels(y: ArrayLike | None, *, owner: object) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """Return the sorted classes and each row's index into them; at least two are required."""
    name = type(owner).__name__
    if y is None:
        raise ValueError(f"{name} requires y to be passed, but the target y is None.")
    classes, indices = np.unique(check_labels(y), return_inverse=True)
    if classes.dtype == object and not isinstance(classes[0], str):
        classes = np.array(classes.tolist())
    # Judging the classes alone is quicker, and one image a person is no sign of regression.
    with np.errstate(invalid="ignore"):  # it casts floats, however large, to integers
        kind = type_of_target(np.repeat(classes, 3), input_name="y")
    if kind not in ("binary", "multiclass"):
        raise ValueError(f"Unknown label type: {kind}. {name} needs class labels in y.")
    if len(classes) < 2:
        raise ValueError(f"{name} needs at least 2 classes; y has 1 class: {classes.tolist()}.")
    return classes, indices


def check_labels(y: ArrayLike) -> NDArray[Any]:
    """Return the labels as a vector; none may be missing, and text may not mix with numbers."""
    # Left to itself, scikit-learn turns pandas' nullable integers and booleans into floats.
    labels = column_or_1d(np.asarray(y), warn=True)
    if len(labels) == 0:
        raise ValueError("y is empty: class labels are needed.")
    if labels.dtype.kind in "fO" or isinstance(y, list | tuple):
        # In a list with text, numpy has turned NaN and numbers into text too.
        given = np.asarray(y, dtype=object).ravel().tolist()
        distinct = dict.fromkeys(given)
        for label in distinct:
            if is_missing(label) or label in (math.inf, -math.inf):
                row = next(row for row, other in enumerate(given) if other is label)
                raise ValueError(f"y has a missing (NaN) or infinite label in row {row}: {label}.")
        if len({isinstance(label, str) for label in distinct}) > 1:
            raise ValueError("y mixes text with numbers or other labels; use one kind.")
    return labels


def check_sample_weight(sample_weight: ArrayLike | None, n_rows: int) -> NDArray[np.float64] | None:
    """Return one finite, non-negative weight per row, or None if none were given."""
    if sample_weight is None:
        return None
    if isinstance(sample_weight, Real):
        sample_weight = np.full(n_rows, sample_weight)
    weights: NDArray[np.float64] = check_array(
        sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight"
    )
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight must have shape ({n_rows},); got {weights.shape}.")
    if weights.min() < 0:
        raise ValueError(f"sample_weight is negative in row {weights.argmin()}.")
    if not weights.any():
        raise ValueError("sample_weight must contain at least one non-zero weight.")
    return weights
