"""Fit a base learner to the columns of an output code, on all rows and on folds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import check_cv
from sklearn.utils import _safe_indexing, get_tags

from skfacesel._parallel import map_tasks
from skfacesel._rows import take_rows
from skfacesel.classification._codes import Code
from skfacesel.classification._decoding import Floats, Indices, calibrate
from skfacesel.classification._neighbor_vote import deflate

Fold = tuple[Indices, Indices]


class Column(NamedTuple):
    """One column of a code with all that was learnt about it."""

    signs: Code
    estimator: Any
    held_out_scores: Floats
    calibration: Floats
    training_scores: Floats  # empty unless asked for


def make_folds(cv: Any, X: Any, y: Indices) -> list[Fold]:
    """Return training and test rows, with every class in every training set.

    A class that a training set would lack, such as one of a single row, is added to it.
    """
    rows = np.arange(len(y))
    if cv is None:
        return []
    if isinstance(cv, int | np.integer):
        # Dealing the rows out class by class stratifies, and allows classes smaller than cv.
        dealt = np.argsort(y, kind="stable")
        tests = [dealt[start::cv] for start in range(min(cv, len(y)))]
        splits = [(np.delete(rows, test), test) for test in tests]
    elif not (splits := list(check_cv(cv, y, classifier=True).split(X, y))):
        raise ValueError("cv gave no splits. A generator serves one fit only: pass a list.")
    return [
        (np.union1d(rows[train], rows[~np.isin(y, y[train])]), rows[test]) for train, test in splits
    ]


def score_columns(
    estimators: list[Any], X: Any, kernel_sides: Code | None, *, n_jobs: int | None
) -> Floats:
    """Return the scores (n_rows, n_columns) of fitted columns.

    If ``X`` is a precomputed kernel, ``kernel_sides`` holds the codeword of each training row.
    """

    def score(index: int) -> Floats:
        members = None if kernel_sides is None else np.flatnonzero(kernel_sides[:, index])
        return _score(estimators[index], _take(X, None, members))

    return np.column_stack(list(map_tasks(score, range(len(estimators)), n_jobs=n_jobs)))


def _take(X: Any, rows: Indices | None, kernel_columns: Indices | None) -> Any:
    X = take_rows(X, rows)
    return X if kernel_columns is None else _safe_indexing(X, kernel_columns, axis=1)


def _score(estimator: Any, X: Any) -> Floats:
    """Return a fitted column's score of each row: above 0 for the side +1."""
    if hasattr(estimator, "decision_function"):
        scores = np.asarray(estimator.decision_function(X), dtype=float).ravel()
    else:
        scores = 2 * np.asarray(estimator.predict_proba(X), dtype=float)[:, 1] - 1
    if not np.isfinite(scores).all():
        raise ValueError(f"The base learner {estimator!r} gave a score of NaN or infinity.")
    return scores


@dataclass
class ColumnFitter:
    """The base learner and the data that all the columns of one fit share."""

    estimator: Any
    X: Any
    y: Indices
    folds: list[Fold]
    score_training_rows: bool
    n_jobs: int | None

    @property
    def held_out_y(self) -> Indices:
        """The classes of the rows that ``Column.held_out_scores`` belong to."""
        return np.concatenate([self.y[test] for _, test in self.folds] or [self.y])

    def fit(self, columns: Sequence[Code]) -> list[Column]:
        """Fit each column to all its rows and to each fold."""
        return self._fit(columns, optional=False)

    def try_fit(self, columns: Sequence[Code]) -> list[Column | ValueError]:
        """Fit the columns, and return the base learner's error in place of one that it refuses."""
        return self._fit(columns, optional=True)

    def _fit(self, columns: Sequence[Code], *, optional: bool) -> list[Any]:
        tasks = [(signs, fold, optional) for signs in columns for fold in [None, *self.folds]]
        results = list(map_tasks(self._try_task, tasks, n_jobs=self.n_jobs, prefer="processes"))
        each = 1 + len(self.folds)
        return [
            self._gather(signs, results[index * each : (index + 1) * each])
            for index, signs in enumerate(columns)
        ]

    def _gather(self, signs: Code, results: list[Any]) -> Column | ValueError:
        for result in results:
            if isinstance(result, ValueError):
                return result
        (estimator, training), *by_fold = results
        held_out = np.concatenate(by_fold or [training])
        sides = signs[self.held_out_y]
        if self.score_training_rows:
            training = deflate(training, signs[self.y], held_out, sides)
        return Column(signs, estimator, held_out, calibrate(held_out, sides), training)

    def _try_task(self, task: tuple[Code, Fold | None, bool]) -> Any:
        signs, fold, optional = task
        try:
            return self._fit_all_rows(signs) if fold is None else self._fit_fold(signs, *fold)
        except ValueError as error:
            if optional:
                return error
            raise

    def _fit_all_rows(self, signs: Code) -> tuple[Any, Floats]:
        members = np.flatnonzero(signs[self.y])
        estimator = self._fit_rows(signs, members)
        if self.folds and not self.score_training_rows:
            return estimator, np.empty(0)
        return estimator, _score(estimator, self._rows(None, members))

    def _fit_fold(self, signs: Code, train: Indices, test: Indices) -> Floats:
        members = train[signs[self.y[train]] != 0]
        return _score(self._fit_rows(signs, members), self._rows(test, members))

    def _fit_rows(self, signs: Code, members: Indices) -> Any:
        sides = (signs[self.y[members]] > 0).astype(int)
        return clone(self.estimator).fit(self._rows(members, members), sides)

    def _rows(self, rows: Indices | None, members: Indices) -> Any:
        pairwise = get_tags(self.estimator).input_tags.pairwise
        return _take(self.X, rows, members if pairwise else None)
