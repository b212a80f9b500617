"""Rank-n identification rates."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_array, check_consistent_length, column_or_1d

_FLOATS = [np.float64, np.float32]


def cumulative_match_curve(
    y_true: ArrayLike, y_score: ArrayLike, *, labels: ArrayLike | None = None
) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """Give, for each n, the share of probes whose person is among the n best matches.

    Tied people share their ranks equally, so constant scores give chance.

    Parameters
    ----------
    y_true : array-like of shape (n_probes,)
        The person in each probe.
    y_score : array-like of shape (n_probes, n_columns)
        Higher is more alike, as from ``decision_function``, ``predict_proba`` or negated
        distances. For two people, also the (n_probes,) result of ``decision_function``.
    labels : array-like of shape (n_columns,), default=None
        The person in each column: a classifier's ``classes_``, or a gallery's labels. A person
        with several columns counts once, with the best. By default the sorted people in ``y_true``.

    Returns
    -------
    ranks : ndarray of shape (n_people,)
        1, 2, 3 and so on.
    rates : ndarray of shape (n_people,)
        The identification rate at each rank.

    Examples
    --------
    >>> from skfacesel.model_selection import cumulative_match_curve
    >>> scores = [[0.9, 0.1, 0.0], [0.6, 0.3, 0.1]]
    >>> cumulative_match_curve(["ann", "bob"], scores, labels=["ann", "bob", "cy"])
    (array([1, 2, 3]), array([0.5, 1. , 1. ]))
    """
    truth = column_or_1d(y_true)
    scores = check_array(y_score, ensure_2d=False, dtype=_FLOATS, input_name="y_score")
    check_consistent_length(truth, scores)
    if scores.ndim == 1:
        scores = np.column_stack([-scores, scores])
    columns = np.unique(truth) if labels is None else column_or_1d(labels)
    if len(columns) != scores.shape[1]:
        raise ValueError(
            f"y_score has {scores.shape[1]} columns, but there are {len(columns)} labels. "
            "Pass the person in each column as labels, such as the classifier's classes_."
        )
    order = np.argsort(columns)
    people, starts = np.unique(columns[order], return_index=True)
    if unknown := set(truth.tolist()) - set(people.tolist()):
        raise ValueError(f"y_true has people who are not in labels: {min(unknown, key=str)!r}.")
    own_columns = np.searchsorted(people, truth)
    if len(people) < len(columns):
        scores = np.maximum.reduceat(scores.take(order, axis=1), starts, axis=1)
    else:
        own_columns = order[own_columns]
    own = scores[np.arange(len(truth)), own_columns, np.newaxis]
    standings = [np.count_nonzero(scores > own, axis=1), np.count_nonzero(scores == own, axis=1)]
    (n_better, n_tied), n_probes = np.unique(standings, axis=1, return_counts=True)
    ranks = np.arange(1, len(people) + 1)
    found = np.clip((ranks[:, np.newaxis] - n_better) / n_tied, 0, 1)
    return ranks, found @ n_probes / len(truth)
