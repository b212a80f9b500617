"""Name pairs of rows for the user, by their places in the input."""

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import Bunch

from skfacesel.selection.cover._pairs import RowPairs
from skfacesel.selection.cover._problem import Problem, tightest
from skfacesel.selection.cover._table import Table
from skfacesel.selection.cover._target import Indices, Integers, Mask

_MAX_NAMED = 1000


def name_pairs(pairs: RowPairs, numbers: Indices) -> NDArray[np.int32]:
    """Return the two input rows of each pair, lower first; of repeats, the first copy."""
    first, second = pairs.rows(numbers)
    table = pairs.table
    left = table.first[first]
    right = np.where(first == second, table.last[second], table.first[second])
    return np.stack([np.minimum(left, right), np.maximum(left, right)], axis=1, dtype=np.int32)


def list_pairs(codes: Integers, labels: Indices, chosen: Mask) -> Bunch:
    """Return every pair of rows, repeats too, with its count of chosen columns and of all."""
    order = np.argsort(labels, stable=True)
    pairs = RowPairs(Table(codes[order], labels[order], np.ones_like(order), order, order))
    problem, numbers = Problem(pairs), np.arange(pairs.n_pairs)
    counts = [problem.counts(chosen, same_class) for same_class in (False, True)]
    return Bunch(
        rows=name_pairs(pairs, numbers),
        same_class=numbers >= pairs.n_between,
        count=np.concatenate(counts, dtype=np.int32),
        capacity=problem.capacity.astype(np.int32),
    )


def limiting_pair(pairs: RowPairs, problem: Problem) -> tuple[int, int] | None:
    """Return the pair of different classes that the fewest features, but some, tell apart."""
    if not (least := problem.least_capacity(False)):
        return None
    number = (problem.capacities[False] == least).argmax(keepdims=True)
    return tuple(name_pairs(pairs, number)[0].tolist())


def capped_pairs(
    pairs: RowPairs, problem: Problem, alpha: int, beta: int
) -> tuple[NDArray[np.int32], int]:
    """Return the pairs whose capacity is furthest below their demand, and how many are below."""
    between, within = problem.capacities
    spare = np.concatenate([between - alpha, within - beta])
    numbers = tightest(spare, _MAX_NAMED, below=0)
    numbers = numbers[np.argsort(spare[numbers], stable=True)]
    return name_pairs(pairs, numbers), problem.n_input_pairs(spare < 0)
