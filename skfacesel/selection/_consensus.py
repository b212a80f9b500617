"""The multi-class recipes for (alpha, beta)-k selection."""

from collections.abc import Callable
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from skfacesel._validation import check_labelled_table, check_number, check_option
from skfacesel.selection._alpha_beta_k import AlphaBetaKSelector
from skfacesel.selection._balancer import OneVsAllBalancer
from skfacesel.selection._base import SupervisedSelector
from skfacesel.selection._one_vs_all import warn_of_unserved_classes
from skfacesel.selection._recipes import RECIPES, Stages


class ConsensusSelector(SupervisedSelector):
    """Choose (alpha, beta)-k features for each class against the rest, and unite them.

    Parameters
    ----------
    strategy : {"union", "uab", "iab", "ueab"}, default="union"
        ``"union"`` filters, discretises and selects in each balanced one-vs-all problem, and suits
        any number of classes. The others are the PubFig05 recipes, for a few classes. They filter
        and discretise once, on all classes, select in each balanced problem, and select again:

        - ``"uab"``: from the union of the choices, for each class against all other rows;
        - ``"iab"``: the same from their intersection, which needs a large ``alpha``;
        - ``"ueab"``: from each balanced problem's own choice, discretised afresh.
    alpha : int or "max", default="max"
        On how many chosen features a row of the class must differ from a row of the rest.
    beta : int or "max", default="max"
        On how many chosen features two rows of the same side must agree.
    k : int, default=None
        Number of features for each binary problem; None takes as few as possible.
    cost : array-like of shape (n_features,) or callable, default=None
        Each feature's price. ``cost(X, y)`` is called for each binary problem, with its rows of
        the whole table, as an array, and with 1 for the class and 0 for the rest.
    effort : float, default=1.0
        Scales the work spent on each binary problem.
    time_limit : float, default=None
        Seconds for each binary problem's selection. The result then depends on the machine.
    n_rounds : int, default=1
        Number of balanced problems drawn for each class.
    min_negatives : int, default=10
        How many other rows a tiny class meets, as in :class:`OneVsAllBalancer`.
    random_state : int, RandomState instance or None, default=0
        Seed of the draws and the searches.
    n_jobs : int, default=None
        Number of workers over the problems. It does not change the selection.
    verbose : bool, default=False
        Whether to show a progress bar for each stage.

    Attributes
    ----------
    stage_sizes_ : dict of str to int
        Number of distinct features left after each stage, in order, from ``"input"`` on.
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.
    class_support_ : ndarray of shape (n_classes, n_features), dtype=bool
        The features that the last stage chose for each class.
    selectors_ : list of AlphaBetaKSelector or None
        The last stage's selectors, class by class and round by round, for their ``alpha_``,
        ``lower_bound_`` and ``status_``. Each saw only the features left for its problem, and is
        None if there were none.
    sample_indices_ : list of ndarrays
        The rows that each of those selectors saw.
    support_ : ndarray of shape (n_features,), dtype=bool
        The features chosen for any class.
    n_features_in_ : int
        Number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if ``X`` had string column names.

    See Also
    --------
    AlphaBetaKSelector : Solves each binary problem, and explains ``alpha`` to ``time_limit``.
    OneVsAllBalancer : Balanced one-vs-all selection with any selector.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from skfacesel import ConsensusSelector
    >>> X, y = load_wine(return_X_y=True)
    >>> selector = ConsensusSelector(k=2).fit(X, y)
    >>> selector.class_support_.sum(axis=1)
    array([2, 2, 2])
    >>> selector.stage_sizes_
    {'input': 13, 'entropy filter': 13, 'selection': ...}
    """

    def __init__(
        self,
        strategy: Literal["union", "uab", "iab", "ueab"] = "union",
        *,
        alpha: int | Literal["max"] = "max",
        beta: int | Literal["max"] = "max",
        k: int | None = None,
        cost: ArrayLike | Callable[[Any, Any], ArrayLike] | None = None,
        effort: float = 1.0,
        time_limit: float | None = None,
        n_rounds: int = 1,
        min_negatives: int = 10,
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.strategy = strategy
        self.alpha = alpha
        self.beta = beta
        self.k = k
        self.cost = cost
        self.effort = effort
        self.time_limit = time_limit
        self.n_rounds = n_rounds
        self.min_negatives = min_negatives
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Run the stages of the recipe.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Numbers; NaN marks a missing value.
        y : array-like of shape (n_samples,)
            Class labels.

        Returns
        -------
        self : ConsensusSelector
            The fitted selector.

        Raises
        ------
        InfeasibleError
            If ``k`` is too small for ``alpha`` and ``beta``. The message names the class.
        """
        check_option("strategy", self.strategy, RECIPES)
        check_number("n_jobs", self.n_jobs, integer=True, also=[None])
        table, self.classes_, labels = check_labelled_table(
            self, X, y, dtype=(np.float64, np.float32), ensure_all_finite="allow-nan"
        )
        selector = AlphaBetaKSelector(
            self.alpha,
            self.beta,
            self.k,
            cost=self.cost,
            effort=self.effort,
            time_limit=self.time_limit,
            random_state=self.random_state,
        )
        selector._check_parameters()
        balancer = OneVsAllBalancer(
            selector,
            n_rounds=self.n_rounds,
            min_negatives=self.min_negatives,
            random_state=self.random_state,
        )
        problems = balancer._problems(self.classes_, labels)
        stages = Stages(
            table,
            self.classes_,
            labels,
            problems,
            selector,
            n_jobs=self.n_jobs,
            verbose=self.verbose,
        )
        RECIPES[self.strategy](stages)

        self.stage_sizes_ = stages.sizes
        self.selectors_ = stages.selectors
        self.sample_indices_ = [problem.rows for problem in stages.problems]
        self.class_support_ = np.zeros((len(self.classes_), self.n_features_in_), dtype=bool)
        n_rounds = len(stages.problems) // len(self.classes_)
        for index, columns in enumerate(stages.columns):
            self.class_support_[index // n_rounds, columns] = True
        self._select(np.concatenate(stages.columns), if_empty=stages.why_empty)
        warn_of_unserved_classes(self)
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
