"""Prepare a table of codes: merge its repeated rows, score its columns and pack it into bits."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skfacesel.selection.cover._target import Indices, Integers, Mask

MISSING = -1
_BLOCK_VALUES = 1 << 20


class Table(NamedTuple):
    """Distinct rows in order of class; ``first`` and ``last`` are their places in the input."""

    codes: Integers
    labels: Indices
    repeats: NDArray[np.int64]
    first: Indices
    last: Indices


def column_blocks(n_rows: int, n_columns: int) -> Iterator[slice]:
    """Split the columns so that temporary arrays stay small."""
    width = max(1, _BLOCK_VALUES // n_rows)
    return (slice(start, start + width) for start in range(0, n_columns, width))


def merge_rows(codes: Integers, labels: Indices) -> Table:
    """Keep one of each group of rows with equal codes and label."""
    label_bytes = labels.astype(">u4")[:, None].view(np.uint8)  # big-endian sorts by value
    keys = np.hstack([label_bytes, np.ascontiguousarray(codes).view(np.uint8)])
    keys = np.ascontiguousarray(keys).view(f"V{keys.shape[1]}").ravel()
    order = np.argsort(keys, kind="stable")
    keys = keys[order]
    edges = np.flatnonzero(np.r_[True, keys[1:] != keys[:-1], True])
    first, last = order[edges[:-1]], order[edges[1:] - 1]
    return Table(codes[first], labels[first], np.diff(edges).astype(np.int64), first, last)


def coverage(codes: Integers, labels: Indices) -> NDArray[np.int64]:
    """Count the pairs of either kind that each column serves, from its contingency table."""
    n_bins = int(codes.max(initial=0)) + 2
    classes = np.split(np.argsort(labels), np.cumsum(np.bincount(labels))[:-1])
    served = np.zeros(codes.shape[1], dtype=np.int64)
    for block in column_blocks(*codes.shape):
        width = len(served[block])
        bins = np.arange(width) * n_bins - MISSING
        earlier = np.zeros((width, n_bins - 1), dtype=np.int64)
        for rows in classes:
            tally = np.bincount((codes[rows, block] + bins).ravel(), minlength=width * n_bins)
            tally = tally.reshape(width, n_bins)[:, 1:]
            differing = tally * (earlier.sum(axis=1, keepdims=True) - earlier)
            served[block] += (differing + tally * (tally - 1) // 2).sum(axis=1)
            earlier += tally
    return served


def pack(bits: Mask | Integers) -> NDArray[np.uint64]:
    """Pack a (rows, columns) array of flags into (words, rows)."""
    padded = np.zeros((len(bits), -(-bits.shape[1] // 64) * 8), dtype=np.uint8)
    padded[:, : -(-bits.shape[1] // 8)] = np.packbits(bits, axis=1, bitorder="little")
    return np.ascontiguousarray(padded.view(np.uint64).T)
