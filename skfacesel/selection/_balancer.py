"""A meta-selector over balanced one-vs-all problems."""

from collections.abc import Iterator
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import MetaEstimatorMixin, OneToOneFeatureMixin, clone
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, get_tags

from skfacesel._rows import take_rows
from skfacesel._validation import (
    ParameterError,
    check_flag,
    check_labelled_table,
    check_number,
    check_seed,
    encode_labels,
    naming_bad_column,
)
from skfacesel.selection._base import SupervisedSelector
from skfacesel.selection._one_vs_all import (
    BinaryProblem,
    balanced_problems,
    fit_problems,
    full_problems,
    warn_of_unserved_classes,
)


class OneVsAllBalancer(MetaEstimatorMixin, SupervisedSelector):
    """Select features for each class against an equal number of other rows, and combine them.

    A step of a Pipeline cannot change the rows, so the balancing happens inside this selector:
    the later steps see all rows.

    Parameters
    ----------
    selector : estimator
        Any scikit-learn selector, or a Pipeline of selectors and steps that keep the columns,
        such as scalers. A clone is fitted to each problem, with 1 for the class and 0 for the rest.
    combine : {"union", "intersection"} or int, default="union"
        Keep the features chosen in any problem, in all, or in at least this many. There are
        ``n_classes * n_rounds`` problems.
    balance : bool, default=True
        Whether to draw the larger side down to the size of the smaller. The other classes take
        turns in the draw. With False, every problem has all rows.
    n_rounds : int, default=1
        Number of draws for each class.
    min_negatives : int, default=10
        A class with fewer rows than this still meets this many others, but at most five for each
        of its own. On a handful of rows, noise separates the sides too often.
    random_state : int, RandomState instance or None, default=None
        Seed of the draws.
    n_jobs : int, default=None
        Number of processes over the problems. It does not change the draws.
    verbose : bool, default=False
        Whether to show a progress bar.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.
    selectors_ : list of n_classes * n_rounds estimators
        The fitted clones: all rounds of the first class, then those of the second, and so on.
    sample_indices_ : list of n_classes * n_rounds ndarrays
        The rows that each clone saw, in rising order.
    class_support_ : ndarray of shape (n_classes, n_features), dtype=bool
        The features chosen for each class, in any round.
    support_ : ndarray of shape (n_features,), dtype=bool
        The combined choice.
    n_features_in_ : int
        Number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if ``X`` had string column names.

    See Also
    --------
    ConsensusSelector : The multi-class recipes for (alpha, beta)-k selection.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.feature_selection import SelectKBest
    >>> from skfacesel import OneVsAllBalancer
    >>> X, y = load_wine(return_X_y=True)
    >>> balancer = OneVsAllBalancer(SelectKBest(k=2), random_state=0).fit(X, y)
    >>> balancer.class_support_.sum(axis=1)
    array([2, 2, 2])
    >>> [len(rows) for rows in balancer.sample_indices_]
    [118, 142, 96]
    """

    def __init__(
        self,
        selector: Any,
        *,
        combine: Literal["union", "intersection"] | int = "union",
        balance: bool = True,
        n_rounds: int = 1,
        min_negatives: int = 10,
        random_state: int | np.random.RandomState | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.selector = selector
        self.combine = combine
        self.balance = balance
        self.n_rounds = n_rounds
        self.min_negatives = min_negatives
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit a clone of the selector to each problem, and combine their choices.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Whatever the selector takes. The rows of a DataFrame reach it as a DataFrame.
        y : array-like of shape (n_samples,)
            Class labels.

        Returns
        -------
        self : OneVsAllBalancer
            The fitted selector.
        """
        _check_selector(self.selector)
        check_number("n_jobs", self.n_jobs, integer=True, also=[None])
        # Which values are allowed is for the selector to say.
        table, self.classes_, labels = check_labelled_table(
            self,
            X,
            y,
            skip_check_array=hasattr(X, "columns"),
            dtype=None,
            accept_sparse="csr",
            ensure_all_finite=False,
        )
        problems = self._problems(self.classes_, labels)
        least_votes = self._least_votes(len(problems))

        self.sample_indices_ = [problem.rows for problem in problems]
        with naming_bad_column(table):
            self.selectors_ = fit_problems(
                problems,
                lambda index: (clone(self.selector), take_rows(table, problems[index].rows)),
                n_jobs=self.n_jobs,
                prefer="processes",
                progress="Selecting per class" if self.verbose else None,
            )
        choices = np.array([_choice(fitted, self.n_features_in_) for fitted in self.selectors_])
        self.class_support_ = choices.reshape(len(self.classes_), self.n_rounds, -1).any(axis=1)
        votes = choices.sum(axis=0)
        self._select(votes >= least_votes, if_empty=self._why_empty(votes.max(), least_votes))
        warn_of_unserved_classes(self)
        return self

    def subsets(self, y: ArrayLike) -> Iterator[BinaryProblem]:
        """Yield the one-vs-all problems, for use outside this selector. Needs no `fit`.

        With an integer ``random_state``, these are the problems that `fit` solves.

        Parameters
        ----------
        y : array-like of shape (n_samples,)
            Class labels.

        Yields
        ------
        label : object
            The class.
        rows : ndarray of shape (n_rows,)
            Rising positions in ``y``.
        target : ndarray of shape (n_rows,)
            1 where the row is of the class, otherwise 0.
        """
        return iter(self._problems(*encode_labels(y, owner=self)))

    def _problems(self, classes: NDArray[Any], labels: NDArray[np.intp]) -> list[BinaryProblem]:
        check_flag("balance", self.balance)
        check_number("n_rounds", self.n_rounds, integer=True, at_least=1)
        check_number("min_negatives", self.min_negatives, integer=True, at_least=0)
        check_seed(self.random_state)
        if not self.balance:
            return [full for full in full_problems(classes, labels) for _ in range(self.n_rounds)]
        return list(
            balanced_problems(
                classes,
                labels,
                n_rounds=self.n_rounds,
                min_negatives=self.min_negatives,
                random_state=self.random_state,
            )
        )

    def _least_votes(self, n_problems: int) -> int:
        words = {"union": 1, "intersection": n_problems}
        check_number(
            "combine", self.combine, integer=True, at_least=1, at_most=n_problems, also=words
        )
        return words[self.combine] if isinstance(self.combine, str) else self.combine

    def _why_empty(self, most_votes: int, least_votes: int) -> str:
        if not most_votes:
            return "the selector chose none for any class. The features may be noise."
        return (
            f"combine={self.combine!r} asks for {least_votes} votes, and no feature has more than "
            f"{most_votes}. Ask for fewer, or let the selector keep more features."
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        inner = get_tags(_steps(self.selector)[0]).input_tags
        for name in ("allow_nan", "categorical", "positive_only", "sparse", "string"):
            setattr(tags.input_tags, name, getattr(inner, name))
        return tags


def _steps(selector: Any) -> list[Any]:
    if not isinstance(selector, Pipeline):
        return [selector]
    return [step for _, step in selector.steps if step not in (None, "passthrough")]


def _check_selector(selector: Any) -> None:
    others = [step for step in _steps(selector) if not hasattr(step, "get_support")]
    if others == _steps(selector) or not all(isinstance(s, OneToOneFeatureMixin) for s in others):
        raise ParameterError(
            "selector must have get_support, or be a Pipeline of such selectors and of steps that "
            f"keep the columns as they are named; got {selector!r}."
        )


def _choice(selector: Any, n_features: int) -> NDArray[np.bool_]:
    chosen = np.ones(n_features, dtype=bool)
    for step in _steps(selector):
        if hasattr(step, "get_support"):
            chosen[np.flatnonzero(chosen)] = step.get_support()
    return chosen
