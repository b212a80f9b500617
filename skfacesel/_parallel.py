"""Run independent tasks through joblib, with a progress bar."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Literal, TypeVar

from joblib import effective_n_jobs
from sklearn.utils.parallel import Parallel, delayed

Task = TypeVar("Task")
Result = TypeVar("Result")


def map_tasks(
    function: Callable[[Task], Result],
    tasks: Sequence[Task],
    *,
    n_jobs: int | None,
    prefer: Literal["threads", "processes"] = "threads",
    progress: str | None = None,
) -> Iterator[Result]:
    """Yield ``function(task)`` for each task in order, on the user's joblib backend if one is set.

    ``function`` must pickle and return its result, since it may run on another machine.
    ``progress`` is the title of a progress bar, or None for no bar.
    """
    results: Iterable[Result]
    if effective_n_jobs(n_jobs) == 1 or len(tasks) == 1:
        results = map(function, tasks)
    else:
        parallel = Parallel(n_jobs=n_jobs, prefer=prefer, return_as="generator")
        results = parallel(delayed(function)(task) for task in tasks)
    if progress is not None:
        from tqdm import tqdm

        results = tqdm(results, desc=progress, total=len(tasks))
    yield from results
