"""Feature selection for the least-squares classifier."""

import math
import warnings
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skfacesel._blas import one_blas_thread
from skfacesel._ridge import subsets
from skfacesel._ridge.arrays import Floats
from skfacesel._ridge.problem import Problem
from skfacesel._validation import check_flag, check_labelled_table, check_number, check_option
from skfacesel.selection._base import SupervisedSelector

_AMPLE_ROWS_PER_FEATURE = 10


class LeastSquaresSelector(SupervisedSelector):
    """Keep the ``k`` features that best serve a least-squares classifier.

    Columns are compared at equal norm, so their units do not matter.

    Parameters
    ----------
    k : int
        The number of features to keep. Constant columns are never kept; if fewer than ``k``
        others exist, all of those are, with a warning.
    method : {"eliminate", "forward", "weights", "exhaustive"}, default="eliminate"
        ``"eliminate"`` drops the features of smallest weight and refits, until ``k`` are left.
        ``"forward"`` adds the feature that lowers the squared error most, ``k`` times.
        ``"weights"`` keeps the largest weights of one fit. ``"exhaustive"`` finds the subset of
        least squared error, and refuses more than 10 million subsets (fewer above ``k=9``).
    alpha : float or "auto", default="auto"
        The ridge penalty, for columns of norm 1. ``"auto"`` is ``sqrt(n_features / n_rows) / 4``,
        which keeps the search from fitting noise. It is 0 for ``"exhaustive"``, and also for
        ``"forward"`` and ``"weights"`` given ten rows a feature or more.
    step : float, default=0.1
        The share of the features beyond ``k`` that ``"eliminate"`` drops after each fit, and at
        least one. 0 drops one at a time.
    fit_intercept : bool, default=True
        Whether the classifier has an intercept. Without one, only columns of zeros count as
        constant.

    Attributes
    ----------
    support_ : ndarray of shape (n_features,)
        True for the features kept.
    ranking_ : ndarray of shape (n_features,)
        1 for the features kept. ``"eliminate"`` and ``"weights"`` number the others from 2, the
        last to go first. Features that the method does not rank share the highest number.
    alpha_ : float
        The penalty used.
    n_features_in_ : int
        The number of features seen in ``fit``.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if ``X`` had names.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from skfacesel import LeastSquaresSelector
    >>> wine = load_wine()
    >>> selector = LeastSquaresSelector(3).fit(wine.data, wine.target)
    >>> selector.get_feature_names_out(wine.feature_names).tolist()
    ['flavanoids', 'color_intensity', 'proline']
    """

    def __init__(
        self,
        k: int,
        *,
        method: Literal["eliminate", "forward", "weights", "exhaustive"] = "eliminate",
        alpha: float | Literal["auto"] = "auto",
        step: float = 0.1,
        fit_intercept: bool = True,
    ) -> None:
        self.k = k
        self.method = method
        self.alpha = alpha
        self.step = step
        self.fit_intercept = fit_intercept

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Choose the features.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            Finite numbers.
        y : array-like of shape (n_rows,)
            Class labels.

        Returns
        -------
        self
            The fitted selector.
        """
        check_number("k", self.k, integer=True, at_least=1)
        check_option("method", self.method, ["eliminate", "forward", "weights", "exhaustive"])
        check_number("alpha", self.alpha, at_least=0, also=["auto"])
        check_number("step", self.step, at_least=0, below=1)
        check_flag("fit_intercept", self.fit_intercept)
        table, classes, labels = check_labelled_table(self, X, y, dtype=[np.float64, np.float32])
        problem = Problem.from_labels(labels, len(classes), np.ones(len(table)), self.fit_intercept)

        varies = (table != (table[0] if self.fit_intercept else 0)).any(axis=0)
        chosen = np.flatnonzero(varies)
        self.alpha_ = self._penalty(len(table), len(chosen))
        if len(chosen) > self.k:
            with one_blas_thread():  # rounding settles ties, and varies with the thread count
                chosen = chosen[self._search(table if varies.all() else table[:, varies], problem)]
        self.ranking_ = np.full(table.shape[1], len(chosen) + 1)
        self.ranking_[chosen] = np.maximum(np.arange(len(chosen)) + 2 - self.k, 1)
        if len(chosen) >= self.k:
            chosen = chosen[: self.k]
        elif len(chosen):
            message = f"k={self.k}, but only {len(chosen)} features are not constant; all are kept."
            warnings.warn(message, UserWarning, stacklevel=2)
        self._select(chosen, if_empty="every column of X is constant.")
        return self

    def _penalty(self, n_rows: int, n_features: int) -> float:
        if self.alpha != "auto":
            return float(self.alpha)
        ample = n_rows >= _AMPLE_ROWS_PER_FEATURE * n_features
        # Elimination needs a penalty at any size: without one, two nearly equal columns keep
        # each other in by large weights of opposite sign.
        if self.method == "exhaustive" or (ample and self.method != "eliminate"):
            return 0.0
        return math.sqrt(n_features / n_rows) / 4

    def _search(self, table: Floats, problem: Problem) -> subsets.Indices:
        columns, alpha = subsets.unit_columns(table, problem, self.alpha_)
        task = columns, problem.targets, int(self.k), alpha
        if self.method == "forward":
            return subsets.forward(*task)
        if self.method == "exhaustive":
            return subsets.exhaustive(*task)
        return subsets.eliminate(*task, step=1.0 if self.method == "weights" else self.step)


def least_squares_cost(X: ArrayLike, y: ArrayLike) -> NDArray[np.float64]:
    """Price each feature by its rank in least-squares elimination, for a selector's ``cost``.

    The smallest (alpha, beta)-k set judges features by their codes alone. The cheapest set under
    these prices also favours features that a linear classifier can use together.

    Parameters
    ----------
    X : array-like of shape (n_rows, n_features)
        Finite numbers.
    y : array-like of shape (n_rows,)
        Class labels.

    Returns
    -------
    ndarray of shape (n_features,)
        1 for the feature that is eliminated last, 2 for the one before, and so on.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from skfacesel import AlphaBetaKSelector, least_squares_cost
    >>> X, y = load_wine(return_X_y=True)
    >>> least_squares_cost(X, y).argsort()[:3]
    array([12,  6,  9])
    >>> AlphaBetaKSelector(alpha=1, cost=least_squares_cost).fit(X, y).status_
    'optimal'
    """
    # Only rough ranks are needed, so large steps do.
    return LeastSquaresSelector(1, step=0.4).fit(X, y).ranking_.astype(np.float64)
