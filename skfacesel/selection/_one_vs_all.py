"""Draw one-vs-all problems and fit a selector to each: what the multi-class selectors share."""

import reprlib
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_random_state

from skfacesel._parallel import map_tasks
from skfacesel.exceptions import InfeasibleError
from skfacesel.selection._base import warn_if_empty

# Against six or more other rows, a lone row can never pass the MDL test.
_MOST_NEGATIVES_PER_ROW = 5


class BinaryProblem(NamedTuple):
    """One class against the rest, on some rows of the table; ``target`` is 1 for the class."""

    label: Any
    rows: NDArray[np.intp]
    target: NDArray[np.int8]


def full_problems(classes: NDArray[Any], labels: NDArray[np.intp]) -> Iterator[BinaryProblem]:
    """Yield each class's problem on all rows."""
    rows = np.arange(len(labels))
    for index, label in enumerate(classes.tolist()):
        yield BinaryProblem(label, rows, (labels == index).astype(np.int8))


def balanced_problems(
    classes: NDArray[Any],
    labels: NDArray[np.intp],
    *,
    n_rounds: int,
    min_negatives: int,
    random_state: Any,
) -> Iterator[BinaryProblem]:
    """Yield ``n_rounds`` problems for each class, with the larger side cut down to the smaller."""
    rng = check_random_state(random_state)
    for label, _, target in full_problems(classes, labels):
        smaller, larger = sorted([np.flatnonzero(target), np.flatnonzero(1 - target)], key=len)
        size = max(len(smaller), min(min_negatives, _MOST_NEGATIVES_PER_ROW * len(smaller)))
        for _ in range(n_rounds):
            rows = np.union1d(smaller, larger[_draw_evenly(labels[larger], size, rng)])
            yield BinaryProblem(label, rows, target[rows])


def _draw_evenly(labels: NDArray[np.intp], size: int, rng: Any) -> NDArray[np.intp]:
    """Draw rows at random, the classes taking turns, so that no rival is missed by chance."""
    order = np.lexsort([rng.random(len(labels)), labels])
    turns = np.arange(len(labels)) - labels[order].searchsorted(labels[order])
    return order[np.argsort(turns + rng.random(len(labels)))[:size]]


def fit_problems(
    problems: Sequence[BinaryProblem],
    prepare: Callable[[int], tuple[Any, Any]],
    *,
    n_jobs: int | None,
    prefer: Literal["threads", "processes"],
    progress: str | None,
) -> list[Any]:
    """Return a fitted selector for each problem.

    ``prepare(index)`` gives a new selector, or None to skip the problem, and the problem's part of
    the table. It is called when a worker is about to need them, so few parts exist at once.
    """
    tasks = _Tasks(problems, prepare)
    return list(map_tasks(_fit, tasks, n_jobs=n_jobs, prefer=prefer, progress=progress))


@dataclass
class _Tasks(Sequence[tuple[BinaryProblem, Any, Any]]):
    problems: Sequence[BinaryProblem]
    prepare: Callable[[int], tuple[Any, Any]]

    def __len__(self) -> int:
        return len(self.problems)

    def __getitem__(self, index: Any) -> Any:
        return self.problems[index], *self.prepare(index)

    def __iter__(self) -> Iterator[Any]:
        # The inherited iterator would take an IndexError from `prepare` for the end.
        return map(self.__getitem__, range(len(self)))


def _fit(task: tuple[BinaryProblem, Any, Any]) -> Any:
    problem, selector, table = task
    if selector is None:
        return None
    token = warn_if_empty.set(False)
    try:
        return selector.fit(table, problem.target.astype(np.intp))
    except InfeasibleError as error:
        error.args = (f"For class {problem.label!r} against the rest: {error}",)
        raise
    finally:
        warn_if_empty.reset(token)


def warn_of_unserved_classes(selector: Any) -> None:
    """Warn if a fitted selector has features, but some class has contributed none."""
    unserved = selector.classes_[~selector.class_support_.any(axis=1)].tolist()
    if unserved and selector.support_.any() and warn_if_empty.get():
        warnings.warn(
            f"{type(selector).__name__} found no feature for {len(unserved)} of "
            f"{len(selector.classes_)} classes: {reprlib.repr(unserved)}. They may have too few "
            "rows, or no single feature may tell them from the rest.",
            UserWarning,
            stacklevel=3,
        )
