"""Express real costs as integers, in which sums and proofs are exact."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_array

# Sums of the integers then stay exact in float64 too.
_DIGITS = 15
_TOLERANCE = 1e-9
_MAX_COST = 1e300  # sums stay finite
_LEAST_EXPONENT = -280  # units stay clear of subnormal numbers


def check_cost(cost: ArrayLike, n_features: int) -> NDArray[np.float64]:
    """Require one finite, non-negative cost per feature."""
    if np.shape(cost) != (n_features,):
        raise ValueError(
            f"cost must hold one number for each of the {n_features} features, or be a "
            f"callable(X, y) that returns them; got shape {np.shape(cost)}."
        )
    values: NDArray[np.float64] = check_array(
        cost, ensure_2d=False, dtype=np.float64, input_name="cost"
    )
    if values.min() < 0:
        raise ValueError(f"cost is negative for feature {values.argmin()}: {values.min()}.")
    if values.max() > _MAX_COST:
        raise ValueError(f"cost is above {_MAX_COST} for feature {values.argmax()}.")
    return values


class Prices(NamedTuple):
    """A ``cost`` as ``units`` of ``10**exponent``, and how far rounding moved each one."""

    cost: NDArray[np.float64]
    units: NDArray[np.int64]
    exponent: int
    errors: NDArray[np.float64]

    @classmethod
    def of(cls, cost: NDArray[np.float64]) -> "Prices":
        """Use the coarsest decimal unit that loses nothing, or else the finest that fits."""
        if not cost.any():
            return cls(cost, cost.astype(np.int64), 0, cost)
        coarsest = max(math.floor(math.log10(cost.max())), _LEAST_EXPONENT)
        relative = cost / 10.0**coarsest
        for digits in range(_DIGITS - math.ceil(math.log10(max(1, relative.sum()))) + 1):
            scaled = relative * 10.0**digits
            units = np.maximum(np.rint(scaled), cost > 0)
            if np.allclose(units, scaled, rtol=1e-15, atol=0):
                return cls(cost, units.astype(np.int64), coarsest - digits, 0 * cost)
        # The second term covers the rounding of this arithmetic itself.
        errors = (np.abs(units - scaled) + 1e-15 * units) * 10.0 ** (coarsest - digits)
        return cls(cost, units.astype(np.int64), coarsest - digits, errors)

    @classmethod
    def for_cheapest(
        cls, cost: NDArray[np.float64], find: Callable[[NDArray[np.int64]], NDArray[np.bool_]]
    ) -> "Prices":
        """Keep prohibitive costs from using up the digits; ``find(units)`` gives any solution.

        The cheapest set has no feature that costs more than a whole solution, so lowering such
        costs to twice that changes no optimum, and bounds still hold.
        """
        prices = cls.of(cost)
        while prices.errors.any():
            total = float(cost[find(prices.units)].sum())
            if prices.resolves(total) or 2 * total >= prices.cost.max():
                break
            prices = cls.of(np.minimum(cost, 2 * total))
        return prices

    def _error(self, total: float) -> float:
        """Bound the rounding error of any set that costs ``total`` or less."""
        reach = total * (1 + _TOLERANCE)
        most = np.searchsorted(np.cumsum(np.sort(self.cost)), reach, side="right")
        return float(most * self.errors[self.cost <= reach].max(initial=0))

    def lower_bound(self, units: int, total: float) -> float:
        """Turn a bound in units into one on the real costs, given a solution's ``total``."""
        return min(total, max(0.0, float(f"{units}e{self.exponent}") - self._error(total)))

    def resolves(self, total: float) -> bool:
        """Tell whether the rounding is negligible beside a total cost."""
        return self._error(total) <= _TOLERANCE * total
