"""Turn a table of categories into small integer codes, and rank columns that tie."""

from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse
from sklearn.base import OneToOneFeatureMixin

from skfacesel._validation import is_missing
from skfacesel.selection.cover._table import MISSING, column_blocks
from skfacesel.selection.cover._target import Indices, Integers, Mask


def align(codes: Any, transformer: Any, shape: tuple[int, ...]) -> NDArray[Any]:
    """Return a transformer's output with each code in its feature's column."""
    if np.shape(codes) != shape:
        raise ValueError(
            f"discretizer must give one code for each value of X, shape {shape}; got "
            f"{np.shape(codes)}. For KBinsDiscretizer, set encode='ordinal'."
        )
    table = codes.toarray() if issparse(codes) else np.asarray(codes)
    if isinstance(transformer, OneToOneFeatureMixin):
        return table
    # A ColumnTransformer reorders the columns, and puts a prefix before their names.
    with suppress(AttributeError):
        inputs = getattr(transformer, "feature_names_in_", [f"x{i}" for i in range(shape[1])])
        outputs = transformer.get_feature_names_out()
        for names in (outputs, [name.partition("__")[2] for name in outputs]):
            if set(names) == set(inputs):
                return table[:, np.argsort(names)[np.argsort(np.argsort(inputs))]]
    return table


def encode(values: NDArray[Any], columns: Mask | None = None) -> tuple[Integers, Mask]:
    """Return the codes of some columns, by default those that vary, and the mask of these.

    Equal values get equal codes. NaN, NaT, None and pandas' NA are missing.
    """
    parts, kept = [], []
    for block in column_blocks(*values.shape):
        codes = (_encode_numbers if values.dtype.kind in "biuf" else _encode_any)(values[:, block])
        varies = ((codes != codes.max(axis=0)) & (codes != MISSING)).any(axis=0)
        kept.append(varies if columns is None else columns[block])
        narrow = np.min_scalar_type(-1 - int(codes.max(initial=0)))
        parts.append(codes.astype(narrow, copy=False).compress(kept[-1], axis=1))
    return np.hstack(parts), np.concatenate(kept)


def separation(values: NDArray[Any], columns: Indices, labels: Indices) -> NDArray[np.float64]:
    """Return the share of each column's variance that lies between the classes."""
    order, sizes = np.argsort(labels, stable=True), np.bincount(labels)
    shares = np.zeros(len(columns))
    for block in column_blocks(len(values), len(columns)):
        numbers = values.take(columns[block], axis=1)[order].astype(np.float64)
        present = ~np.isnan(numbers)
        numbers[~present] = 0
        with np.errstate(all="ignore"):  # a column that overflows just loses its ties
            numbers -= numbers.sum(axis=0) / present.sum(axis=0)
            numbers *= present
            sums = np.add.reduceat(numbers, np.cumsum(sizes) - sizes)
            between = (sums**2 / sizes[:, None]).sum(axis=0)
            shares[block] = between / np.einsum("rc,rc->c", numbers, numbers)
    return np.nan_to_num(shares).round(12)


def _encode_numbers(values: NDArray[Any]) -> Integers:
    missing = np.isnan(values)
    with np.errstate(invalid="ignore"):
        codes = values.astype(np.int8)
    if not (((codes == values) & (codes >= 0) & (codes < 16)) | missing).all():
        order = np.argsort(values, axis=0)
        rising = np.take_along_axis(values, order, axis=0)
        codes = np.zeros(values.shape, dtype=np.int32)
        np.put_along_axis(codes, order[1:], np.cumsum(rising[1:] != rising[:-1], axis=0), axis=0)
    codes[missing] = MISSING
    return codes


def _encode_any(values: NDArray[Any]) -> Integers:
    codes = np.empty(values.shape, dtype=np.int32)
    for place, column in enumerate(values.T.tolist()):
        present = [value for value in dict.fromkeys(column) if not is_missing(value)]
        code_of = {value: code for code, value in enumerate(present)}
        codes[:, place] = [code_of.get(value, MISSING) for value in column]
    return codes
