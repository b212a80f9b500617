"""Find each column's first cut, at less than half the cost of the search's first round.

Without weights or missing values, all columns hold the same labels in a different order. So the
steps of the running sum are worked out once, and each row only has to look up its own.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from skfacesel.discretization._entropy import Integers, Sample, first_largest, ranges
from skfacesel.discretization._sorting import sort_labels


class Screen:
    """A quicker `search_first_cuts` for the usual wide table."""

    @staticmethod
    def suits(table: NDArray[Any], sample: Sample) -> bool:
        """Tell whether all values count alike, and a counter for each class fits in one int64."""
        counters_fit = len(sample.class_sizes) * len(table).bit_length() < 64
        return counters_fit and sample.masses is None and not np.isnan(table.min())

    def __init__(self, sample: Sample) -> None:
        self.sample = sample
        sizes, n_rows = sample.class_sizes, np.array([len(sample.labels)])
        class_terms = sample.terms(ranges(np.ones_like(sizes), sizes), sizes, sizes)
        # Counters are read after they advance, so `steps` starts with an unused place.
        self.steps = np.diff(class_terms, prepend=[0, 0])
        self.terms = sample.terms(np.arange(n_rows[0]) + 1, n_rows, n_rows)

        # One running sum advances all counters. Each starts at its class's place in `steps`.
        self.counter_bits = len(sample.labels).bit_length()
        self.counter_mask = (1 << self.counter_bits) - 1
        self.class_shifts = self.counter_bits * np.arange(len(sizes))
        self.start = ((sizes.cumsum() - sizes) << self.class_shifts).sum()

    def __call__(self, block: NDArray[Any]) -> Integers:
        """Return the number of rows below each column's first cut, or 0 if it gets none."""
        n_rows, n_columns = block.shape
        labels, rises, _ = sort_labels(block, self.sample.labels)
        shifts = labels.astype(np.int64)
        shifts *= self.counter_bits
        counters = 1 << shifts
        counters[:, 0] += self.start
        counters = counters.cumsum(axis=1)
        places = np.right_shift(counters, shifts, out=shifts)
        places &= self.counter_mask

        gains = self.steps.take(places).cumsum(axis=1, out=places)
        gains -= self.terms
        gains[~rises] = 0
        best = first_largest(gains.ravel(), np.full(n_columns, n_rows))

        counts = counters.take(best) - self.start
        left = (counts >> self.class_shifts[:, None]) & self.counter_mask
        right = self.sample.class_sizes[:, None] - left
        owners = np.tile(np.arange(n_columns), len(left))
        passed = self.sample.accepts(gains.take(best), owners, left.ravel(), right.ravel())
        return np.where(passed, best % n_rows + 1, 0)
