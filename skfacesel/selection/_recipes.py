"""The recipes of ConsensusSelector, as sequences of stages."""

from collections.abc import Callable
from functools import partial, reduce
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from skfacesel._rows import take_rows
from skfacesel.discretization._estimators import EntropyFilter, MDLDiscretizer
from skfacesel.selection._alpha_beta_k import AlphaBetaKSelector
from skfacesel.selection._costs import check_cost
from skfacesel.selection._one_vs_all import BinaryProblem, fit_problems, full_problems


class Stages:
    """Narrows down, stage by stage, the ``columns`` that are left for each of the ``problems``."""

    def __init__(
        self,
        table: NDArray[Any],
        classes: NDArray[Any],
        labels: NDArray[np.intp],
        problems: list[BinaryProblem],
        selector: AlphaBetaKSelector,
        *,
        n_jobs: int | None,
        verbose: bool,
    ) -> None:
        self.table, self.classes, self.labels, self.problems = table, classes, labels, problems
        self.selector, self.n_jobs, self.verbose = selector, n_jobs, verbose
        self.columns = [np.arange(table.shape[1])] * len(problems)
        self.selectors: list[Any] = []
        self.sizes = {"input": table.shape[1]}
        self.why_empty = ""

    def filter_each(self) -> None:
        """Keep for each problem the features that get a cut on its own rows."""
        self._fit(
            "entropy filter",
            lambda index: (EntropyFilter(), take_rows(self.table, self.problems[index].rows)),
            prefer="threads",
            advice="No feature tells any class from the rest by the MDL test. The features may "
            "be noise, or the classes need more rows.",
        )

    def filter_once(self) -> NDArray[Any]:
        """Keep the features that get a cut on all classes together; return the table's codes."""
        discretizer = MDLDiscretizer(n_jobs=self.n_jobs).set_output(transform="default")
        codes = discretizer.fit_transform(self.table, self.labels)
        passed = np.flatnonzero([len(cuts) for cuts in discretizer.cut_points_])
        self.columns = [passed] * len(self.problems)
        self._record(
            "entropy filter",
            advice=f"The features may be noise, or {len(self.classes)} classes too many for one "
            "filter; strategy='union' filters class by class.",
        )
        return codes

    def select(self, name: str, *, codes: NDArray[Any] | None = None, advice: str) -> None:
        """Select in each problem, on the codes if given, or else on cuts of its own."""
        self._fit(name, partial(self._prepare_selection, codes), prefer="processes", advice=advice)

    def unite(self) -> None:
        """Go on with each class against all other rows, and any problem's features."""
        self._pool(np.unique(np.concatenate(self.columns)))

    def intersect(self) -> None:
        """Go on with each class against all other rows, and the features common to all problems."""
        self._pool(reduce(np.intersect1d, self.columns))
        self._record(
            "intersection",
            advice="The classes' choices have nothing in common. Use alpha='max' with k=None, "
            "which keeps the most features, or strategy='uab'.",
        )

    def _pool(self, columns: NDArray[np.intp]) -> None:
        self.problems = list(full_problems(self.classes, self.labels))
        self.columns = [columns] * len(self.problems)

    def _prepare_selection(self, codes: NDArray[Any] | None, index: int) -> tuple[Any, Any]:
        (_, rows, target), columns = self.problems[index], self.columns[index]
        if not len(columns):
            return None, None
        cost = self.selector.cost
        if callable(cost):
            cost = cost(take_rows(self.table, rows), target.astype(np.intp))
        selector = clone(self.selector).set_params(
            cost=None if cost is None else check_cost(cost, self.table.shape[1])[columns],
            discretizer="mdl" if codes is None else None,
        )
        return selector, (self.table if codes is None else codes)[np.ix_(rows, columns)]

    def _fit(
        self,
        name: str,
        prepare: Callable[[int], tuple[Any, Any]],
        *,
        prefer: Literal["threads", "processes"],
        advice: str,
    ) -> None:
        progress = name.capitalize() if self.verbose else None
        self.selectors = fit_problems(
            self.problems, prepare, n_jobs=self.n_jobs, prefer=prefer, progress=progress
        )
        self.columns = [
            columns if fitted is None else columns[fitted.support_]
            for columns, fitted in zip(self.columns, self.selectors, strict=True)
        ]
        self._record(name, advice=advice)

    def _record(self, name: str, *, advice: str) -> None:
        self.sizes[name] = len(np.unique(np.concatenate(self.columns)))
        if not self.sizes[name] and not self.why_empty:
            self.why_empty = f"the stage {name!r} left none. {advice}"


_ASK_MORE = "Ask for alpha of at least 1, or for k features."


def _union(stages: Stages) -> None:
    stages.filter_each()
    stages.select("selection", advice=_ASK_MORE)


def _uab(stages: Stages) -> None:
    codes = stages.filter_once()
    stages.select("balanced selection", codes=codes, advice=_ASK_MORE)
    stages.unite()
    stages.select("final selection", codes=codes, advice=_ASK_MORE)


def _iab(stages: Stages) -> None:
    codes = stages.filter_once()
    stages.select("balanced selection", codes=codes, advice=_ASK_MORE)
    stages.intersect()
    stages.select("final selection", codes=codes, advice=_ASK_MORE)


def _ueab(stages: Stages) -> None:
    codes = stages.filter_once()
    stages.select("balanced selection", codes=codes, advice=_ASK_MORE)
    stages.select(
        "final selection",
        advice="No chosen feature gets a cut on its own problem's rows. Raise alpha or k, or use "
        "strategy='union'.",
    )


RECIPES = {"union": _union, "uab": _uab, "iab": _iab, "ueab": _ueab}
