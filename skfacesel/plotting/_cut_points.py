"""MDL cuts over the classes' histograms."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import validate_data

from skfacesel._validation import encode_labels
from skfacesel.plotting._display import AS_TYPED, Display, add_legend, check_panel_count, pyplot
from skfacesel.plotting._steps import find_step, positions

_N_BARS, _N_DEFAULT_FEATURES, _MAX_NAMED_CLASSES = 30, 6, 10


class CutPointDisplay(Display):
    """Show each feature's MDL cuts over the classes' histograms, which are stacked.

    Parameters
    ----------
    values : ndarray of shape (n_samples, n_panels)
        The features' values. NaN is left out.
    y : array-like of shape (n_samples,)
        Class labels. Up to ten classes get a legend.
    cut_points : sequence of ndarrays
        Each feature's cuts.
    feature_names : sequence of str
        Each feature's name.

    Attributes
    ----------
    figure_, ax_, axes_
        The figure, its first panel and all panels.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skfacesel import MDLDiscretizer
    >>> from skfacesel.plotting import CutPointDisplay
    >>> X, y = load_iris(return_X_y=True)
    >>> CutPointDisplay.from_estimator(MDLDiscretizer().fit(X, y), X, y, features=[2]).cut_points
    [array([2.45, 4.75])]
    """

    def __init__(
        self,
        *,
        values: NDArray[Any],
        y: ArrayLike,
        cut_points: Sequence[NDArray[Any]],
        feature_names: Sequence[str],
    ) -> None:
        self.values = values
        self.y = y
        self.cut_points = cut_points
        self.feature_names = feature_names

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any,
        y: ArrayLike,
        *,
        features: ArrayLike | None = None,
        ax: Any = None,
    ) -> Self:
        """Draw the cuts of a discretiser, or those inside a selector.

        Parameters
        ----------
        estimator : fitted MDLDiscretizer, AlphaBetaKSelector or Pipeline
            Either of the two, or a pipeline that holds it.
        X : array-like of n_samples rows
            As ``estimator`` takes them.
        y : array-like of shape (n_samples,)
            Their labels.
        features : array-like of int or of str, default=None
            Positions or names among the discretiser's columns. By default the six with most
            cuts; for a selector, among its chosen features.
        ax : matplotlib Axes or array-like of Axes, default=None
            See `plot`.

        Returns
        -------
        CutPointDisplay
        """
        found = find_step(estimator, _has_cuts, "an MDLDiscretizer, or a selector that uses one")
        cuts = getattr(found.step, "discretizer_", found.step).cut_points_
        names = found.feature_names()
        if features is None:
            columns = np.flatnonzero(getattr(found.step, "support_", np.ones(len(cuts)))).tolist()
            shown = sorted(columns, key=lambda column: -len(cuts[column]))[:_N_DEFAULT_FEATURES]
        else:
            by_position = all(isinstance(item, Integral) for item in np.ravel(features))
            shown = positions(features, range(len(names)) if by_position else names, "features")
        check_panel_count(len(shown), "features")
        table, y = validate_data(
            found.step, found.input(X), y, reset=False, ensure_all_finite="allow-nan"
        )
        return cls(
            values=table[:, shown].astype(np.float64),
            y=y,
            cut_points=list(cuts[shown]),
            feature_names=list(names[shown]),
        ).plot(ax)

    def _layout(self) -> tuple[int, int, tuple[float, float]]:
        return len(self.cut_points), 3, (3.2, 2.3)

    def _draw(self) -> None:
        classes, labels = encode_labels(self.y, owner=self)
        few = len(classes) <= _MAX_NAMED_CLASSES
        palette = pyplot().get_cmap("tab10") if few else pyplot().get_cmap("turbo", len(classes))
        panels = zip(self.axes_, self.values.T, self.cut_points, self.feature_names, strict=True)
        for ax, values, cuts, name in panels:
            edges = np.histogram_bin_edges(values[~np.isnan(values)], _N_BARS)
            below = np.zeros(_N_BARS)
            for index in range(len(classes)):
                top = below + np.histogram(values[labels == index], edges)[0]
                ax.stairs(top, edges, baseline=below, fill=True, color=palette(index), lw=0)
                below = top
            for cut in cuts:
                ax.axvline(cut, color="black", linestyle="--", linewidth=1)
            ax.set_xlabel(str(name), **AS_TYPED)
            ax.locator_params(axis="x", nbins=5)
            ax.locator_params(axis="y", integer=True, nbins=5)
        self.ax_.set_ylabel("Rows")
        if few:
            handles = self.ax_.patches[-len(classes) :]
            add_legend(self.ax_, handles, classes, ncols=1 if len(classes) <= 5 else 2)


def _has_cuts(step: Any) -> bool:
    return hasattr(getattr(step, "discretizer_", step), "cut_points_")
