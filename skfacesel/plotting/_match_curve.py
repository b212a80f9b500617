"""The cumulative match curve."""

import re
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skfacesel.model_selection._match_curve import cumulative_match_curve
from skfacesel.plotting._display import Display, add_legend

_MAX_MARKERS = 50
# What matplotlib calls the lines that were given no label.
_UNNAMED = re.compile(r"_child\d+|_nolegend_")


class MatchCurveDisplay(Display):
    """Show the share of probes whose person is among the n best matches, for each n.

    Curves drawn on one Axes share a legend.

    Parameters
    ----------
    ranks, rates : ndarray of shape (n_people,)
        As from :func:`~skfacesel.model_selection.cumulative_match_curve`.
    name : str, default=None
        The curve's name in the legend, before its rate at rank 1.

    Attributes
    ----------
    figure_, ax_, line_
        The figure, its panel and the curve.

    Examples
    --------
    >>> from skfacesel.plotting import MatchCurveDisplay
    >>> scores = [[0.9, 0.1, 0.0], [0.6, 0.3, 0.1]]
    >>> MatchCurveDisplay.from_predictions(["a", "b"], scores, labels=["a", "b", "c"]).rates
    array([0.5, 1. , 1. ])
    """

    def __init__(
        self, *, ranks: NDArray[np.intp], rates: NDArray[np.float64], name: str | None = None
    ) -> None:
        self.ranks = ranks
        self.rates = rates
        self.name = name

    @classmethod
    def from_estimator(
        cls, estimator: Any, X: Any, y: ArrayLike, *, name: str | None = None, ax: Any = None
    ) -> Self:
        """Draw the curve of a classifier that was fitted on the gallery.

        Parameters
        ----------
        estimator : fitted classifier or Pipeline
            With ``decision_function`` or ``predict_proba``.
        X : array-like of n_probes rows
            The probes, as ``estimator`` takes them.
        y : array-like of shape (n_probes,)
            The person in each.
        name : str, default=None
            The curve's name.
        ax : matplotlib Axes, default=None
            Where to draw.

        Returns
        -------
        MatchCurveDisplay
        """
        for method in ("decision_function", "predict_proba"):
            if hasattr(estimator, method):
                scores = getattr(estimator, method)(X)
                return cls.from_predictions(y, scores, labels=estimator.classes_, name=name, ax=ax)
        raise ValueError(
            "This display needs a classifier with decision_function or predict_proba; got "
            f"{type(estimator).__name__}."
        )

    @classmethod
    def from_predictions(
        cls,
        y_true: ArrayLike,
        y_score: ArrayLike,
        *,
        labels: ArrayLike | None = None,
        name: str | None = None,
        ax: Any = None,
    ) -> Self:
        """Draw the curve of given scores or similarities.

        Parameters
        ----------
        y_true, y_score, labels : array-like
            As for :func:`~skfacesel.model_selection.cumulative_match_curve`.
        name : str, default=None
            The curve's name.
        ax : matplotlib Axes, default=None
            Where to draw.

        Returns
        -------
        MatchCurveDisplay
        """
        ranks, rates = cumulative_match_curve(y_true, y_score, labels=labels)
        return cls(ranks=ranks, rates=rates, name=name).plot(ax)

    def _layout(self) -> tuple[int, int, tuple[float, float]]:
        return 1, 1, (5.5, 3.6)

    def _draw(self) -> None:
        ax, first = self.ax_, f"{self.rates[0]:.1%} at rank 1"
        (self.line_,) = ax.plot(
            self.ranks,
            self.rates,
            marker="." if len(self.ranks) <= _MAX_MARKERS else "",
            label=first if self.name is None else f"{self.name} ({first})",
        )
        ax.set(xlabel="Rank", ylabel="Identification rate", ylim=(0, 1.02))
        if ax.get_xscale() == "linear":
            ax.locator_params(axis="x", integer=True)
        lines = [line for line in ax.lines if not _UNNAMED.fullmatch(line.get_label())]
        add_legend(ax, lines, [line.get_label() for line in lines], loc="lower right")
