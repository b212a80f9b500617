"""Merge the pairs that the same columns serve: a narrow table has few kinds, however tall it is."""

import numpy as np
from numpy.typing import NDArray

from skfacesel.selection.cover._pairs import RowPairs
from skfacesel.selection.cover._target import Indices, Integers, Mask

_MAX_COLUMNS = 22


class Patterns:
    """Stands in for `RowPairs`, with one pair for each distinct set of serving columns."""

    def __init__(self, pairs: RowPairs) -> None:
        self.n_columns, self.dtype = pairs.n_columns, pairs.dtype
        self._bits = (1 << np.arange(self.n_columns)).astype(np.uint32)
        tally = np.zeros((2, 1 << self.n_columns), dtype=np.int64)
        for same_class in (False, True):
            lines = pairs.scan(np.arange(self.n_columns), same_class, _only_word)
            for words, counts in zip(lines, pairs.line_multiplicities(same_class), strict=True):
                np.add.at(tally[int(same_class)], words, counts)
        kinds, patterns = np.nonzero(tally)
        self._patterns, self._multiplicity = patterns.astype(np.uint32), tally[kinds, patterns]
        self.n_between, self.n_pairs = int(np.sum(kinds == 0)), len(kinds)

    @staticmethod
    def pay_for(pairs: RowPairs) -> bool:
        """Tell whether merging is likely to shorten the list of pairs much."""
        return 0 < pairs.n_columns <= _MAX_COLUMNS and pairs.n_pairs > 2**pairs.n_columns / 4

    def multiplicity(self, pairs: Indices) -> NDArray[np.int64]:
        """Return how many pairs of the input each pattern stands for."""
        return self._multiplicity[pairs]

    def serves(self, pairs: Indices, columns: Indices | None = None) -> Mask:
        """Return a (pairs, columns) block of flags."""
        return (
            self._patterns[pairs, None] & self._bits[np.s_[:] if columns is None else columns] > 0
        )

    def count(self, columns: Indices, same_class: bool) -> Integers:
        """Count, for each pattern of one kind, the given columns in it; repeats count again."""
        patterns = np.split(self._patterns, [self.n_between])[same_class]
        counts = np.zeros(len(patterns), dtype=np.min_scalar_type(-len(columns) - 1))
        copies = np.bincount(columns, minlength=self.n_columns)
        for copy in range(copies.max()):
            counts += np.bitwise_count(patterns & self._bits @ (copies > copy)).view(np.int8)
        return counts


def _only_word(words: NDArray[np.uint64]) -> Integers:
    return words[0].view(np.int64)
