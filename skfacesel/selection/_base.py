"""What all feature selectors share."""

import warnings
from contextvars import ContextVar
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skfacesel._validation import as_table, naming_bad_column

# Meta-selectors report their parts' empty choices in one warning. They cannot silence the parts
# with `warnings.catch_warnings`, which is not safe in threads.
warn_if_empty = ContextVar("warn_if_empty", default=True)


class SupervisedSelector(SelectorMixin, BaseEstimator):
    """A selector that needs ``y`` and keeps its choice in the boolean mask ``support_``."""

    n_features_in_: int

    def transform(self, X: ArrayLike) -> Any:
        """Keep the chosen columns, with their original values.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Rows with the features seen in `fit`.

        Returns
        -------
        X_selected : ndarray of shape (n_samples, n_selected)
            The chosen columns.
        """
        with naming_bad_column(X):
            try:
                return super().transform(X)
            except (TypeError, ValueError):
                # scikit-learn casts a frame of categorical text beside boolean or nullable columns
                # to float. Converting only now keeps the dtypes where the output is a frame.
                if (table := as_table(X)) is X:
                    raise
            return super().transform(table)

    def _select(self, columns: NDArray[np.intp] | NDArray[np.bool_], *, if_empty: str) -> None:
        """Store the chosen columns (indices or a mask); ``if_empty`` explains an empty choice."""
        self.support_ = np.zeros(self.n_features_in_, dtype=bool)
        self.support_[columns] = True
        if warn_if_empty.get() and not self.support_.any():
            message = f"{type(self).__name__} selected no feature: {if_empty}"
            warnings.warn(message, UserWarning, stacklevel=3)

    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self, "support_")
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
