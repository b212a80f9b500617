"""The (alpha, beta)-k feature selector."""

import math
from collections.abc import Callable
from functools import partial
from time import monotonic
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import clone
from sklearn.utils import Bunch, Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from skfacesel._blas import one_blas_thread
from skfacesel._validation import (
    ParameterError,
    as_table,
    check_labelled_table,
    check_number,
    check_seed,
)
from skfacesel.discretization._estimators import MDLDiscretizer
from skfacesel.exceptions import InfeasibleError
from skfacesel.selection._base import SupervisedSelector
from skfacesel.selection._categories import align, encode, separation
from skfacesel.selection._costs import Prices, check_cost
from skfacesel.selection._pair_reports import capped_pairs, limiting_pair, list_pairs
from skfacesel.selection._size_limits import check_size, probe_size
from skfacesel.selection.cover._pairs import RowPairs
from skfacesel.selection.cover._patterns import Patterns
from skfacesel.selection.cover._problem import Problem
from skfacesel.selection.cover._stages import Solution, Stages, greedy_set
from skfacesel.selection.cover._table import coverage, merge_rows

MAX_LISTED_ROWS = 5_000


class AlphaBetaKSelector(SupervisedSelector):
    """Choose features that tell every two classes' rows apart and hold each class together.

    Every two rows of different classes differ on at least ``alpha`` chosen features, and every two
    rows of one class agree on at least ``beta``. A pair that fewer features can serve demands
    just those, and a missing value serves no pair. Features are discretised inside `fit`, those
    with a single code are dropped, and `transform` returns the original columns.

    Without ``k`` the result is the smallest such set; among those, the one with the largest beta;
    then the largest coverage. With ``k`` it is the set of that size with the largest alpha; then
    the fewest pairs short of the next alpha; then beta and coverage.

    Parameters
    ----------
    alpha : int or "max", default="max"
        The demand of pairs of different classes. ``"max"`` means `max_alpha_` without ``k``, which
        usually keeps most features, and demands nothing with ``k``.
    beta : int or "max", default="max"
        The demand of pairs of one class. ``"max"`` demands nothing, and raises beta as far as the
        size or cost already reached allows, up to the least positive number of agreements.
    k : int, default=None
        The number of features, clipped to the number of candidates.
    discretizer : "mdl", transformer or None, default="mdl"
        What turns values into codes: :class:`MDLDiscretizer`, or a clone of any transformer that
        gives one column for each feature. None takes the values, also strings, as categories.
    cost : array-like of shape (n_features,) or callable, default=None
        Non-negative costs, or ``cost(X, y)`` that returns them from the training data. The
        cheapest set then replaces the smallest; with ``k``, it replaces all priorities after alpha.
    effort : float, default=1.0
        Scales the work of the search: 1 is a second or two on a few hundred rows, and 0 gives a
        greedy set with a quick bound. Work is counted, not timed, so results are repeatable.
    time_limit : float, default=None
        Seconds after which `fit` returns its best set so far, which then depends on the machine.
        Discretising and two or three passes over the pairs cannot be cut short.
    random_state : int, RandomState instance or None, default=0
        Seeds the local search.
    n_jobs : int, default=None
        Threads for discretising and for counting pairs. It does not change the result.

    Attributes
    ----------
    k_ : int
        Number of chosen features.
    alpha_, beta_ : int
        The largest demands that the chosen set meets, recounted on all pairs.
    coverage_ : int
        Number of pairs of either kind that a feature serves, summed over the chosen features.
    cost_ : float
        Total cost of the chosen features; `k_` without ``cost``.
    status_ : {"optimal", "feasible"}
        ``"optimal"`` if every priority is proved to be at its best.
    lower_bound_ : int or float
        No set that meets the demands is smaller or, with ``cost``, cheaper. With ``k`` and
        ``alpha="max"``, the demand is `alpha_`.
    alpha_upper_bound_ : int or None
        No ``k`` features that meet ``beta`` have a larger alpha. None without ``k``.
    max_alpha_ : int
        The least number of features that tell a separable pair apart.
    limiting_pair_ : tuple of two int, or None
        The rows that set `max_alpha_`: often a near duplicate with a wrong label.
    capped_pairs_ : ndarray of shape (n_named, 2)
        Pairs of rows that too few features can serve: at most 1,000, the worst first. Of rows
        with equal codes and label, the first stands for all.
    n_capped_pairs_ : int
        Number of such pairs, named or not.
    support_, candidates_ : ndarray of shape (n_features,), dtype=bool
        The chosen features, and those with more than one code.
    discretizer_ : transformer or None
        The fitted discretiser.
    n_features_in_ : int
        Number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if ``X`` had string column names.

    See Also
    --------
    OneVsAllBalancer : Runs a selector on a balanced subsample for each class.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from skfacesel import AlphaBetaKSelector
    >>> X, y = load_wine(return_X_y=True)
    >>> selector = AlphaBetaKSelector(alpha=1).fit(X, y)
    >>> selector.k_, selector.lower_bound_, selector.status_
    (5, 5, 'optimal')
    >>> AlphaBetaKSelector(k=8).fit(X, y).alpha_
    2
    """

    def __init__(
        self,
        alpha: int | Literal["max"] = "max",
        beta: int | Literal["max"] = "max",
        k: int | None = None,
        *,
        discretizer: Any = "mdl",
        cost: ArrayLike | Callable[[Any, Any], ArrayLike] | None = None,
        effort: float = 1.0,
        time_limit: float | None = None,
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.alpha = alpha
        self.beta = beta
        self.k = k
        self.discretizer = discretizer
        self.cost = cost
        self.effort = effort
        self.time_limit = time_limit
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Choose the features.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Numbers, or whatever ``discretizer`` takes. NaN, None and NA are missing.
        y : array-like of shape (n_samples,)
            Class labels.

        Returns
        -------
        self : AlphaBetaKSelector
            The fitted selector.

        Raises
        ------
        InfeasibleError
            If no ``k`` features are found that meet ``alpha`` and ``beta``.
        """
        self._check_parameters()
        deadline = monotonic() + (self.time_limit or math.inf)
        values, labels = self._validate(X, y, reset=True)
        self.discretizer_ = self._make_discretizer()
        if self.discretizer in ("mdl", None):
            probe_size(values, labels, self.discretizer_)
        codes, self.candidates_ = encode(self._discretize(X, values, y))
        check_size(codes, labels)
        cost = self.cost(X, y) if callable(self.cost) else self.cost
        cost = None if cost is None else check_cost(cost, self.n_features_in_)

        columns, served = np.flatnonzero(self.candidates_), coverage(codes, labels)
        continuous = self.discretizer is not None and values.dtype.kind in "iuf"
        merit = separation(values, columns, labels) if continuous else served
        order = np.lexsort([-merit, -served])
        columns, served = columns[order], served[order]
        pairs = RowPairs(merge_rows(codes.take(order, axis=1), labels), self.n_jobs)

        started = monotonic()
        problem = Problem(pairs)
        # The last recount and the reports take about one more pass over the pairs.
        deadline -= monotonic() - started
        merged = Problem(Patterns(pairs)) if Patterns.pay_for(pairs) else problem
        with one_blas_thread():
            prices = None if cost is None else self._price(merged, cost[columns], deadline)
            solution = self._solve(merged, served, prices, deadline)

        chosen = solution.chosen
        self.k_, self.coverage_ = int(chosen.sum()), int(served[chosen].sum())
        self.alpha_, self.beta_ = merged.level(chosen, False), merged.level(chosen, True)
        self.cost_ = float(self.k_ if cost is None else cost[columns[chosen]].sum())
        proved = solution.optimal and (prices is None or prices.resolves(self.cost_))
        self.status_ = "optimal" if proved else "feasible"
        bound = solution.lower_bound
        self.lower_bound_ = bound if prices is None else prices.lower_bound(bound, self.cost_)
        self.alpha_upper_bound_ = solution.alpha_upper_bound
        self._report_pairs(pairs, problem)
        self._select(columns[chosen], if_empty=self._why_empty())
        return self

    def pair_counts(self, X: ArrayLike, y: ArrayLike) -> Bunch:
        """Count the chosen features that serve each pair of rows, under the fitted codes.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The training rows or others; 5,000 at most.
        y : array-like of shape (n_samples,)
            Their class labels.

        Returns
        -------
        result : Bunch
            For each of the ``n_samples * (n_samples - 1) / 2`` pairs: its two ``rows``, whether
            they are of the ``same_class``, the ``count`` of chosen features on which they then
            agree, or otherwise differ, and the ``capacity``: that count over all candidates.
        """
        check_is_fitted(self, "support_")
        values, labels = self._validate(X, y, reset=False)
        if len(labels) > MAX_LISTED_ROWS:
            raise ValueError(
                f"pair_counts lists the pairs of {MAX_LISTED_ROWS:,} rows at most; got "
                f"{len(labels):,}. Pass a subsample."
            )
        codes, _ = encode(self._discretize(X, values), self.candidates_)
        return list_pairs(codes, labels, self.support_[self.candidates_])

    def _check_parameters(self) -> None:
        check_number("alpha", self.alpha, integer=True, at_least=0, also=["max"])
        check_number("beta", self.beta, integer=True, at_least=0, also=["max"])
        check_number("k", self.k, integer=True, at_least=1, also=[None])
        check_number("effort", self.effort, at_least=0)
        check_number("time_limit", self.time_limit, above=0, also=[None])
        check_seed(self.random_state)
        check_number("n_jobs", self.n_jobs, integer=True, also=[None])

    def _make_discretizer(self) -> Any:
        if self.discretizer is None:
            return None
        if isinstance(self.discretizer, str) and self.discretizer == "mdl":
            return MDLDiscretizer(n_jobs=self.n_jobs)
        if hasattr(self.discretizer, "fit_transform"):
            return clone(self.discretizer)
        raise ParameterError(
            f"discretizer must be 'mdl' or None or a transformer; got {self.discretizer!r}."
        )

    def _validate(self, X: Any, y: Any, reset: bool) -> tuple[NDArray[Any], NDArray[np.intp]]:
        table, dtype = (X, "numeric") if self.discretizer == "mdl" else (as_table(X), None)
        values, _, labels = check_labelled_table(
            self, table, y, reset=reset, dtype=dtype, ensure_all_finite="allow-nan"
        )
        return values, labels

    def _discretize(self, X: Any, values: NDArray[Any], y: Any = None) -> NDArray[Any]:
        """Return the categories of ``X``; with ``y``, fit the discretiser first."""
        if self.discretizer_ is None:
            return values
        step = self.discretizer_
        return align(
            step.transform(X) if y is None else step.fit_transform(X, y), step, values.shape
        )

    def _demands(self, most: int) -> list[int | None]:
        """Return alpha and beta, clipped to fit the counts' type, with None for "max"."""
        levels = self.alpha, self.beta
        return [None if isinstance(level, str) else min(int(level), most) for level in levels]

    def _price(self, problem: Problem, cost: NDArray[np.float64], deadline: float) -> Prices:
        if self.k is not None:
            return Prices.of(cost)
        alpha, beta = self._demands(problem.n_columns)
        return Prices.for_cheapest(cost, partial(greedy_set, problem, alpha, beta, deadline))

    def _solve(
        self, problem: Problem, served: NDArray[np.int64], prices: Prices | None, deadline: float
    ) -> Solution:
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))
        units = None if prices is None else prices.units
        stages = Stages(problem, served, units, effort=self.effort, deadline=deadline, rng=rng)
        alpha, beta = self._demands(problem.n_columns)
        if self.k is None:
            return stages.cheapest(alpha, beta)
        solution = stages.of_size(min(int(self.k), problem.n_columns), alpha, beta)
        if (needed := int(solution.chosen.sum())) > self.k:
            proved = solution.lower_bound > self.k
            wanted = f"k={self.k} features with alpha={self.alpha!r} and beta={self.beta!r}"
            verdict = (
                f"{wanted} are proved impossible: that takes at least {solution.lower_bound}."
                if proved
                else f"{wanted} were not found, nor proved impossible; a higher effort may help."
            )
            raise InfeasibleError(f"{verdict} k={needed} does work.", proved, needed)
        return solution

    def _report_pairs(self, pairs: RowPairs, problem: Problem) -> None:
        self.max_alpha_ = problem.least_capacity(False)
        self.limiting_pair_ = limiting_pair(pairs, problem)
        alpha, beta = self._demands(problem.n_columns + 1)
        if alpha is None:
            alpha = max(1, self.max_alpha_ if self.k is None else self.alpha_)
        self.capped_pairs_, self.n_capped_pairs_ = capped_pairs(pairs, problem, alpha, beta or 0)

    def _why_empty(self) -> str:
        if self.max_alpha_:
            return "alpha=0 demands nothing; raise it."
        if self.discretizer is None:
            return "no feature tells two rows of different classes apart."
        return (
            "after discretising, no feature tells two rows of different classes apart. The "
            "features may be noise, or the rows too few for this many classes; OneVsAllBalancer "
            "takes one class at a time, and discretizer=None takes the values as categories."
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.string = tags.input_tags.categorical = self.discretizer is None
        return tags
