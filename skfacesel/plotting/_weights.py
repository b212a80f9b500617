"""The weights of a linear classifier."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skfacesel._validation import check_number
from skfacesel.plotting._display import AS_TYPED, Display, draw_matrix, name_ticks, room_for
from skfacesel.plotting._steps import find_step

_MAX_FEATURES = 40


class WeightDisplay(Display):
    """Show a linear classifier's largest weights: as bars for two classes, else in colours.

    Weights can be compared only if the features have one scale.

    Parameters
    ----------
    weights : ndarray of shape (n_scores, n_shown)
        One row for two classes, otherwise a row for each class.
    feature_names : sequence of str
        The name of each column.
    classes : ndarray of shape (n_classes,)
        The labels.
    n_features : int
        The number of features in the model, shown or not.

    Attributes
    ----------
    figure_, ax_
        The figure and its panel.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skfacesel import LeastSquaresClassifier
    >>> from skfacesel.plotting import WeightDisplay
    >>> model = LeastSquaresClassifier().fit(*load_iris(return_X_y=True))
    >>> WeightDisplay.from_estimator(model, max_features=2).feature_names
    ['x3', 'x1']
    """

    def __init__(
        self,
        *,
        weights: NDArray[Any],
        feature_names: Sequence[str],
        classes: NDArray[Any],
        n_features: int,
    ) -> None:
        self.weights = weights
        self.feature_names = feature_names
        self.classes = classes
        self.n_features = n_features

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        *,
        max_features: int = 20,
        feature_names: ArrayLike | None = None,
        ax: Any = None,
    ) -> Self:
        """Draw the features with the largest weights, the largest on top.

        Parameters
        ----------
        estimator : fitted linear classifier or Pipeline
            A :class:`~skfacesel.LeastSquaresClassifier` with the linear kernel, any classifier
            with a row of ``coef_`` for each class, or a pipeline that ends in one.
        max_features : int, default=20
            The most features to show; at most 40.
        feature_names : array-like of str, default=None
            Names of the classifier's own input columns. By default those that it or the earlier
            steps know.
        ax : matplotlib Axes, default=None
            Where to draw.

        Returns
        -------
        WeightDisplay
        """
        check_number("max_features", max_features, integer=True, at_least=1, at_most=_MAX_FEATURES)
        found = find_step(estimator, _is_linear, "a linear classifier with a score for each class")
        weights = np.atleast_2d(found.step.coef_)
        shown = np.argsort(-np.linalg.norm(weights, axis=0), stable=True)[:max_features]
        return cls(
            weights=weights[:, shown],
            feature_names=list(found.feature_names(feature_names)[shown]),
            classes=found.step.classes_,
            n_features=weights.shape[1],
        ).plot(ax)

    def _layout(self) -> tuple[int, int, tuple[float, float]]:
        n_scores, n_shown = self.weights.shape
        width = 4.5 + room_for(self.feature_names) + 0.1 * min(n_scores, 40)
        return 1, 1, (width, 1.3 + 0.2 * n_shown + room_for(self.classes) * (n_scores > 1))

    def _draw(self) -> None:
        ax, n_shown = self.ax_, len(self.feature_names)
        if len(self.weights) == 1:
            (weights,) = self.weights
            ax.barh(range(n_shown), weights, color=np.where(weights > 0, "tab:red", "tab:blue"))
            ax.axvline(0, color="black", linewidth=0.8)
            ax.set_ylim(n_shown - 0.5, -0.5)
            name_ticks(ax.yaxis, self.feature_names)
            negative, positive = self.classes
            ax.set_xlabel(f"Negative for {negative}, positive for {positive}", **AS_TYPED)
        else:
            top = np.abs(self.weights).max() or 1
            colors = {"cmap": "RdBu_r", "vmin": -top, "vmax": top}
            image = draw_matrix(ax, self.weights.T, self.feature_names, self.classes, **colors)
            self.figure_.colorbar(image, ax=ax)
        part = f": the largest {n_shown} of {self.n_features:,}" * (n_shown < self.n_features)
        ax.set_title(f"Weights{part}")


def _is_linear(step: Any) -> bool:
    if not (hasattr(step, "coef_") and hasattr(step, "classes_")):
        return False
    # SVC and NuSVC have a row of weights for each pair of classes instead.
    return len(step.classes_) == 2 or not hasattr(step, "support_vectors_")
