"""How well a chosen set serves the pairs of rows."""

import math
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import Bunch

from skfacesel.plotting._display import Display
from skfacesel.plotting._steps import find_step

_MAX_BARS = 50


class PairCoverageDisplay(Display):
    """Show how many chosen features serve each pair of rows, against alpha and beta.

    One histogram is of the pairs of different classes, and one of the pairs of one class. Left of
    the line, a pair is *capped* if it has all the features that could serve it, and otherwise
    *short*, which no pair of training rows is.

    Parameters
    ----------
    pairs : Bunch
        As from :meth:`skfacesel.AlphaBetaKSelector.pair_counts`.
    alpha, beta : int
        Where the lines stand.

    Attributes
    ----------
    figure_, ax_, axes_
        The figure, its first panel and both panels.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from skfacesel import AlphaBetaKSelector
    >>> from skfacesel.plotting import PairCoverageDisplay
    >>> X, y = load_wine(return_X_y=True)
    >>> selector = AlphaBetaKSelector(alpha=2, effort=0).fit(X, y)
    >>> PairCoverageDisplay.from_estimator(selector, X, y).alpha
    2
    """

    def __init__(self, *, pairs: Bunch, alpha: int, beta: int) -> None:
        self.pairs = pairs
        self.alpha = alpha
        self.beta = beta

    @classmethod
    def from_estimator(cls, estimator: Any, X: Any, y: ArrayLike, *, ax: Any = None) -> Self:
        """Draw the pairs of the given rows against the selector's ``alpha_`` and ``beta_``.

        Parameters
        ----------
        estimator : fitted AlphaBetaKSelector or Pipeline
            The selector, or a pipeline that holds it.
        X : array-like of n_samples rows
            The training rows or new ones, as ``estimator`` takes them; 5,000 at most.
        y : array-like of shape (n_samples,)
            Their labels.
        ax : matplotlib Axes or array-like of Axes, default=None
            See `plot`.

        Returns
        -------
        PairCoverageDisplay
        """
        found = find_step(estimator, "pair_counts", "an AlphaBetaKSelector")
        pairs = found.step.pair_counts(found.input(X), y)
        return cls(pairs=pairs, alpha=found.step.alpha_, beta=found.step.beta_).plot(ax)

    def _layout(self) -> tuple[int, int, tuple[float, float]]:
        return 2, 2, (4.2, 3)

    def _draw(self) -> None:
        between, within = self.axes_
        between.set(title="Different classes", xlabel="Chosen features that differ", ylabel="Pairs")
        within.set(title="Same class", xlabel="Chosen features that agree")
        same, count, capacity = self.pairs.same_class, self.pairs.count, self.pairs.capacity
        _draw_counts(between, count[~same], capacity[~same], "alpha", self.alpha)
        _draw_counts(within, count[same], capacity[same], "beta", self.beta)


def _draw_counts(
    ax: Any, count: NDArray[Any], capacity: NDArray[Any], name: str, level: int
) -> None:
    least, most = count.min(initial=level), count.max(initial=level)
    width = math.ceil((most - least + 1) / _MAX_BARS)
    # One edge lies just under the level, so that no bar has pairs from both sides of it.
    first = least - (least - level) % width
    edges = np.arange(first, most + width + 1, width) - 0.5
    kinds = {
        ("met", "tab:blue"): count >= level,
        ("capped", "tab:orange"): (count < level) & (count == capacity),
        ("short", "tab:red"): (count < level) & (count < capacity),
    }
    below = np.zeros(len(edges) - 1)
    for (kind, color), is_kind in kinds.items():
        if is_kind.any():
            heights = np.bincount((count[is_kind] - first) // width, minlength=len(below))
            label = f"{kind}: {heights.sum():,}"
            ax.bar(edges[:-1], heights, width, below, align="edge", color=color, label=label)
            below = below + heights
    ax.axvline(level - 0.5, color="black", linestyle="--", label=f"{name} = {level:,}")
    # The few pairs near the line matter most; the space on top is for the legend.
    ax.set_ylim(0.5, 30 * max(below.max(), 1))
    ax.set_yscale("log")
    ax.locator_params(axis="x", integer=True, min_n_ticks=1)
    ax.legend(fontsize="small", loc="upper right", ncols=2)
