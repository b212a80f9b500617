"""The least-squares classifier."""

from collections.abc import Mapping
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted

from skfacesel._ridge.arrays import Floats
from skfacesel._ridge.kernel import fit_kernel, kernel_scores
from skfacesel._ridge.linear import fit_linear
from skfacesel._ridge.problem import Problem
from skfacesel._validation import (
    check_flag,
    check_labelled_table,
    check_number,
    check_option,
    check_sample_weight,
    check_table,
)

MAX_GRAM_SIDE = 30_000
_FLOAT_TYPES = [np.float64, np.float32]
_BATCH_VALUES = 2**24


class LeastSquaresClassifier(ClassifierMixin, BaseEstimator):
    """Classify by ridge regression on targets of -1 and +1, with a penalty that tunes itself.

    Each class is fitted against the rest and the largest score wins. With two classes there is
    one score, positive for ``classes_[1]``.

    Parameters
    ----------
    alpha : float or "auto", default="auto"
        The penalty on the squared coefficients. ``"auto"`` searches for the least squared
        leave-one-out error, computed exactly, at whatever scale ``X`` has. 0 gives plain least
        squares, and the solution of least norm where there are several.
    fit_intercept : bool, default=True
        Whether to fit an intercept. It is not penalised.
    class_weight : dict, "balanced" or None, default=None
        A factor on the weights of each class's rows, 1 where none is given. ``"balanced"`` gives
        every class the same total weight. When weights differ and ``alpha="auto"``, the
        intercepts are also moved by the weighted mean leave-one-out residual, without which
        weights do little on a wide table.
    rare_class_boost : float, default=0.0
        From 0 to 1: how far the intercepts move towards giving every class the same mean score
        over the training rows, whatever their weights. It needs ``fit_intercept``, and changes
        nothing for classes of equal size and weight. Use about 0.4 after selection from a wide
        table, which hides the bias against rare classes from leave-one-out.
    kernel : {"linear", "exponential"}, default="linear"
        ``"exponential"`` is ``exp(gamma * cosine similarity)`` of two rows. It keeps the
        training rows, and takes at most 30,000.
    gamma : float, default=1.0
        The sharpness of the exponential kernel, above 0 and at most 50.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.
    alpha_ : float
        The penalty used.
    coef_ : ndarray of shape (n_scores, n_features)
        The weights, for the linear kernel. ``n_scores`` is 1 for two classes, else ``n_classes``.
    intercept_ : ndarray of shape (n_scores,)
        The constant in each score.
    feature_importances_ : ndarray of shape (n_features,)
        For the linear kernel, the size that each feature's weights would have if all columns had
        the same norm, as shares of 1.
    dual_coef_ : ndarray of shape (n_scores, n_rows)
        The weight of each row of ``X_fit_``, for the exponential kernel.
    X_fit_ : ndarray of shape (n_rows, n_features)
        The training rows at length 1, for the exponential kernel.
    n_features_in_ : int
        The number of features seen in ``fit``.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if ``X`` had names.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from skfacesel import LeastSquaresClassifier
    >>> X, y = load_wine(return_X_y=True)
    >>> model = LeastSquaresClassifier().fit(X[::2], y[::2])
    >>> round(model.score(X[1::2], y[1::2]), 2)
    0.99
    """

    def __init__(
        self,
        alpha: float | Literal["auto"] = "auto",
        *,
        fit_intercept: bool = True,
        class_weight: Mapping[Any, float] | Literal["balanced"] | None = None,
        rare_class_boost: float = 0.0,
        kernel: Literal["linear", "exponential"] = "linear",
        gamma: float = 1.0,
    ) -> None:
        self.alpha = alpha
        self.fit_intercept = fit_intercept
        self.class_weight = class_weight
        self.rare_class_boost = rare_class_boost
        self.kernel = kernel
        self.gamma = gamma

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the scores.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            Finite numbers.
        y : array-like of shape (n_rows,)
            Class labels.
        sample_weight : array-like of shape (n_rows,), default=None
            Factors on the rows' squared errors. Leave-one-out leaves out a row's whole weight.

        Returns
        -------
        self
            The fitted classifier.
        """
        check_number("alpha", self.alpha, at_least=0, also=["auto"])
        check_flag("fit_intercept", self.fit_intercept)
        check_number("rare_class_boost", self.rare_class_boost, at_least=0, at_most=1)
        if self.rare_class_boost and not self.fit_intercept:
            raise ValueError("rare_class_boost moves the intercepts, so needs fit_intercept=True.")
        check_option("kernel", self.kernel, ["linear", "exponential"])
        check_number("gamma", self.gamma, above=0, at_most=50)
        table, self.classes_, labels = check_labelled_table(self, X, y, dtype=_FLOAT_TYPES)
        self._check_size(*table.shape)
        weights = self._row_weights(labels, sample_weight)
        if not weights.all():
            table, labels, weights = table[weights > 0], labels[weights > 0], weights[weights > 0]
        unit = float(weights.max())  # the core squares weighted values, which must not overflow
        problem = Problem.from_labels(
            labels, len(self.classes_), weights / unit, self.fit_intercept
        )
        alpha = None if self.alpha == "auto" else float(self.alpha) / unit

        for stale in ("coef_", "feature_importances_", "dual_coef_", "X_fit_"):
            self.__dict__.pop(stale, None)
        if self.kernel == "linear":
            solution, standardised = fit_linear(table, problem, alpha)
            self.coef_ = solution.coef.T
            sizes = np.linalg.norm(standardised, axis=1)
            self.feature_importances_ = sizes / (sizes.sum() or 1)
        else:
            solution, self.X_fit_ = fit_kernel(table, float(self.gamma), problem, alpha)
            self.dual_coef_ = solution.coef.T
        self.intercept_ = solution.intercept
        if self.rare_class_boost:
            self.intercept_ = self.intercept_ - self.rare_class_boost * self._head_start(table)
        self.alpha_ = solution.alpha * unit if alpha is None else float(self.alpha)
        return self

    def _head_start(self, table: Floats) -> Floats:
        """Return by how much each class's mean score over the rows leads the others'."""
        means = self._scores_in_batches(table).mean(axis=0)
        return means - means.mean() if len(means) > 1 else means

    def _check_size(self, n_rows: int, n_features: int) -> None:
        if n_rows > MAX_GRAM_SIDE and (self.kernel != "linear" or n_features > MAX_GRAM_SIDE):
            raise ValueError(
                f"X has {n_rows:,} rows and {n_features:,} features. More than {MAX_GRAM_SIDE:,} "
                f"rows need kernel='linear' and at most {MAX_GRAM_SIDE:,} features."
            )

    def _row_weights(self, labels: NDArray[np.intp], sample_weight: ArrayLike | None) -> Floats:
        given = check_sample_weight(sample_weight, len(labels))
        weights = np.ones(len(labels)) if given is None else given
        if isinstance(self.class_weight, Mapping):
            weights = weights * self._class_factors(self.class_weight)[labels]
        else:
            check_option("class_weight, if not a dict,", self.class_weight, ["balanced", None])
        totals = np.bincount(labels, weights)
        if not totals.any():
            raise ValueError("class_weight leaves every row with a weight of zero.")
        if self.class_weight == "balanced":
            return weights / np.where(totals > 0, totals, 1)[labels] * totals[totals > 0].mean()
        return weights

    def _class_factors(self, class_weight: Mapping[Any, float]) -> Floats:
        classes = self.classes_.tolist()
        for label, factor in class_weight.items():
            check_number(f"class_weight[{label!r}]", factor, at_least=0)
        # A fold may lack a class; but a spare key beside a class without one is a misspelling.
        unknown = [label for label in class_weight if label not in classes]
        if unknown and any(label not in class_weight for label in classes):
            raise ValueError(f"class_weight names {unknown}, but the classes are {classes}.")
        return np.array([class_weight.get(label, 1) for label in classes], dtype=np.float64)

    def decision_function(self, X: ArrayLike) -> NDArray[np.float64]:
        """Score each row.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            Finite numbers.

        Returns
        -------
        ndarray of shape (n_rows,) or (n_rows, n_classes)
            Estimates of the targets: near +1 for a row's own class, and -1 for the others.
        """
        check_is_fitted(self, "intercept_")
        table = check_table(self, X, dtype=_FLOAT_TYPES, reset=False)
        scores = self._scores_in_batches(table)
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def _scores_in_batches(self, table: Floats) -> NDArray[np.float64]:
        width = max(getattr(self, "X_fit_", table[:1]).shape)
        batches = gen_batches(len(table), max(1, _BATCH_VALUES // width))
        return np.concatenate([self._scores(table[rows]) for rows in batches]) + self.intercept_

    def _scores(self, rows: Floats) -> Floats:
        if hasattr(self, "coef_"):
            return rows @ self.coef_.T
        return kernel_scores(rows, self.X_fit_, self.gamma, self.dual_coef_.T)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Give each row the class of its largest score.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            Finite numbers.

        Returns
        -------
        ndarray of shape (n_rows,)
            Labels from ``classes_``.
        """
        scores = self.decision_function(X)
        winners = (scores > 0).astype(np.intp) if scores.ndim == 1 else scores.argmax(axis=1)
        return self.classes_[winners]
