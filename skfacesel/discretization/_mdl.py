"""Fayyad and Irani's cuts of a table, one block of columns at a time.

A table is float32 or float64, of shape (n_rows, n_columns), with NaN for missing values.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skfacesel._parallel import map_tasks
from skfacesel.discretization._entropy import Floats, Integers, Sample
from skfacesel.discretization._screen import Screen
from skfacesel.discretization._search import search_block, search_first_cuts

# Enough values to hide the cost of numpy's calls, and few enough to stay in the cache.
_BLOCK_VALUES = 1 << 18


def find_first_cuts(table: NDArray[Any], sample: Sample, n_jobs: int | None) -> Integers:
    """Return the number of rows below each column's first cut, or 0 if it gets none."""
    first_cuts: Callable[[NDArray[Any]], Integers] = partial(search_first_cuts, sample=sample)
    if Screen.suits(table, sample):
        first_cuts = Screen(sample)
    blocks = [table[:, part] for part in _blocks(*table.shape)]
    return np.concatenate(list(map_tasks(first_cuts, blocks, n_jobs=n_jobs)))


def find_cuts(table: NDArray[Any], sample: Sample, n_jobs: int | None) -> tuple[Integers, Floats]:
    """Return the column and the value of each cut, by column and then by value."""
    columns, first_cuts = np.arange(table.shape[1]), None
    if len(columns) > len(table):
        # Most columns of a wide table get no cut, so it pays to sort the others a second time.
        first_cuts = find_first_cuts(table, sample, n_jobs)
        columns = np.flatnonzero(first_cuts)
    chunks = [columns[part] for part in _blocks(len(table), len(columns))]
    search = partial(_search_columns, table, sample, first_cuts)
    found = [(columns[:0], np.empty(0)), *map_tasks(search, chunks, n_jobs=n_jobs)]
    cut_columns, cuts = map(np.concatenate, zip(*found, strict=True))
    return cut_columns, cuts


def _search_columns(
    table: NDArray[Any], sample: Sample, first_cuts: Integers | None, columns: Integers
) -> tuple[Integers, Floats]:
    known = None if first_cuts is None else first_cuts[columns]
    # `take` is several times as fast as indexing, but would first copy a table in any other order.
    block = table.take(columns, axis=1) if table.flags.c_contiguous else table[:, columns]
    cut_columns, cuts = search_block(block, sample, known)
    return columns[cut_columns], cuts


def _blocks(n_rows: int, n_columns: int) -> list[slice]:
    width = max(1, _BLOCK_VALUES // n_rows)
    if n_columns > width:
        # Once a large array has been freed, glibc reuses the memory of each block's temporaries
        # instead of mapping it afresh. In a new process that halves the time.
        np.empty(24 << 20, dtype=np.uint8)
    return [slice(first, first + width) for first in range(0, n_columns, width)]
