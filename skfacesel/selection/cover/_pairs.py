"""Count the columns that serve each pair of rows, without a matrix of pairs by columns."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from skfacesel._parallel import map_tasks
from skfacesel.selection.cover._table import MISSING, Table, pack
from skfacesel.selection.cover._target import Indices, Integers, Mask

Block = tuple[int, list[int], list[int]]
Reducer = Callable[[NDArray[np.uint64]], Integers]

_BLOCK_WORDS = 1 << 15
_WORDS_WORTH_THREADS = 1 << 24


class RowPairs:
    """All pairs of a table's rows, numbered: first those of different classes, then of one class.

    Since rows are in order of class, a row's partners of either kind are one run of later rows,
    called a line here. A repeated row is also its own partner.
    """

    def __init__(self, table: Table, n_jobs: int | None = None) -> None:
        self.table, self.n_jobs = table, n_jobs
        self.n_rows, self.n_columns = table.codes.shape
        class_end = np.searchsorted(table.labels, table.labels, side="right")
        self._starts = np.r_[class_end, np.arange(self.n_rows) + (table.repeats == 1)]
        self._stops = np.r_[np.full(self.n_rows, self.n_rows), class_end]
        self._offsets = np.r_[0, np.cumsum(self._stops - self._starts)]
        self.n_between, self.n_pairs = int(self._offsets[self.n_rows]), int(self._offsets[-1])
        self._top_code = table.codes.max(axis=0)
        self._has_missing = bool((table.codes == MISSING).any())
        # Signed, and with room for a count less a level of one more than the width.
        self.dtype = np.min_scalar_type(-self.n_columns - 2)

    def rows(self, pairs: Indices) -> tuple[Indices, Indices]:
        """Return the two rows of each pair."""
        lines = np.searchsorted(self._offsets, pairs, side="right") - 1
        return lines % self.n_rows, pairs - self._offsets[lines] + self._starts[lines]

    def multiplicity(self, pairs: Indices) -> NDArray[np.int64]:
        """Return how many pairs of the input each pair stands for."""
        first, second = self.rows(pairs)
        left, right = self.table.repeats[first], self.table.repeats[second]
        return np.where(first == second, left * (left - 1) // 2, left * right)

    def line_multiplicities(self, same_class: bool) -> Iterator[NDArray[np.int64]]:
        """Yield the `multiplicity` of all pairs of one kind, line by line, without look-ups."""
        repeats = self.table.repeats
        for row, (start, stop) in enumerate(zip(*self._lines(same_class), strict=True)):
            line = repeats[row] * repeats[start:stop]
            if start == row:
                line[0] = (line[0] - repeats[row]) // 2
            yield line

    def _lines(self, same_class: bool) -> tuple[list[int], list[int]]:
        lines = slice(self.n_rows, None) if same_class else slice(self.n_rows)
        return self._starts[lines].tolist(), self._stops[lines].tolist()

    def serves(self, pairs: Indices, columns: Indices | None = None) -> Mask:
        """Return the (pairs, columns) block of the matrix that is never built in full."""
        first, second = self.rows(pairs)
        codes = self.table.codes if columns is None else self.table.codes.take(columns, axis=1)
        block = np.empty((len(pairs), codes.shape[1]), dtype=bool)
        height = max(1, 8 * _BLOCK_WORDS // max(1, codes.shape[1]))
        for start in range(0, len(pairs), height):
            part = slice(start, start + height)
            left, right = codes[first[part]], codes[second[part]]
            np.not_equal(left, right, out=block[part])
            block[part][pairs[part] >= self.n_between] ^= True
            if self._has_missing:
                block[part] &= (left | right) >= 0
        return block

    def count(self, columns: Indices, same_class: bool) -> Integers:
        """Count the given columns, repeats too, that serve each pair of one kind."""
        size = self.n_pairs - self.n_between if same_class else self.n_between
        counts = np.zeros(size, np.promote_types(self.dtype, np.min_scalar_type(-len(columns) - 1)))
        if len(columns):
            # With the columns of many codes in front, the higher bits fill few words.
            columns, end = columns[np.argsort(-self._top_code[columns])], 0
            for line in self.scan(columns, same_class, partial(_count_bits, dtype=counts.dtype)):
                counts[end : (end := end + len(line))] = line
        return counts

    def scan(self, columns: Indices, same_class: bool, reduce: Reducer) -> Iterator[Integers]:
        """Yield, line by line, what ``reduce`` makes of the words of serving bits of the pairs."""
        codes = self.table.codes.take(columns, axis=1)
        planes, top_code = [pack(codes & 1)], self._top_code[columns]
        for bit in range(1, int(top_code.max()).bit_length()):
            width = np.flatnonzero(top_code >> bit)[-1] + 1
            planes.append(pack(codes[:, :width] & (1 << bit)))
        present = pack(codes != MISSING) if self._has_missing or same_class else None
        n_words = len(planes[0])
        tasks = list(_blocks(*self._lines(same_class), _BLOCK_WORDS // n_words))
        n_jobs = self.n_jobs if n_words * self.n_pairs > _WORDS_WORTH_THREADS else 1
        compare = partial(_compare, planes, present, same_class, reduce)
        return chain.from_iterable(map_tasks(compare, tasks, n_jobs=n_jobs))


def _blocks(starts: list[int], stops: list[int], area: int) -> Iterator[Block]:
    """Group lines into rectangles that fit the cache: the first row, and each row's partners."""
    top = 0
    for row in range(1, len(starts) + 1):
        if row == len(starts) or (row + 1 - top) * (stops[row] - starts[top]) > area:
            yield top, starts[top:row], stops[top:row]
            top = row


def _compare(
    planes: list[NDArray[np.uint64]],
    present: NDArray[np.uint64] | None,
    same_class: bool,
    reduce: Reducer,
    block: Block,
) -> list[Integers]:
    top, starts, stops = block
    left = starts[0]
    rows, partners = np.s_[:, top : top + len(starts), None], np.s_[:, None, left : stops[-1]]
    serving = planes[0][rows] ^ planes[0][partners]
    for plane in planes[1:]:
        serving[: len(plane)] |= plane[rows] ^ plane[partners]
    if same_class:
        np.invert(serving, out=serving)
    if present is not None:
        serving &= present[rows]
        serving &= present[partners]
    lines = zip(reduce(serving), starts, stops, strict=True)
    return [line[start - left : stop - left] for line, start, stop in lines]


def _count_bits(words: NDArray[np.uint64], dtype: np.dtype) -> Integers:
    return np.bitwise_count(words).sum(axis=0, dtype=dtype)
