"""Fayyad and Irani's recursive search, on a whole block of columns at once.

The sorted columns are laid end to end, so that an interval of any column is a range of one line,
and each round cuts all open intervals together. A cut's position is that of the row after it.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skfacesel.discretization._entropy import Floats, Integers, Sample, first_largest, ranges
from skfacesel.discretization._sorting import sort_rows


def search_first_cuts(block: NDArray[Any], sample: Sample) -> Integers:
    """Return the number of rows below each column's first cut, or 0 if it gets none."""
    line = _Line(block, sample)
    columns, n_below = np.divmod(line.cut(line.whole_columns())[0], len(block))
    return np.bincount(columns, n_below, block.shape[1]).astype(np.int64)


def search_block(
    block: NDArray[Any], sample: Sample, first_cuts: Integers | None
) -> tuple[Integers, Floats]:
    """Return the column and the value of each cut of a block, by column and then by value.

    With ``first_cuts``, every column is known to get one, and the search goes on from there.
    """
    line = _Line(block, sample)
    intervals, found = line.whole_columns(), [np.empty(0, dtype=np.int64)]
    if first_cuts is not None:
        found.append(intervals.starts + first_cuts)
        intervals = _join(*line.split(intervals, found[-1])).keep_mixed()
    while len(intervals.starts):
        cuts, intervals = line.cut(intervals)
        found.append(cuts)
    cuts = np.sort(np.concatenate(found))
    columns = cuts // len(block)
    lower, upper = block[line.rows[[cuts - 1, cuts]], columns].astype(np.float64)
    # Halving first cannot overflow; between adjacent floats the middle may round to the upper one.
    middle = lower / 2 + upper / 2
    return columns, np.where(middle < upper, middle, lower)


class _Intervals(NamedTuple):
    """Ranges of the line. A group is one class's rows in one interval: a range of ``by_class``."""

    starts: Integers
    stops: Integers
    group_owners: Integers
    group_starts: Integers
    group_stops: Integers

    def keep_mixed(self, wanted: NDArray[np.bool_] | bool = True) -> "_Intervals":
        """Keep the wanted intervals that hold several classes, and their non-empty groups."""
        filled = self.group_starts < self.group_stops
        kept = wanted & (np.bincount(self.group_owners, filled, len(self.starts)) > 1)
        groups = np.flatnonzero(filled & kept[self.group_owners])
        return _Intervals(
            self.starts[kept],
            self.stops[kept],
            (kept.cumsum() - 1)[self.group_owners[groups]],
            self.group_starts[groups],
            self.group_stops[groups],
        )


def _join(left: _Intervals, right: _Intervals) -> _Intervals:
    right = right._replace(group_owners=right.group_owners + len(left.starts))
    return _Intervals(*map(np.concatenate, zip(left, right, strict=True)))


class _Line:
    """The sorted columns of a block, end to end."""

    def __init__(self, block: NDArray[Any], sample: Sample) -> None:
        rows, rises, self.missing = sort_rows(block)
        self.sample, self.rows, self.rises = sample, rows.ravel(), rises.ravel()
        # The positions on the line, class after class; `keys` makes them rise, to be searched.
        sizes = sample.class_sizes * len(rows)
        self.by_class = _positions_by_class(sample.labels.take(self.rows), len(sizes))
        self.keys = self.by_class + (np.arange(len(sizes)) * rows.size).repeat(sizes)
        self.mass: Integers | None = None
        self.class_mass: Integers | None = None
        if sample.masses is not None:
            # These running totals may wrap around, which leaves their differences right.
            masses = sample.masses[self.rows]
            self.mass = np.r_[0, masses.cumsum()]
            self.class_mass = np.r_[0, masses[self.by_class].cumsum()]

    def whole_columns(self) -> _Intervals:
        """Return the intervals to begin with: each column, short of its missing values."""
        columns, n_rows = np.arange(len(self.missing)), len(self.sample.labels)
        sizes = self.sample.class_sizes.repeat(len(columns))
        owners = np.tile(columns, len(self.sample.class_sizes))
        starts, group_stops = columns * n_rows, sizes.cumsum()
        whole = _Intervals(starts, starts + n_rows, owners, group_stops - sizes, group_stops)
        return self.split(whole.keep_mixed(), whole.stops - self.missing)[0].keep_mixed()

    def cut(self, intervals: _Intervals) -> tuple[Integers, _Intervals]:
        """Return the intervals' best cuts that pass the test, and the halves left to search."""
        cuts, gains = self._best_cuts(intervals)
        left, right = self.split(intervals, cuts)
        masses = (_mass(self.class_mass, s.group_starts, s.group_stops) for s in (left, right))
        passed = self.sample.accepts(gains, intervals.group_owners, *masses)
        return cuts[passed], _join(left, right).keep_mixed(np.tile(passed, 2))

    def _best_cuts(self, intervals: _Intervals) -> tuple[Integers, Integers]:
        """Return each interval's first cut of largest gain, and that gain."""
        members, terms = self._terms(self.class_mass, intervals.group_starts, intervals.group_stops)
        steps = np.empty_like(self.rows)
        steps[self.by_class.take(members)] = np.diff(terms, prepend=0)
        positions, terms = self._terms(self.mass, intervals.starts, intervals.stops)
        gains = steps.take(positions).cumsum()
        gains -= terms
        gains *= self.rises.take(positions)
        best = first_largest(gains, intervals.stops - intervals.starts)
        return positions[best] + 1, gains[best]

    def _terms(
        self, mass: Integers | None, starts: Integers, stops: Integers
    ) -> tuple[Integers, Integers]:
        """Return the indices in the ranges, and the term of a cut after each."""
        lengths = stops - starts
        indices = ranges(starts, lengths)
        left = _mass(mass, starts.repeat(lengths), indices + 1)
        return indices, self.sample.terms(left, _mass(mass, starts, stops), lengths)

    def split(self, intervals: _Intervals, cuts: Integers) -> tuple[_Intervals, _Intervals]:
        """Return the left and the right side of a cut in each interval."""
        class_keys = self.keys[intervals.group_starts] - self.by_class[intervals.group_starts]
        middles = self.keys.searchsorted(class_keys + cuts[intervals.group_owners])
        return (
            intervals._replace(stops=cuts, group_stops=middles),
            intervals._replace(starts=cuts, group_starts=middles),
        )


def _mass(running_total: Integers | None, starts: Integers, stops: Integers) -> Integers:
    if running_total is None:
        return stops - starts
    return running_total.take(stops) - running_total.take(starts)


def _positions_by_class(labels: NDArray[Any], n_classes: int) -> Integers:
    if n_classes > 6:
        return labels.argsort(kind="stable")
    # The same result, up to eight times as fast.
    return np.concatenate([np.flatnonzero(labels == label) for label in range(n_classes)])
