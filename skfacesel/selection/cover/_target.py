"""What a stage asks for, and how much work it may spend."""

import math
from dataclasses import dataclass
from time import monotonic
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Mask = NDArray[np.bool_]
Indices = NDArray[np.intp]
Integers = NDArray[np.signedinteger]


class Limit(NamedTuple):
    """The chosen columns' integer ``cost`` may add up to ``total`` at most."""

    cost: NDArray[np.int64]
    total: int


@dataclass(frozen=True)
class Target:
    """The conditions on a set of columns.

    ``short`` is the most pairs that may fall short of ``alpha + 1``. With ``minimise``, a solution
    is better the lower its last limit's cost or, without limits, its number of short pairs.
    """

    alpha: int
    beta: int
    size: int | None = None
    limits: tuple[Limit, ...] = ()
    short: int | None = None
    minimise: bool = False

    @property
    def levels(self) -> tuple[int, int]:
        """The counts below which pairs of different classes, and of one class, matter."""
        return self.alpha + (self.short is not None), self.beta

    def admits(self, chosen: Mask) -> bool:
        """Tell whether a set keeps to the size and the limits."""
        return self.size in (None, chosen.sum()) and all(
            cost[chosen].sum() <= total for cost, total in self.limits
        )


@dataclass
class Budget:
    """Work left, and a deadline on the monotonic clock.

    Work is counted from the sizes of arrays, never measured, so results do not depend on the
    machine's load. A unit is about a microsecond.
    """

    work: float
    deadline: float = math.inf
    parent: "Budget | None" = None

    @property
    def seconds(self) -> float:
        """The time until the deadline."""
        return self.deadline - monotonic()

    def __bool__(self) -> bool:
        return bool(self.work > 0 and self.seconds > 0)

    def spend(self, work: float) -> None:
        """Charge this budget and those that it is a part of."""
        self.work -= work
        if self.parent is not None:
            self.parent.spend(work)

    def part(self, share: float, at_most: float = math.inf) -> "Budget":
        """Set aside a share of the work and the time; what it leaves unused stays here."""
        return Budget(min(share * self.work, at_most), monotonic() + share * self.seconds, self)
