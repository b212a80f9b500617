"""Judge a set of columns on all pairs, and find the few pairs that matter."""

from bisect import bisect_left

import numpy as np

from skfacesel.selection.cover._pairs import RowPairs
from skfacesel.selection.cover._patterns import Patterns
from skfacesel.selection.cover._target import Indices, Integers, Mask, Target

_CHUNK = 1 << 20


class Problem:
    """The pairs, with each one's capacity: the number of columns that can serve it."""

    def __init__(self, pairs: RowPairs | Patterns) -> None:
        self.pairs = pairs
        self.n_columns = pairs.n_columns
        everything = np.arange(self.n_columns)
        self.capacity = np.concatenate([pairs.count(everything, same) for same in (False, True)])
        self.capacities = np.split(self.capacity, [pairs.n_between])
        self.top_capacity = [int(capacity.max(initial=0)) for capacity in self.capacities]
        self._last_counts: dict[bool, tuple[bytes, Integers]] = {}

    def counts(self, chosen: Mask, same_class: bool) -> Integers:
        """Count the chosen columns that serve each pair of one kind."""
        key = chosen.tobytes()
        if self._last_counts.get(same_class, (None,))[0] != key:
            self._last_counts.pop(same_class, None)
            if 2 * chosen.sum() <= self.n_columns:
                counts = self.pairs.count(np.flatnonzero(chosen), same_class)
            else:
                counts = self.pairs.count(np.flatnonzero(~chosen), same_class)
                np.subtract(self.capacities[same_class], counts, out=counts)
            self._last_counts[same_class] = key, counts
        return self._last_counts[same_class][1]

    def count_work(self, chosen: Mask) -> float:
        """Estimate the work of judging a set."""
        width = min(chosen.sum(), (~chosen).sum())
        return 300 + self.pairs.n_pairs * (2 + width / 32) / 1000

    def least_capacity(self, same_class: bool) -> int:
        """Return the least positive capacity of a kind of pair, or 0 if there is none."""
        capacity = self.capacities[same_class]
        top = capacity.dtype.type(self.top_capacity[same_class])
        return int(np.maximum(capacity, (capacity == 0) * top).min(initial=top))

    def level(self, chosen: Mask, same_class: bool) -> int:
        """Return the largest alpha (or beta) that a set meets, up to the largest capacity."""
        counts, capacity = self.counts(chosen, same_class), self.capacities[same_class]
        top = capacity.dtype.type(self.top_capacity[same_class])
        return int(np.maximum(counts, (counts == capacity) * top).min(initial=top))

    def n_short(self, chosen: Mask, alpha: int) -> int:
        """Count the input's pairs that fall short of ``alpha + 1``."""
        counts = self.counts(chosen, False)
        return self.n_input_pairs((counts <= alpha) & (counts < self.capacities[False]))

    def n_input_pairs(self, flags: Mask) -> int:
        """Count the pairs of the input that the flagged pairs stand for."""
        return sum(
            int(self.pairs.multiplicity(start + np.flatnonzero(flags[start:][:_CHUNK])).sum())
            for start in range(0, len(flags), _CHUNK)
        )

    def meets(self, chosen: Mask, target: Target) -> bool:
        """Check a set against every condition and every pair."""
        return (
            target.admits(chosen)
            and self.slack(chosen, (target.alpha, target.beta)).min(initial=0) >= 0
            and (target.short is None or self.n_short(chosen, target.alpha) <= target.short)
        )

    def demand(self, pairs: Indices, levels: tuple[int, int]) -> Integers:
        """Return the demands of some pairs."""
        return np.minimum(self.capacity[pairs], np.where(pairs < self.pairs.n_between, *levels))

    def slack(self, chosen: Mask, levels: tuple[int, int]) -> Integers:
        """Return each pair's count less its level; pairs of one class only if beta is positive.

        A pair that has all its columns is never below 0, and one with no demand gets the largest
        number of the type.
        """
        slack = np.empty(
            len(self.capacity) if levels[1] else self.pairs.n_between, self.pairs.dtype
        )
        idle = slack.dtype.type(np.iinfo(slack.dtype).max)
        parts = np.split(slack, [self.pairs.n_between])
        for same_class, level, part in zip((False, True), levels, parts, strict=True):
            if not level:
                part.fill(idle)
                continue
            counts, capacity = self.counts(chosen, same_class), self.capacities[same_class]
            np.subtract(counts, level, out=part)
            if capacity.min(initial=level) < level:
                part *= (counts < capacity) | (part > 0)
                part[capacity == 0] = idle
        return slack

    def forced(self, target: Target) -> Mask:
        """Return columns that every solution holds, because some pair needs all that serve it."""
        forced = np.zeros(self.n_columns, dtype=bool)
        for same_class, level in ((False, target.alpha), (True, target.beta)):
            if level:
                capacity = self.capacities[same_class]
                # Any sample of these pairs is safe; the rest are met like all others.
                pairs = spread((capacity > 0) & (capacity <= level), self.block_height * 4)
                forced |= self.pairs.serves(pairs + same_class * self.pairs.n_between).any(axis=0)
        return forced

    @property
    def block_height(self) -> int:
        """How many pairs to take at a time into a dense block of all columns."""
        return int(np.clip((1 << 21) // max(1, self.n_columns), 256, 4096))


def spread(flags: Mask, count: int) -> Indices:
    """Return the places of about ``count`` true flags from all over the array, or of all."""
    stride = np.count_nonzero(flags) // (8 * count + _CHUNK // 16) + 1
    first = int(flags.argmax()) if stride > 1 else 0
    places = first + stride * np.flatnonzero(flags[first::stride])
    return places if len(places) <= count else places[np.arange(count) * len(places) // count]


def tightest(slack: Integers, count: int, below: int | None = None) -> Indices:
    """Return up to ``count`` pairs of least slack, among those with a demand or ``below`` a value.

    Bisection on the value needs no array of indices, which would be the largest in memory.
    """
    below = np.iinfo(slack.dtype).max if below is None else below
    if np.count_nonzero(wanted := slack < below) <= count:
        return np.flatnonzero(wanted)
    sample = slack[:: max(1, len(slack) // (64 * count))]
    enough = int(np.partition(sample, count)[count])  # more than `count` pairs are this tight
    values = range(int(slack.min()), min(below, enough + 1))
    edge = values[
        bisect_left(values, count, key=lambda value: int(np.count_nonzero(slack <= value)))
    ]
    sure = np.flatnonzero(slack < edge)
    return np.union1d(sure, spread(slack == edge, count - len(sure)))
