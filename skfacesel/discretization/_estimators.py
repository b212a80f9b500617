"""The estimators that rest on Fayyad and Irani's cuts."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skfacesel._validation import (
    check_labelled_table,
    check_number,
    check_sample_weight,
    check_table,
)
from skfacesel.discretization._entropy import Sample
from skfacesel.discretization._mdl import find_cuts, find_first_cuts
from skfacesel.selection._base import SupervisedSelector

_TABLE: dict[str, Any] = {"dtype": (np.float64, np.float32), "ensure_all_finite": "allow-nan"}


def _check_fit_input(
    estimator: Any, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None
) -> tuple[NDArray[np.floating], Sample]:
    check_number("n_jobs", estimator.n_jobs, integer=True, also=[None])
    table, _, labels = check_labelled_table(estimator, X, y, **_TABLE)
    weights = check_sample_weight(sample_weight, len(table))
    if weights is not None and not (counted := weights > 0).all():
        table, labels, weights = table[counted], labels[counted], weights[counted]
    return table, Sample(labels, weights)


class MDLDiscretizer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Cut each feature into the intervals that tell the classes apart.

    This is Fayyad and Irani's method: take the cut of least class entropy, keep it if it shortens
    the description of the labels (the MDL test), and repeat on both sides. Missing values are
    left out of the fit, feature by feature, and stay missing.

    Parameters
    ----------
    n_jobs : int, default=None
        Number of threads over blocks of columns. It changes no cut.

    Attributes
    ----------
    cut_points_ : ndarray of shape (n_features,), dtype=object
        For each feature, a rising float64 array of its cuts, empty if none passed the test.
    n_features_in_ : int
        Number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if ``X`` had string column names.

    See Also
    --------
    EntropyFilter : Keeps the features that get a cut, with their original values.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skfacesel import MDLDiscretizer
    >>> X, y = load_iris(return_X_y=True)
    >>> discretizer = MDLDiscretizer().fit(X, y)
    >>> discretizer.cut_points_[2]
    array([2.45, 4.75])
    >>> discretizer.transform(X[[0, 50]])
    array([[0., 2., 0., 0.],
           [2., 1., 1., 1.]])
    """

    def __init__(self, *, n_jobs: int | None = None) -> None:
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Find the cuts of every feature.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Numbers; NaN marks a missing value.
        y : array-like of shape (n_samples,)
            Class labels.
        sample_weight : array-like of shape (n_samples,), default=None
            How many times each row counts. The scale matters: more rows justify more cuts.

        Returns
        -------
        self : MDLDiscretizer
            The fitted discretiser.
        """
        columns, cuts = find_cuts(*_check_fit_input(self, X, y, sample_weight), self.n_jobs)
        self.cut_points_ = np.empty(self.n_features_in_, dtype=object)
        # Most features of a wide table get no cut; sharing one array keeps pickles small.
        self.cut_points_.fill(np.empty(0))
        for column, first, count in zip(
            *np.unique(columns, return_index=True, return_counts=True), strict=True
        ):
            self.cut_points_[column] = cuts[first : first + count]
        return self

    def transform(self, X: ArrayLike) -> NDArray[np.floating]:
        """Replace each value with the number of its bin.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Numbers; NaN marks a missing value.

        Returns
        -------
        codes : ndarray of shape (n_samples, n_features)
            Bins count from 0, and a value on a cut goes to the lower one. NaN stays NaN, so the
            codes are floats: float32 for float32 input, otherwise float64.
        """
        check_is_fitted(self)
        table = check_table(self, X, reset=False, **_TABLE)
        n_cuts = np.fromiter(map(len, self.cut_points_), dtype=np.intp)
        # One comparison settles all features with at most one cut: nearly all of a wide table.
        only_cut = np.full(len(n_cuts), np.inf)
        only_cut[n_cuts == 1] = [cuts[0] for cuts in self.cut_points_[n_cuts == 1]]
        codes = (table > only_cut).astype(table.dtype)
        for column in np.flatnonzero(n_cuts > 1):
            codes[:, column] = self.cut_points_[column].searchsorted(table[:, column])
        codes[np.isnan(table)] = np.nan
        return codes

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


class EntropyFilter(SupervisedSelector):
    """Keep the features that get at least one cut from :class:`MDLDiscretizer`.

    The features keep their original values. The test asks more of a feature the more classes
    there are, so with dozens of classes put the filter inside a :class:`OneVsAllBalancer`.

    Parameters
    ----------
    n_jobs : int, default=None
        Number of threads over blocks of columns. It does not change the selection.

    Attributes
    ----------
    support_ : ndarray of shape (n_features,), dtype=bool
        Which features are kept.
    n_features_in_ : int
        Number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if ``X`` had string column names.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from skfacesel import EntropyFilter
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> X.shape, EntropyFilter().fit_transform(X, y).shape
    ((569, 30), (569, 27))
    """

    def __init__(self, *, n_jobs: int | None = None) -> None:
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Find the features that get a cut.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Numbers; NaN marks a missing value.
        y : array-like of shape (n_samples,)
            Class labels.
        sample_weight : array-like of shape (n_samples,), default=None
            How many times each row counts.

        Returns
        -------
        self : EntropyFilter
            The fitted filter.
        """
        first_cuts = find_first_cuts(*_check_fit_input(self, X, y, sample_weight), self.n_jobs)
        self._select(
            first_cuts > 0,
            if_empty="no cut passes the MDL test. The features may be noise, or the rows too few "
            "for this many classes; OneVsAllBalancer(EntropyFilter()) tests one class at a time.",
        )
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
