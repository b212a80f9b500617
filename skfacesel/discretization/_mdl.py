"""Fayyad and Irani's cuts of a table, one block of columns at a time."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skfacesel._parallel import map_tasks
from skfacesel.discretization._entropy import Floats, Integers, Sample
from skfacesel.discretization._screen import Screen
from skfacesel.discretization._search import search_block

# Enough values to hide the cost of numpy's calls, and few enough to stay in the cache.
_BLOCK_VALUES = 1 << 17


def find_cuts(
    table: NDArray[Any], sample: Sample, *, recurse: bool = True, n_jobs: int | None = None
) -> tuple[Integers, Floats]:
    """Return the column and the value of each cut, by column and then by value.

    ``table`` is float32 or float64, with NaN for missing values. Without ``recurse``, a column
    gets its first cut only.
    """
    # Freeing one large array makes glibc keep, instead of map afresh, the memory of each block's
    # temporaries. In a new process that halves the time.
    np.empty(24 << 20, dtype=np.uint8)

    width = max(1, _BLOCK_VALUES // len(table))
    columns = np.arange(table.shape[1])
    # Most columns of a wide table get no cut.
    if len(columns) > max(width, 100) and Screen.suits(sample):
        blocks = [table[:, first : first + width] for first in columns[::width]]
        columns = columns[np.concatenate(list(map_tasks(Screen(sample), blocks, n_jobs=n_jobs)))]
    chunks = [columns[first : first + width] for first in range(0, len(columns), width)]
    search = partial(_search_columns, table, sample, recurse)
    found = [(columns[:0], np.empty(0)), *map_tasks(search, chunks, n_jobs=n_jobs)]
    cut_columns, cuts = map(np.concatenate, zip(*found, strict=True))
    return cut_columns, cuts


def _search_columns(
    table: NDArray[Any], sample: Sample, recurse: bool, columns: Integers
) -> tuple[Integers, Floats]:
    cut_columns, cuts = search_block(table[:, columns], sample, recurse)
    return columns[cut_columns], cuts
