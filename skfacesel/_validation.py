"""Checks of parameters, labels and weights that all estimators share."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_array, column_or_1d
from sklearn.utils.multiclass import type_of_target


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


def encode_labels(y: ArrayLike, *, owner: object) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """Return the sorted classes and each row's index into them; at least two are required."""
    name = type(owner).__name__
    labels = column_or_1d(y, warn=True)
    try:
        classes, indices = np.unique(labels, return_inverse=True)
    except TypeError as error:
        raise ValueError(
            f"{name} cannot sort the labels in y: some are missing, or text and numbers are mixed."
        ) from error
    # Judging the classes alone is quicker, and one image a person is no sign of regression.
    kind = type_of_target(np.repeat(classes, 3), input_name="y")
    if kind not in ("binary", "multiclass"):
        raise ValueError(f"Unknown label type: {kind}. {name} needs class labels in y.")
    if len(classes) < 2:
        raise ValueError(f"{name} needs at least 2 classes; y has 1 class: {classes.tolist()}.")
    return classes, indices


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
