"""The arithmetic of Fayyad and Irani's criterion.

With f(n) = n log2 n and term(l, t) = f(l) + f(t - l) - f(t), a cut that has l of t rows on its
left, l_c of the t_c in class c, gains this many bits in all:

    sum over c of term(l_c, t_c) - term(l, t).

Moving the cut past a row changes the term of one class, so the gains of all cuts are a running
sum, however many classes there are. The sum is in fixed point: it is exact, and returns to zero at
the end of each interval, so neither the order of rows nor a neighbouring column can change a cut.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import xlogy

Integers = NDArray[np.int64]
Floats = NDArray[np.float64]

# Fixed-point gains this close are tied: they differ by the rounding of f alone.
_TIE = 1 << 14


class Sample:
    """What all columns share: the rows' labels, which count from 0, and their positive weights.

    Bits are held as multiples of ``1 / one_bit``, and weights (masses) of ``1 / one_row``.
    """

    def __init__(self, labels: Integers, weights: Floats | None = None) -> None:
        self.class_sizes = np.bincount(labels)
        self.labels = labels.astype(np.min_scalar_type(len(self.class_sizes)))
        total = len(labels) if weights is None else weights.sum()
        self.one_bit = _fixed_point_unit(total * np.log2(total + 2))
        if weights is None:
            self.one_row, self.masses = 1.0, None
            self._table = self._compute(np.arange(len(labels) + 1))
        else:
            self.one_row = _fixed_point_unit(total)
            self.masses = np.ceil(weights * self.one_row).astype(np.int64)

    def n_log_n(self, mass: Integers) -> Integers:
        """Return f of each mass."""
        return self._table.take(mass) if self.masses is None else self._compute(mass)

    def terms(self, left: Integers, totals: Integers, lengths: Integers) -> Integers:
        """Return term(left, total), where each of ``totals`` serves ``lengths`` cuts in a row."""
        terms = self.n_log_n(left)
        terms += self.n_log_n(totals.repeat(lengths) - left)
        terms -= self.n_log_n(totals).repeat(lengths)
        return terms

    def accepts(
        self, gains: Integers, owners: Integers, left: Integers, right: Integers
    ) -> NDArray[np.bool_]:
        """Apply the MDL test to cuts with these gains.

        Each cut owns one entry of ``left`` and ``right`` per class: its mass on either side.
        """
        (n, k, h), (_, k1, h1), (_, k2, h2) = (
            self._describe(owners, masses) for masses in (left + right, left, right)
        )
        # This is log2(3^k - 2), which would overflow from 647 classes.
        partitions = k * np.log2(3) + np.log2(1 - 2 / np.exp2(np.log2(3) * np.minimum(k, 40)))
        price = np.log2(np.maximum(n - 1, 1)) + partitions - (k * h - k1 * h1 - k2 * h2)
        return gains > np.maximum(price * self.one_bit, _TIE)

    def _describe(self, owners: Integers, masses: Integers) -> tuple[Floats, NDArray[Any], Floats]:
        """Return each owner's number of rows, number of classes and entropy."""
        totals = np.bincount(owners, masses).astype(np.int64)
        bits = (self.n_log_n(totals) - np.bincount(owners, self.n_log_n(masses))) / self.one_bit
        n = totals / self.one_row
        return n, np.bincount(owners, masses > 0), bits / np.where(totals, n, 1)

    def _compute(self, mass: Integers) -> Integers:
        n = mass / self.one_row
        return (xlogy(n, n) * (self.one_bit / np.log(2))).astype(np.int64)


def first_largest(gains: Integers, lengths: Integers) -> Integers:
    """Return the index of the first largest gain in each of the runs of these lengths."""
    firsts = lengths.cumsum() - lengths
    best = np.maximum.reduceat(gains, firsts)
    tied = np.flatnonzero(gains >= (best - _TIE).repeat(lengths))
    return tied[tied.searchsorted(firsts)]


def ranges(starts: Integers, lengths: Integers) -> Integers:
    """Return ``arange(start, start + length)`` for each pair, end to end."""
    indices = (starts + lengths - lengths.cumsum()).repeat(lengths)
    indices += np.arange(len(indices))
    return indices


def _fixed_point_unit(largest: float) -> float:
    """Return a power of two by which ``largest`` fits an int64, with room to add."""
    return float(2.0 ** (60 - np.ceil(np.log2(largest + 1))))
