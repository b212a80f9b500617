"""Let the training rows whose column scores resemble a new row's vote on its class.

A codeword says nothing of how its class scores in the columns that leave it out, or in which
ways a weak base learner errs on it. The training rows show both.
"""

import math
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from sklearn.neighbors import NearestNeighbors

from skfacesel.classification._codes import Code
from skfacesel.classification._decoding import Floats, Indices

MAX_VOTERS = 20_000
_MAX_TRIAL_ROWS = 2_000
_KERNEL_DECAY = 5.0
# A vote can overturn a difference in loss of at most 3 log(1.01 / 0.01), about 14.
_WEIGHT = 3.0
_FLOOR = 0.01
_LARGER_SCALE = 1.5  # boosting reaches 1.35 on small columns


def deflate(training: Floats, sides: Code, held_out: Floats, held_out_sides: Code) -> Floats:
    """Move one column's scores of its own training rows to where new rows would score.

    A learner that memorises scores its training rows more confidently, and more alike, than new
    rows. Each side moves towards its held-out mean by the share of spread that it has lost.
    """
    # Some learners, such as Gaussian models, score larger the fewer rows they have. The folds then
    # say nothing of where the final learner will put new rows.
    if np.abs(held_out).mean() > _LARGER_SCALE * np.abs(training).mean():
        return training
    shift = np.zeros_like(training)
    seen_spread = unseen_spread = 0.0
    for side in (-1, 1):
        seen, unseen = training[sides == side], held_out[held_out_sides == side]
        if len(unseen):
            shift[sides == side] = unseen.mean() - seen.mean()
            seen_spread += len(seen) * seen.var()
            unseen_spread += len(seen) * np.square(unseen - seen.mean()).mean()
    if unseen_spread <= seen_spread:
        return training
    return training + (1 - seen_spread / unseen_spread) * shift


def _thin_out(y: Indices, limit: int) -> Indices:
    """Return at most ``limit`` rows, with the classes in proportion."""
    return np.argsort(y, kind="stable")[:: math.ceil(len(y) / limit)]


def enrol(scores: Floats, y: Indices, n_neighbors: int) -> dict[str, Any]:
    """Return the arguments of ``vote``: the distinct rows of scores, and their rows per class."""
    rows = _thin_out(y, MAX_VOTERS)
    scale = scores.std(axis=0) + 1e-9 * np.abs(scores).max(axis=0)
    scale[scale == 0] = 1
    points, point_of_row = np.unique(scores[rows] / scale, axis=0, return_inverse=True)
    cells = (point_of_row.ravel(), y[rows])
    counts = csr_array((np.ones(len(rows)), cells), (len(points), y.max() + 1))
    return {"points": points, "counts": counts, "scale": scale, "k": min(n_neighbors, len(rows))}


def vote(scores: Floats, *, points: Floats, counts: csr_array, scale: Floats, k: int) -> Floats:
    """Return the evidence for each class, on the scale of the logistic loss.

    The weights are Gaussian, and fade out at the k-th nearest training row. Rows with equal scores
    all vote, so that their order is of no account.
    """
    search = NearestNeighbors(n_neighbors=min(k, len(points)), algorithm="brute").fit(points)
    distances, nearest = search.kneighbors(scores / scale)
    rows = np.arange(len(scores))
    kth = (counts.sum(axis=1)[nearest].cumsum(axis=1) >= k).argmax(axis=1)
    weights = np.exp(-_KERNEL_DECAY * distances**2 / (distances[rows, kth, None] ** 2 + 1e-6))
    cells = (rows.repeat(nearest.shape[1]), nearest.ravel())
    votes = (csr_array((weights.ravel(), cells), (len(rows), len(points))) @ counts).toarray()
    return _WEIGHT * np.log(votes / votes.sum(axis=1, keepdims=True) + _FLOOR)


def does_harm(voters: dict[str, Any], held_out: Floats, decision: Floats, y: Indices) -> bool:
    """Tell whether the vote spoils more decisions on held-out rows than it mends.

    That happens where even deflated training scores are unlike those of new rows.
    """
    rows = _thin_out(y, _MAX_TRIAL_ROWS)
    plain = decision[rows].argmax(axis=1) == y[rows]
    voted = (decision[rows] + vote(held_out[rows], **voters)).argmax(axis=1) == y[rows]
    # A loss within one standard error is taken for chance.
    return bool(plain.sum() - voted.sum() > np.sqrt((plain != voted).sum()))
