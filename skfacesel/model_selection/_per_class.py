"""Random splits with a fixed number of rows from each class."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils import check_consistent_length, check_random_state

from skfacesel._validation import check_number, encode_labels

Split = tuple[NDArray[np.intp], NDArray[np.intp]]


class PerClassSplit(BaseCrossValidator):
    """Draw the same number of training rows from every class, as face benchmarks do.

    Splits are drawn independently, so their test sets may overlap.

    Parameters
    ----------
    n_train : int
        Training rows of each class.
    n_test : int, default=None
        Test rows of each class. With None, all other rows are for testing.
    n_splits : int, default=10
        Number of splits.
    random_state : int, RandomState instance or None, default=None
        Pass an int for the same splits on every call.

    Examples
    --------
    >>> from skfacesel.model_selection import PerClassSplit
    >>> y = ["ann", "ann", "ann", "bob", "bob"]
    >>> for train, test in PerClassSplit(1, n_splits=2, random_state=0).split(y, y):
    ...     print(train, test)
    [1 3] [0 2 4]
    [0 4] [1 2 3]
    """

    def __init__(
        self,
        n_train: int,
        n_test: int | None = None,
        *,
        n_splits: int = 10,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        check_number("n_train", n_train, integer=True, at_least=1)
        check_number("n_test", n_test, integer=True, at_least=1, also=[None])
        check_number("n_splits", n_splits, integer=True, at_least=1)
        self.n_train = n_train
        self.n_test = n_test
        self.n_splits = n_splits
        self.random_state = random_state

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Return the number of splits; the arguments are ignored."""
        return self.n_splits

    def split(self, X: Any, y: ArrayLike | None = None, groups: Any = None) -> Iterator[Split]:
        """Yield the training and test indices of each split, both ascending.

        Parameters
        ----------
        X : sequence of length n_samples
            Only its length is used.
        y : array-like of shape (n_samples,)
            Class labels.
        groups : object
            Ignored.

        Yields
        ------
        train, test : ndarray of int
            Row indices.
        """
        if y is None:
            raise ValueError("PerClassSplit needs the class labels y.")
        check_consistent_length(X, y)
        classes, labels = encode_labels(y, owner=self)
        counts = np.bincount(labels)
        self._check_counts(classes, counts)
        rank = np.arange(len(labels)) - np.repeat(np.cumsum(counts) - counts, counts)
        in_train = rank < self.n_train
        in_test = ~in_train & (rank < self.n_train + (self.n_test or len(labels)))
        random = check_random_state(self.random_state)
        for _ in range(self.n_splits):
            rows = np.lexsort((random.permutation(len(labels)), labels))
            yield np.sort(rows[in_train]), np.sort(rows[in_test])

    def _check_counts(self, classes: NDArray[Any], counts: NDArray[np.intp]) -> None:
        needed = self.n_train + (self.n_test or 1)
        if (smallest := counts.min()) < needed:
            raise ValueError(
                f"Each class needs {needed} rows: n_train={self.n_train}, and {self.n_test or 1} "
                f"for testing. {np.sum(counts < needed)} of {len(classes)} classes have fewer; "
                f"{classes.tolist()[counts.argmin()]!r} has {smallest}."
            )
