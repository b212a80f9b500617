"""Fayyad and Irani's cuts, found for a whole block of columns at once.

The sorted columns are laid end to end, and an interval is a range of that line. Each round finds
the best cut of all open intervals together. With f(n) = n log2 n, a cut that parts t rows into
l and t - l has the gain, in bits and times t, of

    sum over classes c of [f(l_c) + f(t_c - l_c) - f(t_c)] - [f(l) + f(t - l) - f(t)].

Moving the cut past one row changes one class's term, so all gains are a running sum of such
steps, whatever the number of classes.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from skfacesel.discretization._sorting import sort_columns

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

# Gains closer than this many bits a row are tied: they differ by rounding alone.
_TIE = 1e-12


def find_cuts(
    block: NDArray[Any], labels: Indices, weights: Floats | None
) -> tuple[Indices, Floats]:
    """Return the column and value of each cut of a block (n_rows, n_columns), in rising order.

    ``labels`` count from 0, ``weights`` are positive, and NaN is left out.
    """
    values, rows = sort_columns(block)
    line = _Line(values, labels[rows], None if weights is None else weights[rows])
    starts = np.arange(len(values)) * len(block)
    stops = starts + (values < np.inf).sum(axis=1)
    found = [starts[:0]]
    while (is_open := stops - starts > 1).any():
        starts, stops = starts[is_open], stops[is_open]
        cuts, gains = line.best_cuts(starts, stops)
        kept = line.pays(starts, cuts, stops, gains)
        found.append(cuts[kept])
        starts, stops = np.r_[starts[kept], cuts[kept]], np.r_[cuts[kept], stops[kept]]
    cuts = np.sort(np.concatenate(found))
    lower, upper = values.ravel()[cuts - 1], values.ravel()[cuts]
    middle = lower / 2 + upper / 2
    return cuts // len(block), np.where(middle < upper, middle, lower)


def _n_log_n(n: NDArray[Any]) -> Floats:
    return n * np.log2(np.maximum(n, 1e-300))


def _ranges(starts: Indices, lengths: Indices) -> Indices:
    return np.repeat(starts - lengths.cumsum() + lengths, lengths) + np.arange(lengths.sum())


class _Line:
    def __init__(self, values: Floats, labels: Indices, weights: Floats | None) -> None:
        values, labels = values.ravel(), labels.ravel()
        weights = np.ones(len(values)) if weights is None else weights.ravel()
        self.tied = np.r_[values[1:] == values[:-1], True]
        self.by_class = labels.argsort(kind="stable")
        self.keys = labels[self.by_class] * len(values) + self.by_class
        self.class_keys = np.arange(labels.max() + 1)[:, None] * len(values)
        self.mass = np.r_[0, weights.cumsum()]
        self.class_mass = np.r_[0, weights[self.by_class].cumsum()]

    def steps(self, mass: Floats, starts: Indices, stops: Indices) -> Floats:
        lengths = stops - starts
        at = _ranges(starts, lengths)
        low, high = mass[starts].repeat(lengths), mass[stops].repeat(lengths)
        before, after = (_n_log_n(m - low) + _n_log_n(high - m) for m in (mass[at], mass[at + 1]))
        return after - before

    def best_cuts(self, starts: Indices, stops: Indices) -> tuple[Indices, Floats]:
        low, high = (self.keys.searchsorted(self.class_keys + e).ravel() for e in (starts, stops))
        steps = np.empty(len(self.tied))
        steps[self.by_class[_ranges(low, high - low)]] = self.steps(self.class_mass, low, high)
        lengths = stops - starts
        at, firsts = _ranges(starts, lengths), lengths.cumsum() - lengths
        gains = (steps[at] - self.steps(self.mass, starts, stops)).cumsum()
        gains[self.tied[at]] = 0
        best = np.maximum.reduceat(gains, firsts)
        near = np.flatnonzero(gains >= (best - _TIE * lengths).repeat(lengths))
        return at[near[near.searchsorted(firsts)]] + 1, best

    def pays(self, starts: Indices, cuts: Indices, stops: Indices, gains: Floats) -> Any:
        low, mid, high = (
            self.class_mass[self.keys.searchsorted(self.class_keys + e)]
            for e in (starts, cuts, stops)
        )
        counts = np.stack([high - low, mid - low, high - mid])
        n, k = counts.sum(axis=1), (counts > 0).sum(axis=1)
        spread = k * (_n_log_n(n) - _n_log_n(counts).sum(axis=1)) / np.maximum(n, 1e-300)
        price = np.log2(np.maximum(n[0] - 1, 1)) + k[0] * np.log2(3)
        price += np.log2(1 - 2 * 3.0 ** -k[0]) - spread[0] + spread[1] + spread[2]
        return (gains > price) & (k[0] > 1) & (gains > 1e-9)
